import numpy as np
import pytest
from qiskit import qpy

from benchmarks.learning import contests, problems
from benchmarks.learning.__main__ import missed_in
from benchmarks.learning.rival import FixedOrder, _greedy_order
from qutuner.circuits.cost import Cost
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.pipeline.workloads import generate
from qutuner.steps import Steps


def test_the_rival_puts_a_specialist_first_and_passes_over_a_near_copy():
    specialist, good, copy, other = [0.9, np.nan, np.nan], [0.5, 0.5, 0.1], [0.5, 0.49, 0.1], [0, 0, 0.6]
    assert _greedy_order(np.array([copy, other, good, specialist]).T) == [3, 2, 1, 0]


def test_a_poor_rival_loses_a_contest(tmp_path, monkeypatch):
    monkeypatch.setattr(contests, "BUDGET_S", 0.2)
    with open(tmp_path / "a molecule.qpy", "wb") as file:
        qpy.dump(generate("molecule", 6, seed=0), file)
    (tmp_path / "list.txt").write_text('"a molecule.qpy" fake_guadalupe from-zero\n')
    problem = problems.listed(tmp_path / "list.txt")["a molecule"]()
    rival = FixedOrder([Steps((), "AnyOrderBeam", 0, ()), Steps((), "Beam(effort=0)", 0, ())], ())

    row = contests.suggestions(
        problem, bundle := load_bundle(shipped_bundle("qiskit", "gates", "default")), rival
    )
    scores = contests.searches(problem, Cost(*row["baseline"]), bundle, rival)

    assert problem.from_zero and row["first"] > row["rival's first"] + 0.1
    assert len(row["predicted and taken"]) == 3 and min(scores.values()) > 0


@pytest.mark.parametrize(
    ("lead", "taken", "missed"), [(0.1, 1.9, 0), (0.05, 1.9, 1), (0.1, 2.1, 1), (-0.1, 1, 3)]
)
def test_each_margin_can_be_missed(lead, taken, missed):
    rivals = dict.fromkeys(("rival's first", "rival tuned", "rival tuned for longer"), 0.4)
    row = rivals | {"first": 0.4 + lead, "tuned": 0.4 + lead, "predicted and taken": [[1, taken]]}
    assert missed_in([row, row]) == missed
