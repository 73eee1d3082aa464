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
