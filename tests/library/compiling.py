"""Reads a circuit as `tune` does, and compiles and checks it in this process."""

from dataclasses import replace
from functools import cache

import cloudpickle
import numpy as np
import pytest
from qiskit import transpile
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator
from qiskit.transpiler import CouplingMap

from qutuner import verify
from qutuner.circuits.features import features_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.compilers import get_compiler
from qutuner.devices import load_device, misfit
from qutuner.search.options import problem_of
from qutuner.steps import Steps
from qutuner.workers.packing import pack, unpack

RECIPES = {
    "qiskit": Steps(("PairToffolis", "MirrorPairs"), "Beam", 3, ("Windows",)),
    "pytket": Steps((), "LightSabre", 3, ("KAKDecomposition",)),
}


@cache
def line(width):
    coupling = CouplingMap.from_line(width := max(width, 2))
    gates = ["cx", "rz", "sx", "x"]
    return load_device(GenericBackendV2(width, gates, coupling_map=coupling, control_flow=True, seed=5))


def compiled(circuit, compiler="qiskit", device=None, from_zero=False, baseline=True, recipe=None):
    """By the baseline and then by a recipe, each found by the checker to be the same as the source."""
    device = device or line(circuit.num_qubits)
    problem = problem_of(read_circuit(circuit), device, "gates", 3, from_zero, None)
    assert np.isfinite(features_of(problem.circuit).scalars).all()
    problem = replace(problem, circuit=cloudpickle.loads(cloudpickle.dumps(problem.circuit)))
    engine = get_compiler(compiler)
    runner = engine.runner(problem)
    recipes = [engine.space(problem, "default").baseline] if baseline else []
    results = [unpack(pack(runner.compile(steps))) for steps in (*recipes, recipe or RECIPES[compiler])]
    for result in results:
        assert misfit(result, device) is None
        check = verify.check(problem.circuit, Placed.of(result), from_zero=from_zero)
        assert check.same, check
    return results


def compiled_every_way(circuit):
    """PyTKET's baseline is slow, and starts from the same conversion as its recipe, so it is left out."""
    return [*compiled(circuit), *compiled(circuit, "pytket", baseline=False)]


def unrolled(circuit):
    """By Qiskit alone, with nothing merged. `Operator` would take an evolution by its exact exponential."""
    return transpile(circuit, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False)


def bound(circuit):
    return circuit.assign_parameters({p: 0.3 + 0.07 * sum(p.name.encode()) for p in circuit.parameters})


def assert_same_unitary(wanted, result):
    """On every input, global phase included."""
    wanted = wanted if isinstance(wanted, Operator) else Operator(bound(wanted))
    got = Operator.from_circuit(bound(result)).data
    full = np.kron(np.eye(len(got) // wanted.dim[0]), wanted.data)
    assert np.vdot(full, got) / len(got) == pytest.approx(1, abs=1e-4)
