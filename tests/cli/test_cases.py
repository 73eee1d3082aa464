"""Every hard case, through the whole of `qutuner.tune`."""

import json
from pathlib import Path

import pytest
from helpers import assert_same_meaning, outcomes
from pytket import Circuit
from pytket.extensions.qiskit import tk_to_qiskit
from qiskit import qasm2, qasm3

import qutuner
from qutuner.devices import device_from_description, misfit

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
DEVICE = device_from_description(
    {"qubits": 8, "gates": ["cz", "rz", "sx", "x", "reset", "if_else"], "coupling": {"grid": [2, 4]}}
)


def tune(circuit):
    return qutuner.tune(circuit, DEVICE, max_evaluations=3, workers=1).circuit


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    path, expected = CASES / name, EXPECTED[name]
    if "refuse" in expected or expected.get("or_refusal_names") == "UTF-8":
        with pytest.raises(qutuner.InputError, match=expected.get("names", "UTF-8")):
            tune(path)
        return
    tuned = tune(path)
    assert misfit(tuned, DEVICE) is None
    if "registers" in expected:
        assert [register.name for register in tuned.cregs] == expected["registers"]
    if "distribution" in expected:
        found, wanted = outcomes(tuned), expected["distribution"]
        assert sum(abs(found.get(bits, 0) - wanted.get(bits, 0)) for bits in {*found, *wanted}) < 1e-4
        return
    if path.read_text().startswith("OPENQASM 3"):
        source = qasm3.load(path)
    else:
        source = qasm2.load(path, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
    assert [p.name for p in tuned.parameters] == [p.name for p in source.parameters]
    tuned = tuned.assign_parameters(list(source.parameters))
    assert_same_meaning(source, tuned, from_zero=bool(source.num_clbits), tolerance=1e-3)


def test_pytket_circuit_comes_back_as_one():
    native = Circuit(3, 2).Ry(1 / 3, 0).CX(0, 2).Measure(2, 0)
    native.H(1, condition_bits=[0], condition_value=1).Measure(1, 1)
    tuned = tune(native)
    assert tuned.bits == native.bits
    assert outcomes(tk_to_qiskit(tuned)) == pytest.approx({"00": 0.75, "01": 0.125, "11": 0.125})
