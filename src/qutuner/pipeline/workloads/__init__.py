"""Generated circuits of the size that devices run, with their structure kept as users write it.

`families` makes flat files. These hold evolutions, library gates, free parameters and control flow.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from qiskit import QuantumCircuit

from qutuner.errors import InputError
from qutuner.pipeline import families
from qutuner.pipeline.workloads import algorithms, dynamic, simulation, variational


@dataclass(frozen=True)
class Workload:
    """`usual` is the width that benchmarks take. Dense kinds stop early, as they grow quickly."""

    build: Callable[[int, Random], QuantumCircuit]
    usual: int
    greatest: int = 150
    least: int = 5


WORKLOADS = {
    workload.build.__name__: workload
    for workload in (
        Workload(variational.qaoa_sparse, 100),
        Workload(variational.qaoa_dense, 36, greatest=80),
        Workload(variational.feature_map, 24, greatest=80),
        Workload(variational.ring_ansatz, 90),
        Workload(variational.dense_ansatz, 20, greatest=60),
        Workload(simulation.ising_lattice, 100),
        Workload(simulation.heisenberg_lattice, 64),
        Workload(simulation.hubbard_lattice, 50),
        Workload(simulation.molecule, 16, greatest=30),
        Workload(simulation.excitations, 14, greatest=30),
        Workload(simulation.orbital_rotation, 30, greatest=100),
        Workload(simulation.jastrow, 40, greatest=100),
        Workload(algorithms.fourier, 60),
        Workload(algorithms.phase_estimation, 30, greatest=80),
        Workload(algorithms.grover, 16, greatest=40),
        Workload(algorithms.adder, 66),
        Workload(algorithms.multiplier, 24, greatest=40),
        Workload(families.reversible.toffoli_network, 60),
        Workload(algorithms.clifford, 40, greatest=100),
        Workload(algorithms.linear_function, 40, greatest=100),
        Workload(algorithms.quantum_volume, 24, greatest=60),
        Workload(families.algorithms.ghz, 110),
        Workload(algorithms.unitary, 4, greatest=6, least=3),
        Workload(algorithms.state, 8, greatest=12),
        Workload(dynamic.measured_ghz, 61),
        Workload(dynamic.repetition_code, 41),
        Workload(dynamic.iterative_phase_estimation, 12, greatest=40),
    )
}


def generate(kind: str, width: int, *, seed: int) -> QuantumCircuit:
    """A circuit of that kind on `width` qubits, or on up to three fewer where its shape needs that."""
    workload = WORKLOADS[kind]
    if not workload.least <= width <= workload.greatest:
        raise InputError(f"{kind} takes {workload.least} to {workload.greatest} qubits, not {width}.")
    circuit = workload.build(width, Random(f"{seed}/{kind}/{width}"))
    circuit.name = f"{kind}_{width}"
    return circuit
