"""Between Qiskit's DAG and the compiled kernels' circuit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import pi
from typing import Any, TypeAlias

from qiskit.circuit import CircuitInstruction, Gate, ParameterExpression
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.passmanager import PropertySet

from qutuner.circuits.readout import hides_phase
from qutuner.circuits.tolerance import ROUNDED, ROUNDING_BUDGET, SPENDABLE
from qutuner.passes import _native

X, Y, Z = range(3)
NO_SYMBOL = -1
Angle: TypeAlias = float | ParameterExpression
Listing = tuple[list[tuple[str, list[int], list[float], int]], float, float]

_STANDARD = get_standard_gate_name_mapping()
_PLAIN_FENCES = {"measure", "reset", "barrier"}


@dataclass
class Program:
    """A circuit for the kernels, with the operations and expressions that they know only by number."""

    circuit: _native.Circuit
    fences: list[DAGOpNode] = field(default_factory=list)
    symbols: list[ParameterExpression] = field(default_factory=list)
    phase: float = 0.0  # By which the source's gates lead the rotations that stand for them.
    free_phases: list[ParameterExpression] = field(default_factory=list)
    pins_rzz: bool = False

    @classmethod
    def of(cls, dag: DAGCircuit, rounded: float = 0.0, pins_rzz: bool = False) -> Program:
        """With `pins_rzz`, an `rzz` gate with a free angle comes through every kernel as it is."""
        qubit_index = {qubit: index for index, qubit in enumerate(dag.qubits)}
        clbit_index = {clbit: index for index, clbit in enumerate(dag.clbits)}
        # A condition or a variable is not among a node's bits, so such nodes wait for all, and one more.
        every_clbit = list(range(len(clbit_index) + 1))
        program = cls(_native.Circuit(len(qubit_index), len(every_clbit), SPENDABLE - rounded))
        program.pins_rzz = pins_rzz
        for node in dag.topological_op_nodes():
            qubits = [qubit_index[qubit] for qubit in node.qargs]
            if node.is_standard_gate() or _is_unitary(node.op):
                program._add(node, qubits)
            else:
                clbits = (
                    [clbit_index[bit] for bit in node.cargs] if node.name in _PLAIN_FENCES else every_clbit
                )
                program.circuit.fence(node.name, qubits, clbits, len(program.fences))
                program.fences.append(node)
        return program

    @property
    def has_wide_block(self) -> bool:
        """Whether control flow, or something else opaque, needs several qubits side by side."""
        return any(node.num_qubits > 1 and node.name != "barrier" for node in self.fences)

    def write(self, listing: Listing, dag: DAGCircuit, properties: PropertySet) -> DAGCircuit | None:
        """Append a kernel's output to an empty DAG. None if it has rounded more than the budget has left."""
        instructions, phase, rounded = listing
        rounded += properties[ROUNDED] or 0.0
        if rounded > ROUNDING_BUDGET:
            return None
        properties[ROUNDED] = rounded
        dag.global_phase += self.phase + phase
        # Once a qubit is measured or reset nothing can show the phase, and a long sum of symbols is slow.
        if self.free_phases and not hides_phase(node.name for node in self.fences):
            dag.global_phase = _added(dag.global_phase, self.free_phases)
        wires, append = dag.qubits, dag.apply_operation_back
        for name, qubits, angles, reference in instructions:
            qargs = tuple(wires[qubit] for qubit in qubits)
            if not name:
                fence = self.fences[reference]
                append(fence.op, qargs, fence.cargs, check=False)
            elif not angles:
                append(_STANDARD[name], qargs, check=False)
            else:
                values = angles if reference == NO_SYMBOL else [_times(self.symbols[reference], angles[0])]
                append(_STANDARD[name].base_class(*values), qargs, check=False)
        return dag

    def turn(self, qubit: int, axis: int, angle: Angle) -> None:
        self.circuit.turn(qubit, axis, *self._encode(angle))

    def zz(self, a: int, b: int, angle: Angle, pinned: bool = False) -> None:
        value, symbol = self._encode(angle)
        self.circuit.zz(a, b, value, symbol, pinned and symbol != NO_SYMBOL)

    def shift(self, phase: Angle) -> None:
        if isinstance(phase, ParameterExpression) and phase.parameters:
            self.free_phases.append(phase)
        else:
            self.phase += float(phase)

    def _encode(self, angle: Angle) -> tuple[float, int]:
        if not isinstance(angle, ParameterExpression) or not angle.parameters:
            return float(angle), NO_SYMBOL
        self.symbols.append(angle)
        return 1.0, len(self.symbols) - 1

    def _add(self, step: DAGOpNode | CircuitInstruction, qubits: list[int]) -> None:
        if step.is_standard_gate() and (rule := _RULES.get(step.name)):
            rule(self, *qubits, *step.params)
        elif len(qubits) == 1 and not step.is_parameterized() and (matrix := step.matrix) is not None:
            self.circuit.unitary(qubits[0], matrix.ravel().tolist())
        else:
            body = (step.op if isinstance(step, DAGOpNode) else step.operation).definition
            self.shift(body.global_phase)
            outer = dict(zip(body.qubits, qubits, strict=True))
            for inner in body.data:
                self._add(inner, [outer[qubit] for qubit in inner.qubits])


