import math
from statistics import mean, pstdev

import numpy as np
import pytest
import rustworkx
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter
from qiskit.circuit.library import UnitaryGate
from qiskit.circuit.random import random_circuit
from qiskit.converters import circuit_to_dag
from qiskit.quantum_info import random_clifford

from qutuner.circuits.features import GATE_KINDS, MAX_NODES, MAX_OPERATIONS, SCALARS, features_of


def scalars(circuit):
    return dict(zip(SCALARS, features_of(circuit).scalars.tolist(), strict=True))


def kinds(circuit):
    return [GATE_KINDS[gate] for gate in features_of(circuit).gate_ids]


def worked_example():
    """Layers: h0 cx23 | cx01 m3 | cx12 x3 | cx12 | m1. Qubit 4 is idle."""
    circuit = QuantumCircuit(5, 2)
    circuit.h(0)
    circuit.cx(2, 3)
    circuit.cx(0, 1)
    circuit.measure(3, 0)
    circuit.cx(1, 2)
    circuit.x(3)
    circuit.cx(1, 2)
    circuit.barrier()
    circuit.measure(1, 1)
    return circuit


def test_scalars_of_a_worked_example():
    assert scalars(worked_example()) == pytest.approx(
        {
            "qubits": 5,
            "depth": 5,
            "gates": 6,
            "entangling_gates": 4,
            "communication": (1 + 2 + 2 + 1) / 20,
            "critical_depth": 3 / 4,
            "entanglement_ratio": 4 / 6,
            "parallelism": (6 / 5 - 1) / 4,
            "liveness": 12 / 25,
            "measurement": 1 / 5,
            "mean_path_length": mean([1, 1, 1, 2, 2, 3]),
            "max_degree": 2,
            "min_degree": 0,
            "adjacency_deviation": pstdev([1, 1, 2, 2, 1, 1] + [0] * 19),
        }
    )


def test_dag_of_a_worked_example():
    features = features_of(worked_example())
    assert kinds(worked_example()) == ["h", "cx", "cx", "measure", "cx", "x", "cx", "measure"]
    assert features.positions == pytest.approx([node / 7 for node in range(8)])
    assert sorted(features.edges.T.tolist()) == [[0, 2], [1, 3], [1, 4], [2, 4], [3, 5], [4, 6], [6, 7]]


@pytest.mark.parametrize("seed", range(5))
def test_scalars_agree_with_qiskit_and_rustworkx(seed):
    circuit = random_circuit(7, 4 + seed, max_operands=2, seed=seed)
    dag = circuit_to_dag(circuit)
    graph = rustworkx.PyGraph(multigraph=False)
    graph.add_nodes_from(range(7))
    graph.add_edges_from_no_data(
        [tuple(circuit.find_bit(q).index for q in op.qargs) for op in dag.two_qubit_ops()]
    )
    busy = sum(len(wires) for layer in dag.layers() for wires in layer["partition"])
    expected = {
        "depth": circuit.depth(),
        "gates": circuit.size(),
        "entangling_gates": circuit.num_nonlocal_gates(),
        "liveness": busy / (7 * dag.depth()),
        "communication": graph.num_edges() / 21,
        "max_degree": max(map(graph.degree, range(7))),
        "mean_path_length": rustworkx.unweighted_average_shortest_path_length(graph, disconnected=True),
    }
    assert {name: scalars(circuit)[name] for name in expected} == pytest.approx(expected)


def test_user_gates_and_blocks_are_inlined_on_the_right_wires():
    body = QuantumCircuit(2, name="swap")
    body.h(0)
    body.cz(0, 1)
    nested, flat = QuantumCircuit(3, 1), QuantumCircuit(3, 1)
    nested.append(body.to_gate(), [2, 0])
    with nested.if_test((0, 1)):
        nested.cx(2, 1)
    flat.h(2)
    flat.cz(2, 0)
    flat.cx(2, 1)
    assert kinds(nested) == ["h", "cz", "cx"]
    assert scalars(nested) == scalars(flat)


def test_clifford_angles_have_their_own_kind():
    circuit = QuantumCircuit(1)
    for angle in (-math.pi / 2, 0, 0.3, Parameter("a")):
        circuit.p(angle, 0)
    assert kinds(circuit) == ["clifford rz", "clifford rz", "rz", "rz"]


def test_gates_with_no_cheap_definition_are_single_nodes():
    circuit = QuantumCircuit(7)
    circuit.append(UnitaryGate(np.eye(128)), range(7))
    circuit.append(Gate("opaque", 1, []), [0])
    circuit.append(random_clifford(2, seed=1), [0, 1])
    assert kinds(circuit) == ["other3", "other1", "other2"]


@pytest.mark.parametrize("width", [0, 1, 3])
def test_an_empty_circuit_has_only_its_width(width):
    assert features_of(QuantumCircuit(width)).scalars.tolist() == [width] + [0] * 13


def test_a_long_circuit_keeps_its_counts_and_both_its_ends():
    circuit = QuantumCircuit(1)
    for _ in range(MAX_OPERATIONS // 10):
        circuit.t(0)
    features = features_of(circuit)
    assert scalars(circuit)["gates"] == MAX_OPERATIONS // 10
    assert len(features.gate_ids) == MAX_NODES
    assert (features.positions[0], features.positions[-1]) == (0, 1)
    assert (features.edges[1] - features.edges[0]).tolist() == [1] * (MAX_NODES - 4)
