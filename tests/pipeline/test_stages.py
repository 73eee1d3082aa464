import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from search.faulty_passes import FAULTY

from qutuner import InputError
from qutuner.compilers import get_compiler
from qutuner.models.dataset import Dataset
from qutuner.pipeline import candidates, label, layout, profile
from qutuner.pipeline.cases import cases_of
from qutuner.pipeline.shards import Shards, digest_of
from qutuner.pipeline.tables import read_table, write_table
from qutuner.steps import Steps
from qutuner.workers.pool import Pool

BUNDLE = "qiskit-gates-paper"
EFFORT = {
    "random_starts": 2,
    "max_steps": 1,
    "patience": 1,
    "least_evaluations": 0,
    "search_s": 600,
    "cap_s": 60,
}
# From |000> both CX gates do nothing, which only a pass that assumes that state can use.
IDLE_CONTROLS = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; h q[2]; cx q[0],q[1]; cx q[1],q[2];'


def row(number, source="own", family="own", two_qubit=2):
    sizes = {"qubits": 3, "two_qubit": two_qubit, "measured": number % 2 == 0}
    names = {"id": f"{number * 7919 % 65536:04x}", "source": source, "family": family, "name": f"c{number}"}
    return names | sizes | {"qasm": IDLE_CONTROLS}


@pytest.fixture
def case(params):
    write_table(layout.CORPUS, [row(0)])
    params["bundles"][BUNDLE]["labelling"]["effort"] = dict(EFFORT)
    (only,) = cases_of(params, BUNDLE)
    assert only.from_zero
    return only


def test_higher_counts_only_add_cases(params):
    write_table(layout.CORPUS, [row(n, ("generated", "qcircuitbench")[n % 2]) for n in range(20)])
    few, more = (cases_of(params, BUNDLE, {"generated": count, "qcircuitbench": 1}) for count in (2, 8))
    assert [case.row["name"] for case in few] == ["c0", "c1", "c2"]
    assert {case.key("label") for case in few} < {case.key("label") for case in more}
    assert {case.from_zero for case in more} == {True, False}


def test_cases_follow_the_bundle_s_limits(params):
    write_table(layout.CORPUS, [row(0), row(1, family="Algorithms/qft"), row(2, two_qubit=9999)])
    params["bundles"][BUNDLE]["cases"] |= {"leave_out": ["qft"], "both_states": True}
    chosen = [(case.row["name"], case.from_zero) for case in cases_of(params, BUNDLE)]
    assert chosen == [("c0", False), ("c0", True)]
    params["bundles"][BUNDLE]["cases"]["leave_out"] = ["qtf"]
    with pytest.raises(InputError, match="qtf"):
        cases_of(params, BUNDLE)


def test_no_circuit_takes_the_place_of_one_that_is_left_out(params):
    write_table(layout.CORPUS, [row(0), row(1, family="qft"), row(2)])
    params["bundles"][BUNDLE]["cases"]["leave_out"] = ["qft"]
    assert [case.row["name"] for case in cases_of(params, BUNDLE, {"own": 2})] == ["c0"]


@pytest.mark.parametrize(("kept", "local"), [(500, 40), (40, 500)])
def test_the_label_of_more_effort_is_kept(params, kept, local):
    write_table(Path("labels/qiskit-paper.jsonl.gz"), [{"key": "k", "effort": {"max_steps": kept}}])
    Shards(BUNDLE, "labels").put({"key": "k", "effort": {"max_steps": local}})
    Shards(BUNDLE, "labels").keep()
    assert read_table(Path("labels/qiskit-paper.jsonl.gz"))[0]["effort"] == {"max_steps": 500}


def test_a_shard_s_key_covers_its_setting(case):
    changes = [{}, {"from_zero": False}, {"device": "other"}, {"seed": 1}, {"revision": 2}, {"row": row(1)}]
    changes += [{"bundle": "pytket-gates-paper"}, {"bundle": "qiskit-gates-default"}]
    assert len({replace(case, **change).key("profile") for change in changes}) == len(changes)
    assert replace(case, bundle="qiskit-fidelity-paper").key("profile") == case.key("profile")


def test_one_profile_serves_both_objectives(case):
    changes = profile.profile(case, 60)["changes"]
    assert changes["gates"]["after:HoareOptimizer"][0] == 1.0
    assert changes["fidelity"]["after:HoareOptimizer"][0] > 0.5
    assert changes["gates"]["after:InverseCancellation"] == [0, 0, 0]


def test_a_label_is_checked_and_true_to_the_input_state(case):
    from_zero = label.label(case, EFFORT, [])
    assert from_zero["score"] > 0.8 and from_zero["verification"] in ("proved", "sampled")
    assert "HoareOptimizer" in from_zero["steps"]["after"]
    assert label.label(replace(case, from_zero=False), EFFORT, [])["score"] < 0.2


def test_a_second_objective_starts_from_the_first_one_s_evaluations(case):
    effort = EFFORT | {"random_starts": 8}
    first = label.label(case, effort, [])
    second = label.label(replace(case, bundle="qiskit-fidelity-paper"), effort, [first])
    assert second["score"] > 0.5
    assert second["evaluations"] <= first["evaluations"] - 4


def test_a_circuit_that_cannot_be_compiled_gets_no_label(case):
    too_wide = case.row | {"qasm": IDLE_CONTROLS.replace("qreg q[3]", "qreg q[9]")}
    shard = label.label(replace(case, row=too_wide), EFFORT, [])
    assert "steps" not in shard and "cannot be compiled" in shard["failure"]


