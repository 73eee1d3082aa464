"""The unit of the pipeline's work: one circuit under one input state, for one bundle."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qutuner.errors import InputError
from qutuner.pipeline import layout
from qutuner.pipeline.tables import Row, read_table

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from qutuner.search.offline import Session

# A whole program is tuned from |0...0> unless the caller says otherwise, and a building block seldom is.
_FROM_ZERO_SHARE = {True: 0.5, False: 0.125}
_BASELINE_EXTRA_S = 15  # Beyond the cap on one evaluation: level 3's layout search is slow on wide circuits.


@dataclass(frozen=True)
class Case:
    """It carries all that a worker needs, so a cluster needs no shared files."""

    row: Row
    from_zero: bool
    bundle: str
    device: str
    device_description: dict[str, Any] | None
    seed: int
    revision: int

    @property
    def objective(self) -> str:
        return self.bundle.split("-")[1]

    def key(self, *purpose: str) -> str:
        """The name of a shard. It leaves out the objective, so that objectives can share work."""
        compiler, _, preset = self.bundle.split("-")
        parts = (self.row["id"], self.from_zero, compiler, preset, self.device, self.seed, self.revision)
        return hashlib.sha256(repr((*parts, *purpose)).encode()).hexdigest()[:20]

    def label_key(self, objective: str) -> str:
        return self.key("label", objective, "0")  # Stored shards have this in their keys.

    # Qiskit and torch are imported only where there is work, so a stage that finds its shards ends at once.
    def circuit(self) -> QuantumCircuit:
        from qutuner.circuits.read import parse_circuit

        return parse_circuit(self.row["qasm"], self.row["name"]).circuit

    def stored(self, step: str) -> str:
        """A step as a shard holds it: with every parameter, and without this circuit's `stop`."""
        from qutuner.compilers import get_compiler
        from qutuner.compilers.parameters import reusable

        return reusable(get_compiler(self.bundle.split("-")[0]).catalogue, step)

    def session(self, objective: str, cap_s: float) -> Session:
        from qutuner.devices import device_by_name, device_from_description
        from qutuner.problem import Problem
        from qutuner.search.offline import Session

        description = self.device_description
        device = device_from_description(description) if description else device_by_name(self.device)
        compiler, _, preset = self.bundle.split("-")
        problem = Problem(self.circuit(), device, self.from_zero, self.seed, objective)
        return Session(problem, compiler, preset, baseline_cap_s=cap_s + _BASELINE_EXTRA_S)


def cases_of(params: dict[str, Any], bundle: str, counts: dict[str, int | None] | None = None) -> list[Case]:
    """The first `counts[source]` circuits of each source, so a higher count only adds to them."""
    config = params["bundles"][bundle]["cases"]
    device = params["device"]
    setting = bundle, device, description_of(device), params["seed"], config["revision"]
    taken: Counter[str] = Counter()
    cases = []
    corpus = read_table(layout.CORPUS)
    left_out = families_named({row["family"] for row in corpus}, config["leave_out"])
    for row in corpus:
        suits = row["two_qubit"] <= config["max_two_qubit"]
        if suits and (counts is None or taken[row["source"]] != counts[row["source"]]):
            taken[row["source"]] += 1
            if row["family"] in left_out:  # Nothing takes its place, so leaving out needs no new labels.
                continue
            drawn = int(row["id"][:4], 16) / 16**4 < _FROM_ZERO_SHARE[row["measured"]]
            cases += [
                Case(row, flag, *setting) for flag in ((False, True) if config["both_states"] else (drawn,))
            ]
    return cases


def report_failures(cases: list[Case], shards: list[Row]) -> None:
    for case, shard in zip(cases, shards, strict=True):
        if "failure" in shard:
            print(f"Left out {case.row['name']}: {shard['failure']}")


def families_named(families: set[str], words: list[str]) -> set[str]:
    """By any part of the name, since QCircuitBench's families are paths."""
    for word in words:
        if not any(word in family for family in families):
            raise InputError(f"leave_out: no family has {word!r} in its name.")
    return {family for family in families if any(word in family for word in words)}


def description_of(device: str) -> dict[str, Any] | None:
    if not Path(device).is_file():
        return None
    from qutuner.devices.description import read_description

    return read_description(Path(device))
