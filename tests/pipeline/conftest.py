from pathlib import Path

import pytest

from qutuner.pipeline.launch import composed


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[2]


@pytest.fixture
def params(checkout, tmp_path, monkeypatch):
    """The default profile's parameters, with an empty folder to run the stages in."""
    monkeypatch.chdir(tmp_path)
    one_state = "bundles.qiskit-gates-paper.cases.both_states=false"
    return composed(checkout, ["device=fake_manila", "corpus.generated=0", "workers.local=1", one_state])
