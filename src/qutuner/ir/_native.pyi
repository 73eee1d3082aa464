from collections.abc import Callable, Mapping, Sequence
from typing import Any

class Circuit:
    """It never changes. Only one that comes out of a record has its windows among its arrays."""

    qubits: int
    size: int
    starts: list[int]
    ends: list[int]
    record: Record
    change: int
    phase: float
    rounded: float
    is_annealed: bool
    has_toffolis: bool
    def is_like(self, other: Circuit, /) -> bool: ...
    def cost(self) -> int: ...
    def symbols(self) -> list[int]: ...
    def arrays(self) -> tuple[Any, Any, Any, Any, list[tuple[int, list[int]]], Any, Any]: ...

class Record:
    """A circuit, packed. `previous` is the one that it was made from, back to the one that was read."""

    previous: Record | None
    bytes: int
    def unpacked(self) -> Circuit: ...

class Reader:
    symbol_phases: list[float]
    def __init__(
        self,
        clbits: int,
        pins_rzz: bool,
        starts: Sequence[int],
        ends: Sequence[int],
        rounded: float,
        allowance: float,
        /,
    ) -> None: ...
    def shift(self, phase: float, symbol: int, /) -> None: ...
    def add_fence(
        self, is_barrier: bool, qubits: Sequence[int], clbits: Sequence[int], legs: tuple[int, int], /
    ) -> int: ...
    def finished(self) -> Circuit: ...

class Listing:
    phase: float
    rounded: float
    def cost(self, basis: Basis, /) -> tuple[int, int, int, float, bool, int, int, float, float] | None: ...

class Qiskit:
    def __init__(self, table: Mapping[str, int], /) -> None: ...
    def dump(self, data: object, gate_codes: Mapping[str, int], /) -> tuple[bytes, list[int]]: ...
    def outline(self, data: object, gate_codes: Mapping[str, int], /) -> bytes: ...
    def load(self, data: object, body: bytes, append_other: Callable[[], None], /) -> None: ...
    def read(
        self,
        data: object,
        reader: Reader,
        wire_of: Sequence[int],
        is_inner: bool,
        symbols_at: Callable[[int], list[int]],
        read_other: Callable[[int], None],
        keeps_readout: Callable[[int, int], bool],
        /,
    ) -> None: ...
    def write(
        self, data: object, listing: Listing, write_other: Callable[[str, list[int], float, int], None], /
    ) -> None: ...

class Coupling:
    sites: list[int]
    depth_weight: float
    def mind_idling(self, decay_rates: Sequence[float], gate_s: float, pulse_s: float, /) -> None: ...
    def __init__(
        self,
        edges: Sequence[tuple[int, int, float, float]],
        pulse: Sequence[float],
        readout: Sequence[float],
        /,
    ) -> None: ...

class Basis:
    def set_times(
        self,
        durations: Sequence[Sequence[float]],
        by_pair: Mapping[tuple[int, int], float],
        decay_rates: Sequence[float],
        /,
    ) -> None: ...
    def __init__(
        self,
        entangler: str,
        phase_price: float,
        losses: Sequence[Sequence[float]],
        by_pair: Mapping[tuple[int, int], float],
        /,
    ) -> None: ...

class Work:
    stop: int
    rewrites: int
    def __init__(self, effort: float, stop: int, seconds: float | None, /) -> None: ...

class Latitude:
    def __init__(self, coupling: Coupling, is_routed: bool, movable_qubits: int, has_cx: bool, /) -> None: ...

class Skeleton:
    """The CX gates of a circuit, and the one-qubit gates between them."""

    def __init__(self, circuit: Circuit, /) -> None: ...
    def occurrences(self, pattern: Skeleton, /) -> list[tuple[list[int], list[int], float]]:
        """The gates from each wire's first CX to its last, the wires, and the distance from the pattern."""

