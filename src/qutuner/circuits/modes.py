"""A note on how to read a part and its substitute as free fermions. The checker believes none of it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from qutuner.circuits.matrices import Matrix

MODES = (
    "modes"  # The key of the note in a substitute's metadata. It is a `Modes` for the part and for itself.
)


class Modes(NamedTuple):
    """Each wire is a mode, in their order. A unit vector says which state of a wire counts as empty."""

    starts: Matrix  # One vector for each wire.
    # By the position of the two-qubit gate that ends a rotation: the lower wire's vector, and the upper's.
    ends: Mapping[int, Matrix]
