"""Gate definitions and gate calls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from openqasm3 import ast
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Gate, Instruction, ParameterExpression, Qubit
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
        if node.modifiers:
            gate = modifiers.flattened(gate) if name in self._definitions else gate
            given = [(each.modifier.name, self._argument_of(each)) for each in node.modifiers]
            gate = modifiers.modified(gate, given, self.spent - before, self.spend)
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
            self.append(gate, row)

    def append(self, operation: Instruction, qubits: Sequence[Qubit]) -> None:
        if self.branch or self.in_gate or operation.is_parameterized():
            self.circuit.append(operation, qubits)
        else:
            self.circuit._append(CircuitInstruction(operation, qubits))  # Skips checks that were made here.

    def _argument_of(self, modifier: ast.QuantumGateModifier) -> Any:
        if modifier.argument is None:
            return None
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
