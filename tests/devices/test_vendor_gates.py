from math import pi

import pytest
from helpers import assert_same_meaning
from qiskit.synthesis import synth_qft_full

import qutuner
from qutuner.devices import device_from_description


def device(gates, **more):
    return device_from_description({"qubits": 3, "coupling": "all", "gates": gates, **more})


@pytest.mark.parametrize(
    ("gates", "written"),
    [
        (["U1q", "Rz", "RZZ", "ZZ"], {"r", "rz", "rzz"}),
        (["PhasedX", "Rz", "ZZMax"], {"r", "rz", "rzz"}),
        (["gpi", "gpi2", "ms"], {"x", "sx", "rz", "rxx"}),
        (["prx", "cz"], {"r", "cz"}),
    ],
)
def test_a_device_in_a_vendors_names_can_be_tuned_for(gates, written):
    source = synth_qft_full(3)
    tuned = qutuner.tune(source, device(gates), max_evaluations=2).circuit
    assert tuned.count_ops().keys() <= written
    assert_same_meaning(source, tuned)
    if "rzz" in written:
        is_fixed = all(step.params == [pytest.approx(pi / 2)] for step in tuned.data if step.name == "rzz")
        assert is_fixed == ("ZZMax" in gates)


def test_errors_go_by_either_name():
    target = device(["U1q", "zz"], errors={"U1q": 0.001, "rzz": 0.01}).target
    assert (target["r"][0,].error, target["rzz"][0, 1].error) == (0.001, 0.01)
