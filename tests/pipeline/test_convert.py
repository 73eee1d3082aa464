import json
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from qutuner import InputError
from qutuner.pipeline import convert, layout, sources
from qutuner.pipeline.tables import read_table

V2 = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'
V3 = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'
WITH_ORACLE = V3 + 'include "oracle.inc";\nqubit[2] q;\nOracle q[0], q[1];\n'
BENCH = {
    "Design/Computing/simon/simon_n2.qasm": WITH_ORACLE,
    "Design/Computing/simon/simon_n21.qasm": WITH_ORACLE,
    "Design/Computing/simon/simon_n3.qasm": WITH_ORACLE,
    "Design/Computing/simon/test_oracle/n2/trial3/oracle.inc": "gate Oracle a, b { cx a, b; }",
    "Design/Computing/simon/test_oracle/n21/trial1/oracle.inc": "gate Oracle a, b { cz a, b; }",
    "Random/clifford/clifford_n2/a.qasm": V3 + "qubit[2] q;\nh q[0];\ns q[1];\n",
    "Random/clifford/clifford_n2/b.qasm": V3 + "qubit[2] r;\ns r[1];\nh r[0];\n",
    "Random/clifford/clifford_n128/wide.qasm": V3 + "qubit[128] q;\nh q[0];\n",
    "Random/clifford/clifford_n6/unfit.qasm": V3 + "qubit[6] q;\nh q;\n",
}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def use(params, monkeypatch):
    def name_source(source, place):
        params["corpus"]["digests"][source] = sources.digest_of(place)
        monkeypatch.setenv(sources.variable_of(source), str(place))

    return name_source


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def converted(params):
    convert.run(params)
    kept = {row["name"].rpartition("/")[2]: row for row in read_table(layout.CORPUS)}
    return kept, {
        row["name"].rpartition("/")[2]: row["cause"] for row in json.loads(layout.DROPPED.read_text())
    }


@pytest.mark.parametrize("way", ["folder", "archive", "download"])
def test_qcircuitbench_is_converted_and_every_drop_has_a_cause(params, use, tmp_path, server, way):
    params["corpus"]["max_qubits"] = 127
    folder = write_files(tmp_path / "bench", BENCH)
    with tarfile.open(tmp_path / "bench.tar.gz", "w:gz") as archive:
        archive.add(folder, "QCircuitBench-690290b")
    params["corpus"] |= {"qcircuitbench": None, "qcircuitbench_url": f"{server}/bench.tar.gz"}
    if way != "download":
        use("qcircuitbench", folder if way == "folder" else tmp_path / "bench.tar.gz")

    kept, dropped = converted(params)

    assert sorted(dropped.values()) == ["does not fit the device", "duplicate", "too wide", "unreadable"]
    assert dropped["simon_n3.qasm"] == "unreadable"
    assert "cx " in kept["simon_n2.qasm"]["qasm"] and "cz " in kept["simon_n21.qasm"]["qasm"]
    assert {row["family"] for row in kept.values()} == {"Design/Computing/simon", "Random/clifford"}
    assert all(row["qasm"].startswith("OPENQASM 2.0") for row in kept.values())


def test_a_failed_download_names_the_way_out(params, server):
    params["corpus"] |= {"qcircuitbench": 1, "qcircuitbench_url": f"{server}/missing.tar.gz"}
    with pytest.raises(InputError, match="--qcircuitbench"):
        convert.run(params)


def test_a_broken_archive_is_refused(params, use, tmp_path):
    params["corpus"]["qcircuitbench"] = 1
    use("qcircuitbench", write_files(tmp_path, {"bench.tar.xz": "not one"}) / "bench.tar.xz")
    with pytest.raises(InputError, match="not a whole tar archive"):
        convert.run(params)


def test_evaluation_circuits_are_kept_out_however_they_are_written(params, use, tmp_path):
    def ring(gate):
        return V2 + "qreg q[4];\n" + "".join(gate.format(f"q[{i}]", f"q[{(i + 1) % 4}]") for i in range(4))

    evaluation = {
        "bell.qasm": V2 + "qreg q[2];\nh q[0];\ncx q[0],q[1];\n",
        "ring.qasm": ring("cx {0},{1};\nrz(0.1) {1};\ncx {0},{1};\n"),
    }
    own = {
        "measured.qasm": V2
        + "gate b x,y {h x; cx x,y;}\nqreg r[2];\ncreg c[2];\nb r[0],r[1];\nmeasure r -> c;\n",
        "other_angles.qasm": ring("rzz(0.7) {0},{1};\n"),
        "different.qasm": V2 + "qreg q[2];\nt q[0];\ncx q[0],q[1];\n",
    }
    use("evaluation", write_files(tmp_path / "evaluation", evaluation))
    use("own", write_files(tmp_path / "own", own))
    expected = dict.fromkeys(["measured.qasm", "other_angles.qasm"], "evaluation circuit")
    assert converted(params)[1] == expected

    params["corpus"]["barred"] = str(layout.EVALUATION.rename("saved.jsonl.gz"))
    params["corpus"]["digests"]["evaluation"] = None
    assert converted(params)[1] == expected


def test_free_parameters_survive_conversion(params, use, tmp_path):
    text = V3 + "input float theta;\nqubit[1] q;\nrx(theta) q[0];\n"
    use("own", write_files(tmp_path / "own", {"ansatz.qasm": text}))
    assert "rx(theta)" in converted(params)[0]["ansatz.qasm"]["qasm"]
