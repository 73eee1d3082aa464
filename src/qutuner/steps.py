"""The three parts of a recipe, as the plain hashable data that search, models and compilers exchange."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

EFFORT = "effort"  # The work that an anytime step plans for, in nominal milliseconds.
STOP = "stop"  # The checkpoint at which a deadline cut it short, or 0.


def step(name: str, **parameters: int) -> str:
    """A step as text, such as `Beam(effort=400)`. `name` may have parameters, which these replace."""
    values = ", ".join(f"{key}={value}" for key, value in sorted((parameters_of(name) | parameters).items()))
    return f"{name_of(name)}({values})" if values else name


def name_of(step: str) -> str:
    return step.partition("(")[0]


def parameters_of(step: str) -> dict[str, int]:
    return dict(_pairs(step))


@lru_cache(maxsize=4096)
def _pairs(step: str) -> tuple[tuple[str, int], ...]:
    pairs = (pair.split("=") for pair in step.partition("(")[2].removesuffix(")").split(", ") if pair)
    return tuple((key, int(value)) for key, value in pairs)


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

    def to_dict(self) -> dict[str, Any]:
        return {
            "before": list(self.before),
            "router": self.router,
            "seed": self.seed,
            "after": list(self.after),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Steps:
        return cls(tuple(data["before"]), data["router"], data["seed"], tuple(data["after"]))
