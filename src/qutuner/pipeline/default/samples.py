"""The unit of the default bundles' training: one circuit, on one device, with one call's options."""

from __future__ import annotations

import base64
import hashlib
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import count, islice
from random import Random
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.read import parse_circuit, read_circuit
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.devices import Device, device_by_name, device_from_description, has_errors, load_device
from qutuner.pipeline import layout
from qutuner.pipeline.cases import description_of, families_named
from qutuner.pipeline.default.machines import MACHINES
from qutuner.pipeline.default.subjects import ANY_ORDER, FLAT, STRUCTURED, SUBJECTS, circuit_of
from qutuner.pipeline.tables import Row, read_table
from qutuner.problem import Problem
from qutuner.search.options import problem_of

OWN = "own"
_OBJECTIVES = {"gates": 0.64, "fidelity": 0.18, "depth": 0.18}
_COMPILERS = {"qiskit": 0.88, "pytket": 0.12}
_NARROWEST = 3
_WIDE_SHARE = 0.08  # Of the circuits, which are wider than their family's usual.


@dataclass(frozen=True)
class Sample:
    """It carries all that a worker needs, so a cluster needs no shared files."""

    family: str
    width: int
    form: str
    seed: str
    device: str
    compiler: str
    objective: str
    from_zero: bool = False
    measured_bits_only: bool = False
    tolerance: float = TOLERANCE
    is_pinned: bool = False
    own: dict[str, Any] = field(default_factory=dict, compare=False)  # The user's circuit and device.

    @property
    def name(self) -> str:
        return self.own.get("name") or f"{self.family}_{self.width} ({self.seed})"

    def to_row(self) -> Row:
        return {name: value for name, value in asdict(self).items() if name != OWN}

    def key(self, revision: int) -> str:
        return hashlib.sha256(repr((self.to_row(), revision)).encode()).hexdigest()[:20]

    def circuit(self) -> QuantumCircuit:
        if self.own:
            return parse_circuit(base64.b64decode(self.own["qpy"]), self.name).circuit
        return circuit_of(self.family, self.width, self.form, self.seed)

    def problem(self) -> Problem:
        """Raises `InputError` if the device cannot run the circuit."""
        source, device = read_circuit(self.circuit()), self._device()
        layout = range(source.circuit.num_qubits) if self.is_pinned and not device.is_logical else None
        seed = Random(self.seed).randrange(2**31)
        options = self.objective, seed, self.from_zero, layout, self.measured_bits_only
        return problem_of(source, device, *options, tolerance=self.tolerance)

    def _device(self) -> Device:
        if not self.own:
            return MACHINES[self.device].load()
        description = self.own["device"]
        return device_from_description(description) if description else device_by_name(self.device)


def samples_of(params: dict[str, Any], kept: Iterable[Row] = ()) -> list[Sample]:
    """The user's, the first of the series, and those of the `kept` shards. None replaces one left out."""
    config = params["samples"]
    left_out = families_named(set(SUBJECTS), config["leave_out"])
    series = (drawn(number, params["seed"]) for number in count())
    narrow = (sample for sample in series if sample.width <= max(config["max_qubits"], _NARROWEST))
    earlier = (Sample(**row["sample"]) for row in kept if row["sample"]["family"] in SUBJECTS)
    generated = dict.fromkeys((*islice(narrow, config["generated"]), *earlier))
    return [*_own(params), *(sample for sample in generated if sample.family not in left_out)]


def drawn(number: int, seed: int) -> Sample:
    """Sample `number` of an endless series."""
    random = Random(f"{seed}/drawing/{number}")
    family = _choice({family: subject.weight for family, subject in SUBJECTS.items()}, random)
    subject = SUBJECTS[family]
    least, most = (subject.usual[1], subject.greatest) if random.random() < _WIDE_SHARE else subject.usual
    width = int(math.exp(random.uniform(math.log(least), math.log(most + 1))))
    device = _choice({name: each.weight for name, each in MACHINES.items() if each.qubits >= width}, random)
    objective = _choice(_OBJECTIVES, random)
    return Sample(
        family,
        width,
        _choice({STRUCTURED: 0.6, FLAT: 0.4, ANY_ORDER: 0.45 * subject.is_evolution}, random),
        f"{seed}/circuit/{number}",  # Another stream, or a circuit's first draws would follow its family's.
        device,
        _choice(_COMPILERS, random),
        objective if MACHINES[device].has_errors or objective != "fidelity" else "gates",
        from_zero=random.random() < 0.25,
        measured_bits_only=random.random() < 0.2,
        tolerance=random.choice([1e-3, 1e-2, 5e-2]) if random.random() < 0.07 else TOLERANCE,
        is_pinned=random.random() < 0.05,
    )


def _own(params: dict[str, Any]) -> list[Sample]:
    """Each circuit once for every compiler, under the objectives of that compiler's bundles in turn."""
    rows = [row for row in read_table(layout.CORPUS) if row["source"] == OWN]
    if not rows:
        return []
    device, samples = params["device"], []
    settings = [name.split("-")[:2] for name in params["default_bundles"]]
    is_rated, description = has_errors(load_device(device)), description_of(device)
    for compiler in dict(settings):
        objectives = [
            name for each, name in settings if each == compiler and (is_rated or name != "fidelity")
        ]
        for row in rows:
            random = Random(row["id"])
            own = {"name": row["name"], "qpy": row["qpy"], "device": description}
            setting = device, compiler, random.choice(objectives), random.random() < 0.25
            samples.append(Sample(OWN, row["qubits"], STRUCTURED, row["id"], *setting, own=own))
    return samples


def _choice(weights: dict[str, float], random: Random) -> str:
    return random.choices(list(weights), list(weights.values()))[0]
