import json
import pickle
from pathlib import Path

import pytest
import yaml
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import InstructionProperties

from qutuner import InputError
from qutuner.devices import device_by_name, device_from_description, device_names, has_errors, load_device

VERSION_1 = Path(__file__).parent / "fixtures/version_1.yaml"
SMALL = {"qubits": 4, "gates": ["cz", "rzz", "rz", "sx", "x"], "coupling": "line"}


def test_version_1_file():
    device = load_device(VERSION_1)
    assert device.name == "lab"
    assert {wires: entry.error for wires, entry in device.target["ecr"].items()} == {
        (0, 1): 0.01,
        (2, 1): 0.05,
    }
    assert [device.target["measure"][qubit,].error for qubit in range(3)] == [0.02, None, None]
    assert "if_else" in device.target
    assert has_errors(device)
    assert not has_errors(device_from_description(SMALL))


def test_json_from_windows_is_the_same_device(tmp_path):
    path = tmp_path / "lab.JSON"
    text = json.dumps(yaml.safe_load(VERSION_1.read_text()), indent="\t")
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_device(str(path)) is load_device(VERSION_1)


@pytest.mark.parametrize(
    ("coupling", "pairs"),
    [
        ("line", {(0, 1), (1, 2), (2, 3)}),
        ({"grid": [2, 2]}, {(0, 1), (2, 3), (0, 2), (1, 3)}),
        ("all", {(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)}),
    ],
)
def test_coupling_shapes_run_both_ways(coupling, pairs):
    target = device_from_description(SMALL | {"coupling": coupling}).target
    assert set(target["cz"]) == pairs | {(b, a) for a, b in pairs}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "novelty": 1}, "version 2.*Upgrade"),
        ({"copling": "all"}, "unknown key 'copling'"),
        ({"qubits": 10**9}, "'qubits' must be a number from 1 to 4096"),
        ({"qubits": 4000, "coupling": "all"}, "20,000 couplers"),
        ({"gates": ["flip"]}, "unknown gate 'flip'"),
        ({"coupling": [[0, 4]]}, "from 0 to 3, not 4"),
        ({"coupling": {"grid": [2, 3]}}, "6 qubits, not 4"),
        ({"directed": "no"}, "true or false"),
        ({"errors": {"cz": "1%"}}, "from 0 to 1"),
        ({"errors": {"cz": {"0-2": 0.1}}}, "'0-2'"),
        ({"errors": {"cx": 0.1}}, "not in 'gates'"),
        ({"angle_bounds": {"rzz": [0, 1]}}, "0 to pi/2"),
    ],
)
def test_bad_description_names_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        device_from_description(SMALL | change)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("d.yaml", "qubits: 2\n\tgates: []", r"d.yaml:2: not valid YAML"),
        ("d.json", '{\n"qubits": 2,,', r"d.json:2: not valid JSON"),
        ("d.yaml", "", "is a mapping"),
        ("d.yaml", "qubits: 2", r"d.yaml: the key 'gates' is missing"),
    ],
)
def test_bad_file_names_its_place(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        load_device(tmp_path / name)


def test_names():
    assert {"fake_washington", "fake_fez", "ion_trap", "square_grid", "fractional_grid"} <= set(
        device_names()
    )
    device = pickle.loads(pickle.dumps(load_device("fake_manila")))
    assert device.target.num_qubits == device.ibm_description[0].n_qubits == 5
    with pytest.raises(InputError, match="Did you mean 'fake_washington'"):
        load_device("FakeWashington")
    with pytest.raises(InputError, match="no device named"):
        device_by_name(str(VERSION_1))


def test_a_backend_is_loaded_again_only_once_it_changes():
    backend = GenericBackendV2(3, seed=1)
    first = load_device(backend)
    assert load_device(backend) is first
    backend.target.update_instruction_properties("cx", (0, 1), InstructionProperties(error=1.0))
    assert load_device(backend).target["cx"][0, 1].error == 1
    assert first.target["cx"][0, 1].error < 1


def test_angle_bounds_tell_devices_apart():
    narrow, wide = (device_from_description(SMALL | {"angle_bounds": {"rzz": [0, top]}}) for top in (1.6, 3))
    assert narrow.fingerprint != wide.fingerprint


def test_a_backends_stage_plugins_are_kept():
    class Fussy(GenericBackendV2):
        def get_translation_stage_plugin(self):
            return "synthesis"

    assert load_device(Fussy(3, seed=1)).translation_method == "synthesis"
