import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import outcomes

from qutuner.circuits.read import read_circuit

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_adder_adds():
    sums = {f"{first + second:05b}{first:04b}": 1 / 256 for first in range(16) for second in range(16)}
    assert outcomes(read_circuit(EXAMPLES / "adder.qasm").circuit) == pytest.approx(sums)


def test_variational_energies_follow_the_layout():
    names = runpy.run_path(str(EXAMPLES / "variational.py"))
    assert np.ptp(names["original"].data.evs) > 1
    np.testing.assert_allclose(names["tuned"].data.evs, names["original"].data.evs, atol=1e-6)


def test_dynamic_teleports():
    names = runpy.run_path(str(EXAMPLES / "dynamic.py"))
    assert names["shots"].array.mean() == pytest.approx(0.25, abs=0.03)


def test_a_cirq_circuit_comes_back_as_the_same_unitary():
    names = runpy.run_path(str(EXAMPLES / "from_cirq.py"))
    cirq, tuned, starts, ends = (names[name] for name in ("cirq", "tuned", "starts", "ends"))
    state = cirq.testing.random_superposition(16, random_state=1)
    before, after = (
        [*own, *(qubit for qubit in names["grid"] if qubit not in own)] for own in (starts, ends)
    )
    spare = [1, 0, 0, 0]
    final = tuned.final_state_vector(initial_state=np.kron(state, spare), qubit_order=before)
    final = final.reshape([2] * 6).transpose([before.index(qubit) for qubit in after]).ravel()

    wanted = np.kron(names["source"].unitary(names["qubits"]) @ state, spare)
    assert abs(np.vdot(wanted, final)) == pytest.approx(1)
    assert all(len(op.qubits) == 1 or op.qubits[0].is_adjacent(op.qubits[1]) for op in tuned.all_operations())


def test_a_pennylane_circuit_keeps_its_expectation():
    names = runpy.run_path(str(EXAMPLES / "from_pennylane.py"))
    assert abs(names["original"]()) > 0.1
    assert names["tuned"]() == pytest.approx(names["original"]())


def test_the_notebook_goes_from_a_hamiltonian_to_values():
    names = {}
    for cell in json.loads((EXAMPLES / "sweep.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    values, results = names["values"], names["results"]
    exact = values["source, no noise"]

    assert np.ptp(exact, axis=1).min() > 0.5
    np.testing.assert_allclose(values["tuned, no noise"], exact, atol=1e-6)
    assert 0.01 < np.abs(values["tuned"] - exact).max() < 0.4
    assert len({tuple(result.report()["initial_layout"]) for result in results}) == 1
    assert names["protected"][-1].count_ops()["x"] > results[-1].circuit.count_ops().get("x", 0)
