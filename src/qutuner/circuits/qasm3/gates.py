"""Gate definitions and gate calls."""

from __future__ import annotations

import re
from cmath import exp
from collections.abc import Iterable, Sequence
from typing import Any

from openqasm3 import ast
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Gate, Instruction, ParameterExpression, Qubit
from qiskit.circuit.library import GlobalPhaseGate

from qutuner.circuits import limits
from qutuner.circuits.phases import PHASE_TOLERANCE, phase_from_namesake, specified_phase
from qutuner.circuits.program_text import GPHASE, ProgramText
from qutuner.circuits.qasm2 import OPAQUE, opaque_error
from qutuner.circuits.qasm3 import modifiers, values
from qutuner.circuits.qasm3.evaluator import Evaluator, Variable
from qutuner.circuits.qasm3.values import ProgramError
from qutuner.circuits.qiskit_internals import append_unchecked
from qutuner.circuits.user_gates import probe_angles
from qutuner.circuits.vocabulary import KNOWN_GATES, STANDARD_GATES, VERSION_3_GATES

# Qiskit's exporter means its own `U`, `u2` and `u3`, and never writes `gphase`. It is known by the names of
# a definition's qubits, or by its CNOT, which stdgates.inc spells in the same way.
_QISKIT_QUBIT = "_gate_q_0"
_CNOT_BY_U = re.compile(
    r"gate\s+((?:cx|CX)(?:_\d+)?)\s+(\w+)\s*,\s*(\w+)\s*\{\s*"
    r"ctrl\s*@\s*U\s*\(\s*(?:pi|π)\s*,\s*0\s*,\s*(?:pi|π)\s*\)\s*\2\s*,\s*\3\s*;\s*\}"
)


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
        self._restated: dict[str, float] = {}  # Definitions of a standard gate, and the phase that they add.
        self._cnots = {match[1] for match in _CNOT_BY_U.finditer(program.text)}
        exported = _QISKIT_QUBIT in program.text or bool(self._cnots)
        self._as_qiskit = program.version == 2 or (exported and not GPHASE.search(program.text))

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
        if name in STANDARD_GATES and (phase := self._phase_if_restated(node)) is not None:
            self._restated[name] = phase

    def call_gate(self, node: ast.QuantumGate | ast.QuantumPhase) -> None:
        before = self.spent
        if isinstance(node, ast.QuantumPhase):
            name, gate, phase = "gphase", GlobalPhaseGate(*self.angles([node.argument])), 0.0
            self.spend(1)
        else:
            name, angles = node.name.name, self.angles(node.arguments)
            gate = self._gate(name, angles)
            phase = self._phase(name, angles, modified=bool(node.modifiers))
        if node.modifiers:
            if phase != 0:
                gate, phase = modifiers.with_phase(gate, phase), 0.0
            elif name in self._definitions and name not in self._restated:
                gate = modifiers.flattened(gate)
            given = [(each.modifier.name, self._argument_of(each)) for each in node.modifiers]
            gate = modifiers.modified(gate, given, self.spent - before, self.spend)
        operands = [self.value(operand) for operand in node.qubits]
        if isinstance(gate, GlobalPhaseGate):
            self.circuit.global_phase += gate.params[0]
            return
        if len(operands) != gate.num_qubits:
            raise ProgramError(f"gate '{name}' takes {gate.num_qubits} qubits, not {len(operands)}")
        rows = _broadcast(operands)
        self.spend((self.spent - before) * (len(rows) - 1))
        for row in rows:
            if len(set(row)) < len(row):
                raise ProgramError(f"gate '{name}' is given the same qubit twice")
            self.append(gate, row)
        if phase != 0:
            self.circuit.global_phase += phase * len(rows)

    def append(self, operation: Instruction, qubits: Sequence[Qubit]) -> None:
        if self.branch or self.in_gate or operation.is_parameterized():
            self.circuit.append(operation, qubits)
        else:
            append_unchecked(self.circuit, CircuitInstruction(operation, qubits))  # Checked above.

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

    def _phase(self, name: str, angles: list[Any], *, modified: bool) -> Any:
        """What the program's gate has beyond the one that `_gate` gives."""
        if name in self._definitions:
            return self._restated.get(name, 0.0)
        # The exporter puts a modifier nowhere but in its CNOT, so one at the top level is the author's.
        by_hand = modified and not self.in_gate and self.program.version == 3
        return specified_phase(name, angles) if by_hand or not self._as_qiskit else 0.0

    def _is_qiskits(self, node: ast.QuantumGateDefinition) -> bool:
        """Whether a definition means Qiskit's `U`, and may have dropped its own phase."""
        if self.program.version == 2 or node.name.name in self._cnots:
            return True
        has_phase = any(isinstance(statement, ast.QuantumPhase) for statement in node.body)
        return node.qubits[0].name == _QISKIT_QUBIT and not has_phase

    def _phase_if_restated(self, node: ast.QuantumGateDefinition) -> float | None:
        name, known = node.name.name, KNOWN_GATES[node.name.name]
        if (len(node.arguments), len(node.qubits)) != (known.num_params, known.num_qubits):
            return None
        phases, before = [], self.spent
        for angles in probe_angles(known.num_params):
            try:
                probe = self._build(name, angles)
            except (ProgramError, ArithmeticError, ValueError):  # A real call reports it, if it meets it.
                return None
            finally:
                self.spent = before
            probe.name = name
            if (phase := phase_from_namesake(probe)) is None:
                return None
            phases.append(0.0 if self._is_qiskits(node) else phase)
        constant = all(abs(exp(1j * phase) - exp(1j * phases[0])) < PHASE_TOLERANCE for phase in phases)
        return phases[0] if constant else None

    def _gate(self, name: str, angles: list[Any]) -> Gate:
        if name in self._definitions and name not in self._restated:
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
        names = {formal.name: Variable(value) for formal, value in formals}
        outer, line = (self.circuit, self.in_gate, self._as_qiskit), self.line
        self.circuit, self.in_gate, self._as_qiskit = body, True, self._is_qiskits(node)
        try:
            with self.inner_scope(names, sees_locals=False):
                self.run(node.body)
        finally:
            self.circuit, self.in_gate, self._as_qiskit = outer
        self.line = line
        given = {symbol for a in angles if isinstance(a, ParameterExpression) for symbol in a.parameters}
        for symbol in set(body.parameters) - given:
            raise ProgramError(f"gate '{name}' uses the input '{symbol}', which must be passed to it")
        # Under a standard name, Qiskit would compile its own gate.
        gate = Gate(f"{name}_user" if name in STANDARD_GATES else name, len(node.qubits), angles)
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
