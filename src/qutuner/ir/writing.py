"""From the native form to a Qiskit circuit. Control flow has its blocks compiled here, where it stands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, ControlFlowOp
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.transpiler import TranspilerError

from qutuner.circuits.cost import tally
from qutuner.circuits.loops import turns_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.qiskit_internals import (
    append_unchecked,
    circuit_sharing,
    instructions_of,
    standard_instruction,
)
from qutuner.circuits.vocabulary import JUMPS
from qutuner.ir import _native
from qutuner.ir.c_api import qiskit_api
from qutuner.ir.hardware import Hardware
from qutuner.ir.reading import Origin, read, scaled


class Written(NamedTuple):
    circuit: QuantumCircuit
    rounded: float


def write(listing: _native.Listing, origin: Origin, hardware: Hardware | None) -> Written:
    """On the device's qubits if `hardware` is given, and else on those that were read."""
    out = (origin.placed.circuit if hardware is None else _physical(origin, hardware.width)).copy_empty_like()
    out.global_phase, rounded = 0, listing.rounded
    qubits = list(out.qubits)

    def write_other(name: str, wires: Sequence[int], factor: float, number: int) -> None:
        nonlocal rounded
        if name:
            angles = [scaled(origin.symbols[number], factor)]
            return append_unchecked(out, standard_instruction(name, [qubits[wire] for wire in wires], angles))
        step = origin.fences[number]
        operation = step.operation
        if hardware is not None and step.is_control_flow():
            operation, wires, more = _compiled(operation, wires, hardware)
            rounded += more
        append_unchecked(out, CircuitInstruction(operation, [qubits[wire] for wire in wires], step.clbits))

    qiskit_api().write(instructions_of(out), listing, write_other)
    out.global_phase = origin.phase + listing.phase
    return Written(out, rounded)


def _physical(origin: Origin, width: int) -> QuantumCircuit:
    dag = circuit_to_dag(origin.placed.circuit.copy_empty_like())
    dag.make_physical(width)
    return circuit_sharing(dag)


def _compiled(
    operation: ControlFlowOp, wires: Sequence[int], hardware: Hardware
) -> tuple[ControlFlowOp, list[int], float]:
    """With its blocks on the couplers, and widened by the qubits that they pass through."""
    every = tuple(range(hardware.width))
    blocks = []
    for block in operation.blocks:
        circuit, origin = read(Placed(block, every, every), pins_rzz=hardware.has_rzz, wires=wires)
        routed = hardware.annealed(
            _native.route_in_place(circuit, hardware.coupling()), False, _native.Work(1, 0, None), 0
        )
        blocks.append(write(hardware.listing(routed, False), origin, hardware))
    uses = [use for block in blocks for use in tally(block.circuit)]
    used = {*wires, *(wire for _, on in uses for wire in on)}
    if len(used) > len(wires) and not JUMPS.isdisjoint(name for name, _ in uses):
        raise TranspilerError("a loop with a jump needs qubits that lie apart")

    def narrowed(block: QuantumCircuit) -> QuantumCircuit:
        dag = circuit_to_dag(block, copy_operations=False)
        dag.remove_qubits(*(qubit for wire, qubit in enumerate(dag.qubits) if wire not in used))
        return dag_to_circuit(dag, copy_operations=False)

    rounded = turns_of(operation) * max(block.rounded for block in blocks)
    return operation.replace_blocks([narrowed(block.circuit) for block in blocks]), sorted(used), rounded
