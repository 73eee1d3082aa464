import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import Pauli, Statevector

from qutuner import Recipe
from qutuner.circuits.cost import cost_of
from qutuner.cli import main
from qutuner.compilers import get_compiler
from qutuner.compilers.qiskit.compiler import QiskitRunner
from qutuner.devices import load_device
from qutuner.passes.entry import Catalogue
from qutuner.problem import Problem
from qutuner.steps import Steps

CHECKOUT = Path(__file__).parents[2]


def names_after_running(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.S):
        exec(example, names)
    return names


def test_the_examples_of_the_python_api_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = names_after_running("docs/python-api.md")

    assert names["result"].verification in ("proved", "sampled")


def test_the_examples_of_the_readme_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(CHECKOUT / "examples")
    (command,) = re.findall(r"^qutuner (.*)", (CHECKOUT / "README.md").read_text(), re.M)

    assert main(shlex.split(command)) == 0
    assert Path("adder.tuned.qasm").is_file()
    assert names_after_running("README.md")["result"].score > 0.1


def test_the_examples_of_batches_and_pass_managers_run():
    assert len(names_after_running("docs/batches.md")["results"]) == 4
    assert names_after_running("docs/pass-managers.md")["tuned"].layout is not None


def test_the_chemistry_page_estimates_the_ansatz_s_energy():
    names = names_after_running("docs/how-to/chemistry.md")
    state = Statevector(names["ansatz"].assign_parameters([1.2, 0.4]))

    assert names["energy"] == pytest.approx(state.expectation_value(names["hamiltonian"]))


def test_the_optimisation_page_samples_the_ansatz_s_cuts():
    names = names_after_running("docs/how-to/optimisation.md")
    ansatz = names["ansatz"].remove_final_measurements(inplace=False)
    states = (Statevector(ansatz.assign_parameters(point)) for point in names["points"])
    exact = [(len(names["edges"]) - state.expectation_value(names["cost"]).real) / 2 for state in states]

    assert names["cuts"].mean(axis=1) == pytest.approx(exact, abs=0.15)


def test_the_sweeps_page_estimates_the_source_s_values():
    names = names_after_running("docs/how-to/sweeps.md")
    sources = [names["ring"](field, 2) for (field,) in names["fields"]] + names["circuits"]
    exact = [Statevector(source).expectation_value(names["first_spin"]) for source in sources]

    assert [*names["by_field"], *names["by_steps"]] == pytest.approx(exact)


def test_the_error_mitigation_page_removes_most_of_the_error():
    names = names_after_running("docs/how-to/error-mitigation.md")
    exact = Statevector(names["circuit"]).expectation_value(Pauli("ZZZ"))

    assert abs(names["mitigated"] - exact) < abs(names["values"][0] - exact) / 2


def test_the_architecture_page_s_recipe_runs_its_pass(monkeypatch):
    names, compiler = names_after_running("docs/architecture.md"), get_compiler("qiskit")
    monkeypatch.setitem(compiler.catalogue, "CancelSwapPairs", names["CANCEL_SWAP_PAIRS"])
    (saved,) = re.findall(r"```json\n(.*?)```", (CHECKOUT / "docs/architecture.md").read_text(), re.S)
    circuit = QuantumCircuit(2)
    circuit.swap([0, 0], [1, 1])

    assert Recipe.from_dict(json.loads(saved)).replay(circuit, "fake_manila").cost.two_qubit == 0


def test_the_architecture_page_s_pass_and_structure_run_in_a_recipe():
    names = names_after_running("docs/architecture.md")
    added = names["CANCEL_SWAP_PAIRS"], names["DOUBLE_SWAPS"]
    catalogue = Catalogue([*get_compiler("qiskit").catalogue.values(), *added])
    circuit = QuantumCircuit(3)
    circuit.swap([0, 0], [1, 1])
    circuit.cswap([0, 0], [1, 1], [2, 2])
    circuit.cx(0, 1)
    runner = QiskitRunner(catalogue, Problem(circuit, load_device("fake_manila"), False, 0))

    both = cost_of(runner.compile(Steps(("DoubleSwaps", "CancelSwapPairs"), "Sabre", 0, ())))

    assert both.two_qubit == 1 and "swap" not in names["CancelSwapPairs"]()(circuit).count_ops()
    slow, quick = (replace(both, duration_s=seconds) for seconds in (2.0, 0.5))
    assert names["Duration"]().score(quick, slow) == 0.75