def _times(symbol: ParameterExpression, factor: float) -> ParameterExpression:
    return symbol if factor == 1 else symbol * factor


def _added(total: Angle, terms: list[ParameterExpression]) -> Angle:
    """One term at a time, since Qiskit can take minutes to add two long sums."""
    by_text = {str(term): term for term in terms}
    for text, count in Counter(map(str, terms)).items():
        total += _times(by_text[text], count)
    return total


def _is_unitary(operation: Any) -> bool:
    if not isinstance(operation, Gate) or operation.definition is None:
        return False
    return all(step.is_standard_gate() or _is_unitary(step.operation) for step in operation.definition.data)


def _euler(program: Program, qubit: int, theta: Angle, phi: Angle, lam: Angle) -> None:
    for axis, angle in ((Z, lam), (Y, theta), (Z, phi)):
        program.turn(qubit, axis, angle)
    program.shift((phi + lam) / 2)


def _phased_turn(program: Program, qubit: int, axis: int, angle: Angle) -> None:
    """The rotation that leaves one of its two eigenstates as it is."""
    program.turn(qubit, axis, angle)
    program.shift(angle / 2)


def _ising(first: int, second: int) -> Callable[..., None]:
    """The rule for a rotation about a product of two axes."""
    to_z = {X: (Y, -pi / 2), Y: (X, pi / 2), Z: (Z, 0.0)}

    def rule(program: Program, a: int, b: int, angle: Angle) -> None:
        turns = ((a, *to_z[first]), (b, *to_z[second]))
        for qubit, axis, amount in turns:
            program.turn(qubit, axis, amount)
        program.zz(a, b, angle)
        for qubit, axis, amount in turns:
            program.turn(qubit, axis, -amount)

    return rule


def _controlled(axis: int) -> Callable[..., None]:
    def rule(program: Program, control: int, target: int, angle: Angle) -> None:
        program.turn(target, axis, angle / 2)
        _ising(Z, axis)(program, control, target, -angle / 2)

    return rule


def _controlled_phase(program: Program, a: int, b: int, angle: Angle) -> None:
    _phased_turn(program, a, Z, angle / 2)
    _controlled(Z)(program, a, b, angle)


def _toffoli(program: Program, a: int, b: int, target: int) -> None:
    program.circuit.h(target)
    program.circuit.ccz(a, b, target)
    program.circuit.h(target)


def _fredkin(program: Program, control: int, a: int, b: int) -> None:
    program.circuit.cx(b, a)
    _toffoli(program, control, a, b)
    program.circuit.cx(b, a)


# Each takes the program, the gate's qubits and its angles. Other gates go by their matrix or definition.
_RULES: dict[str, Callable[..., None]] = {
    "h": lambda program, qubit: program.circuit.h(qubit),
    "x": lambda program, qubit: _phased_turn(program, qubit, X, pi),
    "sx": lambda program, qubit: _phased_turn(program, qubit, X, pi / 2),
    "rx": lambda program, qubit, angle: program.turn(qubit, X, angle),
    "ry": lambda program, qubit, angle: program.turn(qubit, Y, angle),
    "rz": lambda program, qubit, angle: program.turn(qubit, Z, angle),
    **dict.fromkeys(("p", "u1"), lambda program, qubit, angle: _phased_turn(program, qubit, Z, angle)),
    **dict.fromkeys(("u", "u3"), _euler),
    "cx": lambda program, a, b: program.circuit.cx(a, b),
    "cz": lambda program, a, b: program.circuit.cz(a, b),
    "swap": lambda program, a, b: program.circuit.swap(a, b),
    "rxx": _ising(X, X),
    "ryy": _ising(Y, Y),
    "rzx": _ising(Z, X),
    "rzz": lambda program, a, b, angle: program.zz(a, b, angle, program.pins_rzz),
    "crx": _controlled(X),
    "cry": _controlled(Y),
    "crz": _controlled(Z),
    **dict.fromkeys(("cp", "cu1"), _controlled_phase),
    "ccx": _toffoli,
    "ccz": lambda program, a, b, c: program.circuit.ccz(a, b, c),
    "cswap": _fredkin,
}
