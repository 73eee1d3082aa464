"""The three parts of a recipe, as the plain hashable data that search, models and compilers exchange."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from qutuner.errors import InputError

EFFORT = "effort"  # The work that an anytime step plans for, in nominal milliseconds.
STOP = "stop"  # The checkpoint at which a deadline cut it short, or 0.
WORK = "work"  # In nominal milliseconds, for a step that cannot stop early.
OPENING = "opening"  # Among the times of steps, the lowering of the source.

_PAIR = r"\s*(\w+)\s*=\s*(-?[0-9]{1,20})\s*"
_STEP = re.compile(rf"[^(]*(\({_PAIR}(,{_PAIR})*\))?")


def step(name: str, **parameters: int) -> str:
    """A step as text, such as `Beam(effort=400)`. `name` may have parameters, which these replace."""
    values = ", ".join(f"{key}={value}" for key, value in sorted((parameters_of(name) | parameters).items()))
    return f"{name_of(name)}({values})" if values else name


def name_of(step: str) -> str:
    return step.partition("(")[0]


def parameters_of(step: str) -> dict[str, int]:
    return dict(_pairs(step))


@lru_cache(maxsize=4096)
def without_effort(text: str) -> str:
    kept = {key: value for key, value in _pairs(text) if key not in (EFFORT, STOP, WORK)}
    return step(name_of(text), **kept)


@lru_cache(maxsize=4096)
def _pairs(step: str) -> tuple[tuple[str, int], ...]:
    if not _STEP.fullmatch(step):
        raise InputError(f"{step!r} is not a step. Write it like Windows(effort=400, qubits=5).")
    return tuple((key, int(value)) for key, value in re.findall(_PAIR, step.partition("(")[2]))


def step_object(text: str) -> dict[str, Any]:
    """A step as a recipe's JSON has it."""
    parameters = parameters_of(text)
    return {"name": name_of(text), **({"parameters": parameters} if parameters else {})}


def step_text(fields: Mapping[str, Any]) -> str:
    return step(fields["name"], **fields.get("parameters", {}))


@dataclass(frozen=True)
class Steps:
    """Catalogue passes before routing, a layout and routing method with its seed, and passes after."""

    before: tuple[str, ...]
    router: str
    seed: int
    after: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.before, self.router, *self.after)

    def __str__(self) -> str:
        return " > ".join((*self.before, f"{self.router} (seed {self.seed})", *self.after))

    def map(self, change: Callable[[str], str]) -> Steps:
        before, after = (tuple(map(change, part)) for part in (self.before, self.after))
        return Steps(before, change(self.router), self.seed, after)

    def to_dict(self, form: Callable[[str], Any] = str) -> dict[str, Any]:
        """With each step as text, or in the form given."""
        return {
            "before": list(map(form, self.before)),
            "router": form(self.router),
            "seed": self.seed,
            "after": list(map(form, self.after)),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], text: Callable[[Any], str] = str) -> Steps:
        before, after = (tuple(map(text, data[part])) for part in ("before", "after"))
        return cls(before, text(data["router"]), data["seed"], after)


Prefix = tuple[object, ...]


def prefixes(steps: Steps) -> list[Prefix]:
    """A key for the circuit after each of `steps.names`."""
    chain = (*steps.before, (steps.router, steps.seed), *steps.after)
    return [chain[: length + 1] for length in range(len(chain))]
