"""Qiskit's swap strategy for a line (Weidenfeller et al., arXiv:2202.03459), as used for QAOA."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Qubit
from qiskit.circuit.library import RZZGate, get_standard_gate_name_mapping
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import BlockCollector, DAGCircuit
from qiskit.transpiler.passes.routing.commuting_2q_gate_routing import Commuting2qGateRouter, SwapStrategy
from qiskit.transpiler.passes.routing.commuting_2q_gate_routing.commuting_2q_block import Commuting2qBlock

from benchmarks.evaluation.rivals.routing import routed
from benchmarks.evaluation.terms import Attempt, Inapplicable, Means
from qutuner.problem import Problem

_DIAGONAL = ("rzz", "cp", "cz")


def on_a_line(problem: Problem, compiler: str, means: Means) -> Attempt:
    """For a circuit whose entanglers are all diagonal, and so fall into layers that commute."""
    source = problem.circuit
    if problem.device.is_logical or source.has_control_flow_op():
        raise Inapplicable
    standard = list(get_standard_gate_name_mapping())
    dag = circuit_to_dag(
        transpile(source, basis_gates=standard, optimization_level=0, qubits_initially_zero=False)
    )
    _gather_zz_rotations(dag)
    _gather_layers(dag)

    circuit, held = source.copy_empty_like(), list(source.qubits)  # The qubit at each place of the line.
    for node in dag.topological_op_nodes():
        if not isinstance(node.op, Commuting2qBlock):
            circuit.append(node.op, [held.index(qubit) for qubit in node.qargs], node.cargs)
            continue
        layer = _routed_layer(node.op, held)
        circuit.compose(layer, inplace=True)
        for swap in layer.get_instructions("swap"):
            first, second = (layer.find_bit(qubit).index for qubit in swap.qubits)
            held[first], held[second] = held[second], held[first]
    placed = routed(problem, circuit)
    return Attempt(replace(placed, ends=tuple(placed.ends[held.index(qubit)] for qubit in source.qubits)))


def _routed_layer(block: Commuting2qBlock, held: list[Qubit]) -> QuantumCircuit:
    """By itself, since in a second layer Qiskit's router reads its own permutation backwards."""
    places = list(range(len(held)))
    layer = QuantumCircuit(len(held))
    for node in block:
        layer.append(node.op, [held.index(qubit) for qubit in node.qargs])
    dag = circuit_to_dag(layer)
    _gather_layers(dag)
    # Gates go last on the pairs that swap first, where each merges with its swap.
    colours = {edge[::way]: (edge[0] + 1) % 2 for edge in pairwise(places) for way in (1, -1)}
    return dag_to_circuit(Commuting2qGateRouter(SwapStrategy.from_line(places), colours).run(dag))


def _gather_zz_rotations(dag: DAGCircuit) -> None:
    """Files and Qiskit's feature maps write each as a phase between two CX gates."""
    for run in dag.collect_2q_runs():
        while len(run) >= 3:
            first, phase, last = run[:3]
            is_wrapped = first.name == last.name == "cx" and first.qargs == last.qargs
            if is_wrapped and phase.name in ("rz", "p", "u1") and phase.qargs == first.qargs[1:]:
                wires = {qubit: place for place, qubit in enumerate(first.qargs)}
                dag.replace_block_with_op(run[:3], RZZGate(*phase.params), wires, cycle_check=False)
                del run[:2]
            del run[0]


def _gather_layers(dag: DAGCircuit) -> None:
    entanglers = {node.name for node in dag.op_nodes(include_directives=False) if len(node.qargs) > 1}
    if not entanglers or not entanglers.issubset(_DIAGONAL):
        raise Inapplicable
    wires = {qubit: place for place, qubit in enumerate(dag.qubits)}
    layers = BlockCollector(dag).collect_all_matching_blocks(
        lambda node: node.name in _DIAGONAL, split_blocks=False, min_block_size=1
    )
    for layer in layers:
        if len({node.qargs for node in layer}) < len(layer):
            raise Inapplicable  # The router would keep only one of a pair's gates.
        dag.replace_block_with_op(layer, Commuting2qBlock(layer), wires, cycle_check=False)