def written_out_controls(circuit: Circuit, widest: int, /) -> list[tuple[list[int], list[int], list[float]]]:
    """Gates that negate the state in which all their wires are 1, those wires, and a phase left on each."""

class TrotterStep:
    """The rotations that a fence stands for. Each angle is times `factor`, and times the symbol if any."""

    def __init__(
        self,
        fence: int,
        terms: Sequence[tuple[str, Sequence[int], float]],
        factor: float,
        symbol: int,
        is_free: bool,
        /,
    ) -> None: ...

class Ordered:
    circuit: Circuit
    orders: list[list[int]]

def generic_listing(circuit: Circuit, /) -> Listing: ...
def in_cx_and_u(circuit: Circuit, /) -> Listing: ...
def translated(circuit: Circuit, basis: Basis, from_zero: bool, /) -> Listing: ...
def phase_of_identity(circuit: Circuit, /) -> float | None: ...
def lowered(circuit: Circuit, /) -> Circuit: ...
def folded(circuit: Circuit, /) -> Circuit: ...
def without_swaps(circuit: Circuit, /) -> Circuit: ...
def rescheduled(circuit: Circuit, /) -> Circuit: ...
def with_toffolis_recovered(circuit: Circuit, /) -> Circuit: ...
def with_toffolis_merged(circuit: Circuit, /) -> Circuit: ...
def with_toffolis_paired(circuit: Circuit, /) -> Circuit: ...
def with_free_pairs_gathered(circuit: Circuit, pins: bool, /) -> Circuit: ...
def with_pairs_mirrored(circuit: Circuit, /) -> Circuit: ...
def with_pairs_merged(circuit: Circuit, /) -> Circuit: ...
def with_windows_resynthesised(
    circuit: Circuit, qubits: int, work: Work, seed: int, keeps_depth: bool, /
) -> Circuit: ...
def with_windows_rerouted(circuit: Circuit, work: Work, seed: int, keeps_depth: bool, /) -> Circuit: ...
def with_links_annealed(circuit: Circuit, latitude: Latitude, work: Work, seed: int, /) -> Circuit: ...
def with_windows_instantiated(
    circuit: Circuit, latitude: Latitude, qubits: int, may_round: bool, work: Work, seed: int, /
) -> Circuit: ...
def refitted_distance(lowered: Circuit, seed: int, /) -> float:
    """How near one fit of the circuit's own CZ gates comes to it from random angles, for benchmarks."""

def approximated(circuit: Circuit, distance: float, /) -> Circuit: ...
def with_qubits_restored(circuit: Circuit, /) -> Circuit: ...
def with_known_states_used(circuit: Circuit, /) -> Circuit: ...
def without_unobserved(circuit: Circuit, bits_only: bool, ends_at_barrier: bool, /) -> Circuit: ...
def with_gauge_annealed(
    circuit: Circuit, basis: Basis, from_zero: bool, work: Work, seed: int, /
) -> Circuit: ...
def route_by_swaps(
    circuit: Circuit, coupling: Coupling, starts: Sequence[int], work: Work, seed: int, /
) -> Circuit: ...
def route_periodically(
    circuit: Circuit, coupling: Coupling, starts: Sequence[int], work: Work, seed: int, /
) -> Circuit: ...
def route_by_synthesis(
    circuit: Circuit, coupling: Coupling, starts: Sequence[int], from_zero: bool, work: Work, seed: int, /
) -> Circuit: ...
def order_by_swaps(
    circuit: Circuit,
    steps: Sequence[TrotterStep],
    coupling: Coupling,
    starts: Sequence[int],
    work: Work,
    seed: int,
    /,
) -> Ordered: ...
def order_by_synthesis(
    circuit: Circuit,
    steps: Sequence[TrotterStep],
    coupling: Coupling,
    starts: Sequence[int],
    from_zero: bool,
    work: Work,
    seed: int,
    /,
) -> Ordered: ...
def route_in_place(circuit: Circuit, coupling: Coupling, /) -> Circuit: ...
