import shutil
from pathlib import Path

import pytest

from qutuner.cli import main

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that has a measured circuit and a building block."""
    shutil.copy(CASES / "measured_hidden_swap.qasm", tmp_path / "program.qasm")
    shutil.copy(CASES / "unmeasured_adder_block.qasm", tmp_path / "block.qasm")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())
