"""The families of circuits that the default models learn from, and the forms in which users hand them in."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import PauliEvolutionGate

from qutuner.circuits.evolutions import is_plain_product
from qutuner.pipeline import families
from qutuner.pipeline.workloads import WORKLOADS, hamiltonians

STRUCTURED, FLAT, ANY_ORDER = "structured", "flat", "any order"


@dataclass(frozen=True)
class Subject:
    """Most widths are drawn from `usual`, and a few up to `greatest`. `weight` is how often it is drawn."""

    build: Callable[[int, Random], QuantumCircuit]
    usual: tuple[int, int]
    greatest: int
    weight: float
    is_evolution: bool = False


def _benchmark(name: str, stride: int, offset: int, width: int, random: Random) -> QuantumCircuit:
    from mqt.bench import BenchmarkLevel, get_benchmark

    return get_benchmark(name, BenchmarkLevel.ALG, width - (width - offset) % stride)


# MQT Bench (Quetschlich et al., DOI 10.22331/q-2023-07-20-1062).
# A width is a stride times n plus an offset, up to the third number.
_MQT_BENCH = {
    "ae": (1, 0, 24),
    "bmw_quark_cardinality": (1, 0, 100),
    "bmw_quark_copula": (2, 0, 40),
    "bv": (1, 0, 120),
    "cdkm_ripple_carry_adder": (2, 0, 100),
    "dj": (1, 0, 120),
    "draper_qft_adder": (2, 0, 40),
    "dynamic_qft": (1, 0, 16),
    "ghz_dynamic": (1, 0, 40),
    "grover": (1, 0, 8),
    "hhl": (1, 0, 20),
    "hrs_cumulative_multiplier": (4, 1, 21),
    "qaoa": (1, 0, 40),
    "qftentangled": (1, 0, 60),
    "qnn": (1, 0, 100),
    "qpeinexact": (1, 0, 40),
    "qwalk": (1, 0, 10),
    "randomcircuit": (1, 0, 30),
    "rg_qft_multiplier": (4, 0, 20),
    "simon": (2, 0, 80),
    "vbe_ripple_carry_adder": (3, 1, 70),
    "vqe_su2": (1, 0, 120),
    "vqe_two_local": (1, 0, 30),
    "wstate": (1, 0, 120),
}
_EVOLUTIONS = ("heisenberg_lattice", "hubbard_lattice", "molecule", "excitations")
_SUMS = (
    (hamiltonians.spin_graph, 110),
    (hamiltonians.clauses, 60),
    (hamiltonians.coupled_modes, 60),
    (hamiltonians.encoded_fermions, 50),
)

SUBJECTS: dict[str, Subject] = {
    **{
        kind: Subject(
            each.build,
            (max(each.least, each.usual // 3), min(each.greatest, each.usual * 8 // 5)),
            each.greatest,
            2.0 if kind in _EVOLUTIONS else 1.2,
            kind in _EVOLUTIONS,
        )
        for kind, each in WORKLOADS.items()
    },
    **{build.__name__: Subject(build, (8, most), most * 4 // 3, 3.0, True) for build, most in _SUMS},
    **{
        f"small/{build.__name__}": Subject(build, (least, min(greatest, 30)), greatest, 1.0)
        for build, least, greatest in families.BUILDERS
    },
    **{
        f"mqt/{name}": Subject(partial(_benchmark, name, stride, offset), (min(8, most - 3), most), most, 0.6)
        for name, (stride, offset, most) in _MQT_BENCH.items()
    },
}


def circuit_of(family: str, width: int, form: str, seed: str) -> QuantumCircuit:
    random = Random(seed)
    circuit = SUBJECTS[family].build(width, random)
    if form == FLAT:
        gates = random.choice([gates for gates in families.GATE_SETS if gates])
        kept = [*gates, "if_else", "reset"]
        circuit = transpile(circuit, basis_gates=kept, optimization_level=0, qubits_initially_zero=False)
    elif form == ANY_ORDER:
        circuit = _in_any_order(circuit)
    if not circuit.num_clbits and random.random() < 0.35:
        families.measure(circuit, random)
    return circuit


def _in_any_order(circuit: QuantumCircuit) -> QuantumCircuit:
    freed = circuit.copy_empty_like()
    for step in circuit.data:
        operation = step.operation
        if is_plain_product(operation):
            formula = copy.copy(operation.synthesis)
            formula.preserve_order = False
            operation = PauliEvolutionGate(operation.operator, operation.time, synthesis=formula)
        freed.append(operation, step.qubits, step.clbits)
    return freed
