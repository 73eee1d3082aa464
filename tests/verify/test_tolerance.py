"""A larger tolerance admits an approximation that fits in it, and nothing else."""

from dataclasses import replace

import pytest
from qiskit import QuantumCircuit
from verify.snapshots import snapshot_of

from qutuner.circuits.certificate import Change, Code, certificate_of
from qutuner.circuits.placed import Placed
from qutuner.verify import Verification, check


def ring(angle, width=40, tilt=0.7):
    """Too wide and too entangled for any check of the whole."""
    circuit = QuantumCircuit(width)
    for reach in (1, 7, 3, 11, 5, 13):
        circuit.rx(tilt, range(width))
        circuit.rzz(0.9, range(width), [(qubit + reach) % width for qubit in range(width)])
    circuit.rzz(angle, [0, 2], [1, 3])
    circuit.rx(0.4, range(width))
    return Placed.of(circuit)


def by_links(source, result, tolerance, *claimed):
    links = [snapshot_of(source), *(replace(each, change=Change.APPROXIMATED) for each in claimed)]
    trace = certificate_of([source, *(replace(link, symbols=()) for link in links), result])
    return check(source.circuit, result, from_zero=False, tolerance=tolerance, trace=lambda: trace)


def test_the_errors_of_an_approximation_add_up():
    answer = by_links(ring(0.1), ring(0), 0.011, snapshot_of(ring(0)))
    assert answer.level is Verification.PROVED and answer.gap.infidelity == pytest.approx(0.01)
    assert not by_links(ring(0.1), ring(0), 0.009, snapshot_of(ring(0))).same


def test_two_approximations_share_one_tolerance():
    halves = snapshot_of(ring(0.05)), snapshot_of(ring(0))
    assert by_links(ring(0.1), ring(0), 0.011, *halves).same
    assert not by_links(ring(0.1), ring(0), 0.009, *halves).same


def test_an_approximation_may_change_nothing_but_zz_angles():
    tilted = ring(0.1, tilt=0.8)
    assert by_links(ring(0.1), tilted, 0.02, snapshot_of(tilted)).same is False

    rewired = ring(0.1)
    rewired.circuit.data[40] = rewired.circuit.data[40].replace(qubits=rewired.circuit.qubits[:3:2])
    assert snapshot_of(rewired).codes[40] == Code.ZZ
    assert by_links(ring(0.1), rewired, 0.02, snapshot_of(rewired)).same is False


@pytest.mark.parametrize(("tolerance", "same"), [(0.011, True), (0.009, False), (1e-5, False)])
def test_with_no_certificate_the_worst_input_counts(tolerance, same):
    source, result = QuantumCircuit(4), QuantumCircuit(4)
    source.rzz(0.1, [0, 2], [1, 3])
    assert check(source, Placed.of(result), from_zero=False, tolerance=tolerance).same is same