def test_kept_labels_are_reused_until_the_effort_rises(params, case, capsys):
    def to_do():
        label.run(params, BUNDLE)
        return int(capsys.readouterr().out.split(": ")[1].split()[0])

    params["labels"] = "labels"
    assert to_do() == 1
    Shards(BUNDLE, "labels").keep()
    layout.SHARDS.rename("elsewhere")
    assert to_do() == 0
    assert b"cx q" not in gzip.decompress(Path("labels/qiskit-paper.jsonl.gz").read_bytes())
    params["bundles"][BUNDLE]["labelling"]["effort"]["max_steps"] = 2
    assert to_do() == 1


def test_candidates_are_scored_as_the_tuner_would_run_them(case):
    with case.session("gates", 60) as session:
        baseline = replace(session.space.baseline, seed=0)
    hoare = replace(baseline, after=(*baseline.after, "HoareOptimizer", "SinceRemoved"))
    recipes = [hoare, baseline, Steps((), "NoSuchRouter", 0, ())]

    def scores(case):
        return [score for score, _ in candidates.score(case, recipes, {}, 60)["results"].values()]

    assert scores(case) == [pytest.approx(0.9, abs=0.1), 0, None]
    assert scores(replace(case, from_zero=False)) == [0, 0, None]


def test_a_wrong_pass_is_neither_a_label_nor_a_good_candidate(case, monkeypatch, request):
    pool = Pool(["search.faulty_worker"])
    request.addfinalizer(pool.close)
    monkeypatch.setattr("qutuner.search.offline.shared_pool", lambda: pool)
    monkeypatch.setitem(get_compiler("qiskit").catalogue, "Wrong", replace(FAULTY["Wrong"], paper=True))
    case = replace(case, from_zero=False)
    with case.session("gates", 60) as session:
        wrong = replace(session.space.baseline, after=(*session.space.baseline.after, "Wrong"))
        assert session.evaluate([wrong], 60)[0].two_qubit < session.baseline_cost.two_qubit

    shard = label.label(case, EFFORT, [{"effort": EFFORT, "leaders": {"gates": [wrong.to_dict()]}}])
    assert "Wrong" not in shard["steps"]["after"]
    assert [score for score, _ in candidates.score(case, [wrong], {}, 60)["results"].values()] == [None]


def test_shards_of_format_1_are_still_found(params, case, capsys):
    write_table(layout.CORPUS, [row(0), row(1)])
    write_table(layout.EVALUATION, [])
    saved = (Path(__file__).parent / "fixtures/shards.jsonl").read_bytes()
    Path("qiskit-paper.jsonl.gz").write_bytes(gzip.compress(saved))
    for stage in (profile, label, candidates):
        stage.run(params | {"labels": "."}, BUNDLE)
        assert ": 0 to do" in capsys.readouterr().out
    dataset = Dataset.load(layout.dataset(BUNDLE))
    assert dataset.about["labelling"]["reached"]["median_evaluations"] == 8
    assert dataset.embeddings[0, dataset.columns.index("after:HoareOptimizer:0")] == 1.0
    assert dataset.scores[:, 0] == pytest.approx([0.8833] * 2)


@pytest.mark.parametrize("version", [1, 2])
def test_shards_of_each_format_give_the_same_steps_and_scores(params, version):
    saved = (Path(__file__).parent / f"fixtures/own_steps_v{version}.jsonl").read_bytes()
    Path("qiskit-default.jsonl.gz").write_bytes(gzip.compress(saved))
    best = Steps((), "Beam(caution=4, effort=400)", 42, ("Windows(effort=400, qubits=5)", "Level3Loop"))
    for _ in ("as saved", "as kept again"):
        shards = Shards("qiskit-gates-default", ".")
        assert shards.get("label")["steps"] == best.to_dict() == shards.get("label")["leaders"]["gates"][0]
        assert shards.get("profile")["changes"]["gates"].keys() == {
            "router:Beam(caution=4, effort=50)",
            "router:Sabre",
        }
        assert shards.get("candidates")["results"] == {digest_of(best): [0.25, 0.5]}
        shards.keep()


def test_steps_are_stored_with_their_parameters_and_scored_with_them(case):
    case = replace(case, bundle="qiskit-gates-default")
    cut_short = Steps(("PropagateKnownStates",), "Beam(effort=1, stop=1)", 0, ("Windows(effort=1)",))
    stored = cut_short.map(case.stored)
    assert stored == replace(
        cut_short, router="Beam(caution=4, effort=1)", after=("Windows(effort=1, qubits=3)",)
    )
    assert candidates.score(case, [stored], {}, 60)["results"][digest_of(stored)][0] > 0.8


def retrieved(circuits):
    return candidates.retrieve(
        embeddings=np.array([[1, 0], [1, 0], [0.9, 0.1], [0, 1], [1, 0]], dtype=np.float32),
        labels=np.array([0, 1, 2, 3, -1]),
        from_zero=np.array([False, True, False, False, False]),
        circuits=np.array([0, 0, 1, 2, 3]),
        config={"scored": 3, "normalised": False, "circuits": circuits},
    ).tolist()


def test_a_circuit_never_retrieves_its_own_label():
    assert retrieved(None) == [[2, 3, -1], [2, 3, -1], [0, 3, -1], [2, 0, -1], [-1, -1, -1]]


def test_circuits_that_the_ranker_skips_still_lend_their_labels():
    assert retrieved(1) == [[2, 3, -1], *[[-1, -1, -1]] * 4]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(json.dumps({"format_version": 3}).encode()), "newer QuTuner"),
        (gzip.compress(b"{}"), "cannot be read"),
        (gzip.compress(b"{}")[:10] + b"\xff" * 20, "cannot be read"),
    ],
    ids=["newer", "no version", "damaged"],
)
def test_an_unreadable_table_is_refused_with_the_cause(tmp_path, data, cause):
    (tmp_path / "table.jsonl.gz").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "table.jsonl.gz")
