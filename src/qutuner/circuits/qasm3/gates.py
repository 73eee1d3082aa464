"""Gate definitions and gate calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from openqasm3 import ast
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Gate, ParameterExpression, Qubit
from qiskit.circuit.library import GlobalPhaseGate

from qutuner.circuits import limits
from qutuner.circuits.program_text import ProgramText
from qutuner.circuits.qasm2 import OPAQUE, opaque_error
from qutuner.circuits.qasm3 import modifiers, values
from qutuner.circuits.qasm3.evaluator import Evaluator, Variable
from qutuner.circuits.qasm3.values import ProgramError
from qutuner.circuits.vocabulary import KNOWN_GATES, STANDARD_GATES, VERSION_3_GATES


class GateCaller(Evaluator):
    def __init__(self, program: ProgramText) -> None:
        super().__init__(program)
        self.circuit = QuantumCircuit()
        self.branch = 0  # How many blocks of Qiskit control flow are open.
        self.in_gate = False
        self._known = KNOWN_GATES | VERSION_3_GATES if program.version == 3 else KNOWN_GATES
        self._opaque = {match[1] for match in OPAQUE.finditer(program.text)} - {*STANDARD_GATES, "delay"}
        self._definitions: dict[str, ast.QuantumGateDefinition] = {}
        self._sizes: dict[str, int] = {}
        self._depths: dict[str, int] = {}
        self._called_as_known: set[str] = set()
        self._built: dict[tuple[Any, ...], tuple[Gate, int]] = {}

    def run(self, statements: Iterable[ast.Statement]) -> None:
        raise NotImplementedError

    def define_gate(self, node: ast.QuantumGateDefinition) -> None:
        name = node.name.name
        if name in self._definitions:
            raise ProgramError(f"gate '{name}' is defined twice. Rename one")
        called = [statement.name.name for statement in node.body if isinstance(statement, ast.QuantumGate)]
        self._called_as_known.update(callee for callee in called if callee not in self._definitions)
        if name in self._called_as_known:
            raise ProgramError(f"gate '{name}' is used before its definition ends")
        self._definitions[name] = node
        self._sizes[name] = sum(self._sizes.get(callee, 1) for callee in called)
        self._depths[name] = 1 + max((self._depths.get(callee, 0) for callee in called), default=0)
        limits.require_operations(self.place, self._sizes[name])
        limits.require_nesting(self.place, self._depths[name])
        limits.require_within(self.place, len(self._definitions), limits.MAX_DEFINITIONS, "gate definitions")

    def call_gate(self, node: ast.QuantumGate | ast.QuantumPhase) -> None:
        before = self.spent
        if isinstance(node, ast.QuantumPhase):
            name, gate = "gphase", GlobalPhaseGate(*self.angles([node.argument]))
            self.spend(1)
        else:
            name = node.name.name
            gate = self._gate(name, self.angles(node.arguments))
        if node.modifiers and name in self._definitions:
            gate = modifiers.flattened(gate)
        for modifier in reversed(node.modifiers):
            kind = modifier.modifier.name
            argument = None if modifier.argument is None else self._exponent_or_count(modifier)
            self.spend((self.spent - before) * modifiers.growth(kind, argument))
            gate = modifiers.modified(gate, kind, argument)
        if isinstance(gate, GlobalPhaseGate):
            self.circuit.global_phase += gate.params[0]
            return
        operands = [self.value(operand) for operand in node.qubits]
        if len(operands) != gate.num_qubits:
            raise ProgramError(f"gate '{name}' takes {gate.num_qubits} qubits, not {len(operands)}")
        rows = _broadcast(operands)
        self.spend((self.spent - before) * (len(rows) - 1))
        for row in rows:
            if len(set(row)) < len(row):
                raise ProgramError(f"gate '{name}' is given the same qubit twice")
            if self.branch or self.in_gate or gate.is_parameterized():
                self.circuit.append(gate, row)
            else:
                self.circuit._append(CircuitInstruction(gate, row))  # The checks above are all that it needs.

    def _exponent_or_count(self, modifier: ast.QuantumGateModifier) -> Any:
        if modifier.modifier.name == "pow":
            # pow(1/2) is how the language's own standard library spells a square root.
            exponent = modifier.argument
            if isinstance(exponent, ast.BinaryExpression) and exponent.op.name == "/":
                return values.binary("/", self.value(exponent.lhs), self.value(exponent.rhs))
            return self.angles([exponent])[0]
        return self.value(modifier.argument)

    def _gate(self, name: str, angles: list[Any]) -> Gate:
        if name in self._definitions:
            _require_angles(name, len(self._definitions[name].arguments), angles)
            if any(isinstance(angle, ParameterExpression) for angle in angles):
                return self._build(name, angles)
            if (key := (name, *angles)) in self._built:
                self.spend(self._built[key][1])
            else:
                before = self.spent
                self._built[key] = self._build(name, angles), self.spent - before
            return self._built[key][0]
        if name in self._opaque:
            raise opaque_error(self.place, name)
        if (known := self._known.get(name) or self._known.get(name.lower())) is None:
            raise ProgramError(f"gate '{name}' is not defined")
        self._called_as_known.add(name)
        _require_angles(name, known.num_params, angles)
        self.spend(1)
        return known.constructor(*angles)

    def _build(self, name: str, angles: list[Any]) -> Gate:
        node = self._definitions[name]
        limits.require_operations(self.place, self.spent + self._sizes[name])
        self.spend(1)
        body = QuantumCircuit([Qubit() for _ in node.qubits])
        formals = zip((*node.arguments, *node.qubits), (*angles, *body.qubits), strict=True)
        outer = self.circuit, self.in_gate, self.line
        self.circuit, self.in_gate = body, True
        with self.inner_scope({formal.name: Variable(value) for formal, value in formals}, sees_locals=False):
            self.run(node.body)
        self.circuit, self.in_gate, self.line = outer
        given = {symbol for a in angles if isinstance(a, ParameterExpression) for symbol in a.parameters}
        for symbol in set(body.parameters) - given:
            raise ProgramError(f"gate '{name}' uses the input '{symbol}', which must be passed to it")
        gate = Gate(name, len(node.qubits), angles)
        gate.definition = body
        return gate


def _require_angles(name: str, count: int, angles: list[Any]) -> None:
    if len(angles) != count:
        raise ProgramError(f"gate '{name}' takes {count} angles, not {len(angles)}")


def _broadcast(operands: list[Any]) -> list[tuple[Qubit, ...]]:
    if all(isinstance(operand, Qubit) for operand in operands):
        return [tuple(operands)]
    columns = [operand if isinstance(operand, Qubit) else values.qubits(operand) for operand in operands]
    sizes = {len(column) for column in columns if isinstance(column, list)}
    if len(sizes) > 1:
        raise ProgramError("the registers in this gate call differ in size")
    return [tuple(c[row] if isinstance(c, list) else c for c in columns) for row in range(sizes.pop())]
