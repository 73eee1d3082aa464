"""The `convert` stage: gather circuits as OpenQASM 2, and report each one that is left out."""

from __future__ import annotations

import base64
import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.kinds import measures
from qutuner.circuits.read import parse_circuit, read_circuit
from qutuner.circuits.write import dump_circuit
from qutuner.devices import Device, load_device, require_room
from qutuner.errors import InputError
from qutuner.pipeline import layout, qcircuitbench, sources
from qutuner.pipeline.families import generate
from qutuner.pipeline.fingerprints import fingerprint_of
from qutuner.pipeline.tables import Row, read_table, write_json, write_table


@dataclass(frozen=True)
class _Offer:
    source: str
    family: str
    name: str
    read: Callable[[], QuantumCircuit]


class _Dropped(Exception):
    """Its arguments are a cause, for counting, and the details."""


def run(params: dict[str, Any]) -> None:
    config = params["corpus"]
    evaluation = _evaluation_circuits(config)
    barred = {digest: row["name"] for row in evaluation for digest in row["likeness"]}
    device = load_device(params["device"])
    kept: dict[str, Row] = {}
    dropped = []
    with tempfile.TemporaryDirectory() as scratch:
        for offer in _offers(config, Path(scratch)):
            try:
                row = _converted(offer, config, device, barred)
                if (first := kept.setdefault(row["id"], row)) is not row:
                    raise _Dropped("duplicate", f"of {first['name']}")
            except _Dropped as drop:
                cause, detail = drop.args
                dropped.append({"source": offer.source, "name": offer.name, "cause": cause, "detail": detail})
    summary = {
        "kept": Counter(row["source"] for row in kept.values()),
        "dropped": Counter(row["cause"] for row in dropped),
        "evaluation_circuits": len(evaluation),
    }
    write_table(layout.CORPUS, kept.values())
    write_table(layout.EVALUATION, evaluation)
    write_json(layout.DROPPED, dropped)
    write_json(layout.CORPUS_METRICS, summary)
    print(f"{json.dumps(summary)}\nEach dropped circuit is listed in {layout.DROPPED}.")


def _evaluation_circuits(config: dict[str, Any]) -> list[Row]:
    """Fingerprints of the circuits to keep out. An unreadable one stops the stage: it would go unchecked."""
    rows = read_table(Path(config["barred"])) if config["barred"] and Path(config["barred"]).exists() else []
    if config["digests"]["evaluation"]:
        folder = sources.path_of("evaluation")
        for path in sources.circuits_in(folder):
            likeness = sorted(fingerprint_of(read_circuit(path).circuit).likeness)
            if (row := {"name": path.relative_to(folder).as_posix(), "likeness": likeness}) not in rows:
                rows.append(row)
    return rows


def _offers(config: dict[str, Any], scratch: Path) -> Iterator[_Offer]:
    if config["digests"]["own"]:
        folder = sources.path_of("own")
        for path in sources.circuits_in(folder):
            yield _Offer("own", "own", path.relative_to(folder).as_posix(), partial(_read_own, path))
    for number in range(config["generated"]):
        family, circuit = generate(number, seed=config["seed"], max_qubits=config["max_qubits"])
        yield _Offer("generated", family, f"{family}_{number}", circuit.copy)
    if config["qcircuitbench"] != 0:
        root = qcircuitbench.unpack(_qcircuitbench(config), scratch)
        for path in qcircuitbench.circuit_files(root)[: config["qcircuitbench"]]:
            name = path.relative_to(root).as_posix()
            read = partial(_read_with_oracle, path, root, config["max_kilobytes"])
            yield _Offer("qcircuitbench", qcircuitbench.family_of(path, root), name, read)


def _qcircuitbench(config: dict[str, Any]) -> Path:
    if config["digests"]["qcircuitbench"]:
        return sources.path_of("qcircuitbench")
    url = config["qcircuitbench_url"]
    return qcircuitbench.download(url, layout.DOWNLOADS / hashlib.sha256(url.encode()).hexdigest()[:16])


def _read_own(path: Path) -> QuantumCircuit:
    return read_circuit(path).circuit


def _read_with_oracle(path: Path, root: Path, max_kilobytes: int) -> QuantumCircuit:
    text = qcircuitbench.text_of(path, root)
    if (kilobytes := len(text) / 1000) > max_kilobytes:
        raise _Dropped("too long", f"{kilobytes:.0f} kB, and corpus.max_kilobytes is {max_kilobytes}")
    return parse_circuit(text, path.name).circuit


def _converted(offer: _Offer, config: dict[str, Any], device: Device, barred: dict[str, str]) -> Row:
    try:
        original = offer.read()
        if original.num_qubits > config["max_qubits"]:
            raise _Dropped("too wide", f"{original.num_qubits} qubits")
        text = _text_of(original)
        circuit = parse_circuit(text, offer.name).circuit
        # OpenQASM loses the structures that the default models look for.
        qpy = dump_circuit(original, "qpy") if offer.source == "own" else b""
        kept_whole = {"qpy": base64.b64encode(qpy).decode()} if qpy else {}
    except InputError as error:
        raise _Dropped("unreadable", str(error)) from error
    try:
        require_room(circuit, device)
    except InputError as error:
        raise _Dropped("does not fit the device", str(error)) from error
    if not circuit.count_ops().keys() - {"measure", "barrier"}:
        raise _Dropped("empty", "it applies no gate")
    fingerprint = fingerprint_of(circuit)
    for digest in sorted(fingerprint.likeness & barred.keys()):
        raise _Dropped("evaluation circuit", f"like {barred[digest]}")
    return {
        "id": fingerprint.identity,
        "source": offer.source,
        "family": offer.family,
        "name": offer.name,
        "qubits": circuit.num_qubits,
        "two_qubit": fingerprint.two_qubit,
        "measured": measures(circuit),
        "qasm": text,
        **kept_whole,
    }


def _text_of(circuit: QuantumCircuit) -> str:
    """OpenQASM 2, which is far quicker to read, unless it cannot hold the circuit."""
    try:
        return dump_circuit(circuit, "qasm2").decode()
    except InputError:
        return dump_circuit(circuit, "qasm3").decode()
