"""Between Qiskit's DAG and the compiled kernels' circuit. Global phase is not carried."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from math import pi
from typing import Any, TypeAlias

from qiskit.circuit import CircuitInstruction, Gate, ParameterExpression
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.dagcircuit import DAGCircuit, DAGOpNode

from qutuner.passes import _native

X, Y, Z = range(3)
NO_SYMBOL = -1
Angle: TypeAlias = float | ParameterExpression
Instructions = list[tuple[str, list[int], list[float], int]]

_STANDARD = get_standard_gate_name_mapping()
_PLAIN_FENCES = {"measure", "reset", "barrier"}


@dataclass
class Program:
    """A circuit for the kernels, with the operations and expressions that they know only by number."""

    circuit: _native.Circuit
    fences: list[DAGOpNode] = field(default_factory=list)
    symbols: list[ParameterExpression] = field(default_factory=list)

    @classmethod
    def of(cls, dag: DAGCircuit) -> Program:
        qubit_index = {qubit: index for index, qubit in enumerate(dag.qubits)}
        clbit_index = {clbit: index for index, clbit in enumerate(dag.clbits)}
        # A condition or a variable is not among a node's bits, so such nodes wait for all, and one more.
        every_clbit = list(range(len(clbit_index) + 1))
        program = cls(_native.Circuit(len(qubit_index), len(every_clbit)))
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

    def write(self, instructions: Instructions, dag: DAGCircuit) -> DAGCircuit:
        """Append a kernel's output to an empty DAG."""
        wires, append = dag.qubits, dag.apply_operation_back
        for name, qubits, angles, reference in instructions:
            qargs = tuple(wires[qubit] for qubit in qubits)
            if not name:
                fence = self.fences[reference]
                append(fence.op, qargs, fence.cargs, check=False)
            elif not angles:
                append(_STANDARD[name], qargs, check=False)
            else:
                values = angles if reference == NO_SYMBOL else [self.symbols[reference] * angles[0]]
                append(_STANDARD[name].base_class(*values), qargs, check=False)
        return dag

    def turn(self, qubit: int, axis: int, angle: Angle) -> None:
        self.circuit.turn(qubit, axis, *self._encode(angle))

    def zz(self, a: int, b: int, angle: Angle) -> None:
        self.circuit.zz(a, b, *self._encode(angle))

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
        elif qubits:
            body = (step.op if isinstance(step, DAGOpNode) else step.operation).definition
            outer = dict(zip(body.qubits, qubits, strict=True))
            for inner in body.data:
                self._add(inner, [outer[qubit] for qubit in inner.qubits])


def _is_unitary(operation: Any) -> bool:
    if not isinstance(operation, Gate) or operation.definition is None:
        return False
    return all(step.is_standard_gate() or _is_unitary(step.operation) for step in operation.definition.data)


def _euler(program: Program, qubit: int, theta: Angle, phi: Angle, lam: Angle) -> None:
    for axis, angle in ((Z, lam), (Y, theta), (Z, phi)):
        program.turn(qubit, axis, angle)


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
    program.turn(a, Z, angle / 2)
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
    "x": lambda program, qubit: program.circuit.turn(qubit, X, pi, NO_SYMBOL),
    "sx": lambda program, qubit: program.circuit.turn(qubit, X, pi / 2, NO_SYMBOL),
    "rx": lambda program, qubit, angle: program.turn(qubit, X, angle),
    "ry": lambda program, qubit, angle: program.turn(qubit, Y, angle),
    **dict.fromkeys(("rz", "p", "u1"), lambda program, qubit, angle: program.turn(qubit, Z, angle)),
    **dict.fromkeys(("u", "u3"), _euler),
    "cx": lambda program, a, b: program.circuit.cx(a, b),
    "cz": lambda program, a, b: program.circuit.cz(a, b),
    "swap": lambda program, a, b: program.circuit.swap(a, b),
    "rxx": _ising(X, X),
    "ryy": _ising(Y, Y),
    "rzx": _ising(Z, X),
    "rzz": Program.zz,
    "crx": _controlled(X),
    "cry": _controlled(Y),
    "crz": _controlled(Z),
    **dict.fromkeys(("cp", "cu1"), _controlled_phase),
    "ccx": _toffoli,
    "ccz": lambda program, a, b, c: program.circuit.ccz(a, b, c),
    "cswap": _fredkin,
}
