"""The three parts of a recipe, as the plain hashable data that search, models and compilers exchange."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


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
