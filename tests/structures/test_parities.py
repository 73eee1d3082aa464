"""Layers of rotations on pairs, and Fourier transforms."""

from itertools import combinations

import numpy as np
import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.synthesis import synth_qft_full
from qiskit.transpiler import CouplingMap
from recipes import compiled_and_checked, device_on, small_device

SWEEPS = "Synthesis(effort=0)"


def layers(width, seed, band=None, count=2):
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(width)
    for layer in range(count):
        rotate = (circuit.rzz, circuit.rxx, circuit.ryy, circuit.crz)[rng.integers(4)]
        scale = Parameter(f"g{layer}") if seed % 2 else 1
        for a, b in combinations(range(width), 2):
            if b - a <= (band or width):
                rotate(scale * rng.uniform(0.2, 1.2), a, b)
        for qubit in range(width):
            circuit.u(*rng.uniform(0.2, 1.2, 3), qubit)
    return circuit


@pytest.mark.parametrize("seed", range(9))
def test_layers_and_transforms_keep_their_meaning(seed):
    transform = synth_qft_full(8, inverse=seed % 2 == 1, approximation_degree=seed % 5)
    for source in (layers(8, seed, band=3 if seed % 4 == 0 else None), transform):
        assert_same_meaning(source, compiled_and_checked(source, small_device(seed), SWEEPS))


@pytest.mark.parametrize(
    ("coupling", "gates_a_pair"),
    [
        (CouplingMap.from_line(30), 2.1),
        (CouplingMap.from_heavy_hex(7), 1.9),
        (CouplingMap.from_grid(10, 10), 1.65),
        (CouplingMap.from_full(30), 1.15),
    ],
)
def test_a_dense_layer_costs_less_where_qubits_have_more_neighbours(coupling, gates_a_pair):
    compiled = compiled_and_checked(layers(30, 0), device_on(coupling), SWEEPS)
    assert compiled.num_nonlocal_gates() <= gates_a_pair * 2 * (30 * 29 / 2)


@pytest.mark.parametrize("inverse", [False, True])
def test_a_fourier_transform_on_a_line_takes_its_width_squared(inverse):
    compiled = compiled_and_checked(
        synth_qft_full(12, inverse=inverse), device_on(CouplingMap.from_line(12)), SWEEPS
    )
    assert compiled.num_nonlocal_gates() <= 12 * 12 - 1


def test_a_banded_transform_pays_for_its_band_alone():
    source = synth_qft_full(60, approximation_degree=53, do_swaps=False)
    compiled = compiled_and_checked(source, device_on(CouplingMap.from_line(60)), SWEEPS)
    assert compiled.num_nonlocal_gates() <= 2 * source.num_nonlocal_gates() + 2 * 60
