"""What every method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.placed import Placed
from qutuner.problem import Problem

SEED = 42
CAP_S = 120.0  # For one method on one circuit.
INAPPLICABLE = "inapplicable"

Row = dict[str, Any]


class Unready(Exception):
    """A fault of the set-up, which must not be recorded as a method's failure."""


class Inapplicable(Exception):
    """The method is not meant for this kind of circuit, which is no failure of it."""


@dataclass(frozen=True)
class Setting:
    """What a score is measured against: `compiler`'s best preset on `backend`."""

    backend: str | None = "fake_washington"
    compiler: str = "qiskit"
    objective: str = "gates"
    from_zero: bool = False

    @classmethod
    def of(cls, row: Row) -> Setting:
        return cls(**{each.name: row[each.name] for each in fields(cls)})


@dataclass(frozen=True)
class Means:
    """What some methods need besides the circuit."""

    training: Path  # A run of the pipeline's full profile. Models trained here are kept inside it.
    llm_url: str | None = None
    llm_model: str | None = None
    llm_characters: int | None = None  # Of a circuit, in the prompt.


@dataclass(frozen=True)
class Attempt:
    """`notes` go into the row. A method gives its own `seconds` there to leave out its start-up."""

    placed: Placed
    notes: Row = field(default_factory=dict)
    network: QuantumCircuit | None = None  # Before routing, if it may have reordered a Hamiltonian's terms.


Method = Callable[[Problem, str, Means], Attempt]  # The string names the compiler.
