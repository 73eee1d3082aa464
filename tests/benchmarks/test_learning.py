import subprocess
import sys
from pathlib import Path

from benchmarks.evaluation.rows import Rows

CHECKOUT = Path(__file__).parents[2]


def test_a_second_run_judges_the_saved_rows(tmp_path):
    saved, source = tmp_path / "rows.jsonl", tmp_path / "toffoli.qasm"
    source.write_text('OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; ccx q[0], q[1], q[2];')

    def run():
        arguments = [source, "--rows", saved]
        command = [sys.executable, "-m", "benchmarks.learning", *arguments]
        return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)

    first = run()
    assert "Mean score on 1 circuits" in first.stdout, first.stderr
    scratch, learnt = Rows(saved).all
    assert 0 < learnt["ranked, 1"] <= learnt["ranked, 3"] <= learnt["ranked, 10"]

    saved.unlink()
    for row in (scratch | {"from scratch, 60": 1.0}, learnt):
        Rows(saved).add(row)
    second = run()
    assert second.returncode == 1
    assert "1.000" in second.stdout.splitlines()[1]
    assert second.stdout.splitlines()[1].endswith("MISSED")
