"""From the qubits that a circuit was compiled on to the caller's: the whole device's, or the source's own."""

from __future__ import annotations

from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Qubit
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import PassManager, TransformationPass, TranspileLayout

from qutuner.circuits.qiskit_internals import circuit_sharing, copy_schedule, set_layout
from qutuner.compilers.qiskit.draft import layout_of, wires_of
from qutuner.devices.device import Device, Region
from qutuner.problem import Problem


def for_caller(compiled: QuantumCircuit, problem: Problem) -> QuantumCircuit:
    source, region = problem.circuit, problem.device.region
    if problem.device.is_logical:
        return _copied_into(source.copy_empty_like(vars_mode="drop"), compiled, range(source.num_qubits))
    return compiled if region is None else _on_whole_device(compiled, compiled.layout, region)


def exported_for_caller(exported: Any, device: Device) -> Any:
    """A recipe as its compiler's own object, with a last pass that leaves a region's numbering."""
    if (region := device.region) is None:
        return exported
    if isinstance(exported, PassManager):
        return exported + _LeaveRegion(region)
    from pytket.circuit import Node
    from pytket.passes import RenameQubitsPass, SequencePass

    nodes = {Node(place): Node(qubit) for place, qubit in enumerate(region.qubits)}
    return SequencePass([exported, RenameQubitsPass(nodes)])  # type: ignore[arg-type]


class _LeaveRegion(TransformationPass):
    def __init__(self, region: Region) -> None:
        super().__init__()
        self._region = region

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        layout = TranspileLayout.from_property_set(dag, self.property_set)
        whole = _on_whole_device(dag_to_circuit(dag, copy_operations=False), layout, self._region)
        whole.layout.write_into_property_set(self.property_set)
        return circuit_to_dag(whole, copy_operations=False)


def _on_whole_device(compiled: QuantumCircuit, layout: TranspileLayout, region: Region) -> QuantumCircuit:
    width = region.whole.num_qubits or max(region.qubits) + 1
    dag = circuit_to_dag(compiled.copy_empty_like(vars_mode="drop"))
    dag.make_physical(width)
    whole = _copied_into(circuit_sharing(dag), compiled, region.qubits)
    outside = sorted(set(range(width)) - set(region.qubits))
    starts, ends = ([*(region.qubits[wire] for wire in wires), *outside] for wires in wires_of(layout))
    owned = _source_qubits(layout)
    registers = [each for each in layout.initial_layout.get_registers() if set(each) <= set(owned)]
    set_layout(whole, layout_of(starts, ends, whole.qubits, owned, sorted(registers, key=repr)))
    return whole


def _source_qubits(layout: TranspileLayout) -> list[Qubit]:
    places = layout.input_qubit_mapping
    return sorted(places, key=places.__getitem__)[: len(layout.final_index_layout())]


def _copied_into(empty: QuantumCircuit, compiled: QuantumCircuit, wires: Any) -> QuantumCircuit:
    empty.global_phase = 0
    empty.compose(compiled, qubits=list(wires), inplace=True, copy=False)
    set_layout(empty, None)
    copy_schedule(compiled, empty)
    return empty
