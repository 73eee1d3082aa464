from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

class OutOfBudget(Exception): ...

class Budget:
    """Work left, in complex multiplications. The clock is read only if `seconds` is given."""

    def __init__(self, work: float, seconds: float | None, /) -> None: ...
    @property
    def work(self) -> float: ...
    def spend(self, work: float, /) -> None: ...

class Fused:
    """Gates merged into blocks of up to three wires, with swaps turned into renaming."""

    def __init__(self, rows: NDArray[np.float64], width: int, budget: Budget, /) -> None: ...
    def fold_known(self, known: list[bool], budget: Budget, /) -> Fused:
        """Without the blocks that cannot entangle the wires that are known to start as |0>."""
    def light_cone(self, wires: list[int], /) -> Fused:
        """Without the blocks that cannot influence these wires at the end."""
    def inverse(self) -> Fused: ...
    def follow(self, wire: int, with_x: bool, budget: Budget, /) -> tuple[int, float, bool]:
        """Where a wire's Z (and X) ends or -1 if it spreads, its error, and whether that is final."""
    def entangled_lines(self) -> set[int]:
        """The starting wires of the lines that take part in a block with others."""
    def dense_cost(self, wanted: list[int], /) -> tuple[int, float]:
        """The number of bits and the work that `simulate` would need."""
    def simulate(
        self, wanted: list[int], budget: Budget, /
    ) -> tuple[NDArray[np.complex128], list[int], NDArray[np.complex128]]:
        """From |0...0>: the amplitudes, each wire's bit in them, and the amplitude of 0 of one left out."""
    def evolve(self, state: NDArray[np.complex128], budget: Budget, /) -> NDArray[np.complex128]: ...

class Miter:
    """What is left of undoing one circuit and then doing another, after cancelling blocks."""

    def __init__(self, undone: Fused, done: Fused, near: float, budget: Budget, /) -> None: ...
    @property
    def lost(self) -> float: ...
    def grow(self, size: int, budget: Budget, /) -> None: ...
    def blocks_left(self) -> int: ...
    def remainder(self) -> Fused: ...

class Chains:
    """The matrix-product state that a circuit makes from |0...0>."""

    def __init__(self, circuit: Fused, budget: Budget, /) -> None: ...
    @property
    def lost(self) -> float: ...
    @property
    def widest(self) -> int: ...
    def chance(self, wires: list[int], values: Sequence[int], budget: Budget, /) -> float: ...
    def phase_of_zero(self, budget: Budget, /) -> float: ...
    def sample(self, wires: list[int], seed: int, budget: Budget, /) -> list[int]: ...
    def chances_of_one(self, wires: list[int], /) -> list[float]: ...

def departure_from_identity(
    gates: Sequence[tuple[Sequence[int], int, Sequence[complex]]],
    zero: Sequence[bool],
    budget: Budget,
    /,
) -> tuple[float, float, float]:
    """The product's phase, and a lower and an upper bound on its distance from that phase alone.

    Each gate has its controls, its target, and its matrix row by row.
    """

def compare_rotations(
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    zero: list[bool],
    observables: list[tuple[bool, int, int]],
    phased: bool,
    budget: Budget,
    /,
) -> tuple[bool | None, float, bool, float | None]:
    """Whether the observables agree, the distance lost, whether both are Clifford, and the phase."""

class Listing:
    """Gates and fences in order. What is malformed raises `ValueError`."""

    phase: float
    def __init__(self, width: int, bits: int, starts: Sequence[int], ends: Sequence[int], /) -> None: ...
    @property
    def width(self) -> int: ...
    @property
    def bits(self) -> int: ...
    @property
    def starts(self) -> list[int]: ...
    @property
    def ends(self) -> list[int]: ...
    def __len__(self) -> int: ...
    def add_fence(self, role: int, wires: Sequence[int], bits: Sequence[int], /) -> None: ...
    def add_snapshot(
        self,
        codes: NDArray[np.uint8],
        wires: NDArray[np.int32],
        references: NDArray[np.int32],
        values: NDArray[np.float64],
        symbols: NDArray[np.float64],
        add_other: Callable[[int], None],
        /,
    ) -> None: ...
    def fences(self) -> list[tuple[int, int, list[int], list[int]]]:
        """The position, role, wires and bits of each."""
    def rows(self, begin: int, end: int, /) -> tuple[NDArray[np.float64], float]:
        """The gates between two positions, and the phase by which they lead these rows."""

class Reader:
    """Reads circuits through Qiskit's C API, given the address of each of its functions by name."""

    def __init__(self, address_of: Callable[[str], int], /) -> None: ...
    def read(
        self,
        out: Listing,
        circuit_data: object,
        wires: Sequence[int],
        bits: Sequence[int],
        is_outermost: bool,
        add_other: Callable[[int], None],
        budget: Budget,
        /,
    ) -> None:
        """`add_other` is called with the index of each instruction that has no rule."""

class Terms:
    def __init__(
        self, from_zero: bool, bits_only: bool, phased: bool, allowance: float, ends_at_barrier: bool, /
    ) -> None: ...

# The fault or "", the distance lost, the later circuit's lead in phase, and the flows left to compare:
# the number of each of a pair, and the earlier one's wire for each of the later one's.
_Replayed = tuple[str, float, float, list[tuple[int, int, list[int]]]]

def replay_windows(
    before: Listing,
    after: Listing,
    windows_before: NDArray[np.int32],
    windows: NDArray[np.int32],
    change: int,
    terms: Terms,
    budget: Budget,
    /,
) -> _Replayed: ...
def replay_aligned(before: Listing, after: Listing, terms: Terms, budget: Budget, /) -> _Replayed:
    """For two listings with the same entanglers, or runs of them, on the same wires."""

def replay_rotations(before: Listing, after: Listing, terms: Terms, budget: Budget, /) -> _Replayed: ...
