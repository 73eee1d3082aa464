"""A circuit between two steps. It stays in the form that the last step left, until another needs it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import ClassVar

from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag
from qiskit.transpiler import TranspilerError

from qutuner.circuits.certificate import Item
from qutuner.circuits.certificate import certificate_of as built_links
from qutuner.circuits.cost import Cost
from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.compilers.qiskit.draft import Draft, Given
from qutuner.compilers.qiskit.free_angles import FreeAngles
from qutuner.ir import _native
from qutuner.ir.hardware import Hardware
from qutuner.ir.reading import Origin, read
from qutuner.ir.snapshots import history_of, snapshots_of
from qutuner.ir.writing import write

Link = Callable[[], Item]
_NATIVE_GATE_BYTES, _GRAPH_GATE_BYTES = 48, 250


@dataclass(frozen=True, eq=False)
class Restructured(Given):
    """The source after structural steps. The qubits that they borrow follow its own."""

    items: tuple[Item, ...] = ()  # The circuit that they were given, and each one's link.


@dataclass(frozen=True, eq=False)
class NativeDraft:
    circuit: _native.Circuit
    origin: Origin
    hardware: Hardware
    from_zero: bool
    is_routed: bool
    angles: FreeAngles
    withheld: str
    is_compact: ClassVar[bool] = True
    size: int = 0  # What it adds to the memory that the state before it holds.
    prelude: tuple[Item, ...] = ()  # The links from the source, where what was read only stood in for it.

    @classmethod
    def of(cls, state: Given | Draft, hardware: Hardware, from_zero: bool, is_routed: bool) -> NativeDraft:
        placed = state.placed(len(state.starts))
        circuit, origin = read(placed, state.rounded, pins_rzz=hardware.has_rzz)
        return cls(circuit, origin, hardware, from_zero, is_routed, state.angles, state.withheld)

    def signature(self) -> int:
        return id(self)  # Equal circuits have different certificates.

    def same_as(self, other: State) -> bool:
        return self is other

    def followed_by(self, circuit: _native.Circuit, is_routed: bool) -> NativeDraft:
        is_annealed_now = circuit.is_annealed and not self.circuit.is_annealed
        if is_routed == self.is_routed and not is_annealed_now and circuit.is_like(self.circuit):
            return self
        records = sum(record.bytes for record in history_of(circuit, self.circuit))
        size = (records + _NATIVE_GATE_BYTES * circuit.size) // _GRAPH_GATE_BYTES
        return replace(self, circuit=circuit, is_routed=is_routed, size=size)

    @cached_property
    def final(self) -> _native.Circuit:
        """As it is written out: after routing, with at least a few sweeps for its one-qubit gates."""
        if not self.is_routed or self.circuit.is_annealed:
            return self.circuit
        return self.hardware.annealed(self.circuit, self.from_zero, _native.Work(0, 0, None), 0)

    @cached_property
    def cost(self) -> Cost | None:
        """None unless it is in the device's gates as it stands, with each free parameter still on one."""
        basis, symbols = self.hardware.basis, self.origin.symbols
        if basis is None or not self.is_routed:
            return None
        if (wanted := self.angles.parameters) and not wanted <= {
            parameter for number in set(self.final.symbols()) for parameter in symbols[number].parameters
        }:
            return None
        counts = self._listing().cost(basis)
        return counts and Cost(*counts)

    def written(self) -> tuple[QuantumCircuit, float]:
        circuit, rounded = write(self._listing(), self.origin, self.hardware if self.is_routed else None)
        if rounded > ROUNDING_BUDGET:
            raise TranspilerError("the recipe would round away more than the tolerance")
        return circuit, rounded

    def draft(self) -> Draft:
        circuit, rounded = self.written()
        starts, ends = tuple(self.circuit.starts), tuple(self.circuit.ends)
        return Draft(
            circuit_to_dag(circuit, copy_operations=False),
            starts,
            ends,
            self.angles,
            rounded,
            self.withheld,
            is_untranslated=self.is_routed,
        )

    def links(self, owned: int) -> Iterator[Link]:
        """From the circuit that was read to the one that is written."""
        placed = self.origin.placed
        yield from built_links(self.prelude) or [
            lambda: Placed(placed.circuit, placed.starts[:owned], placed.ends[:owned])
        ]
        yield from snapshots_of(self.final, self.origin, owned)

    def _listing(self) -> _native.Listing:
        if self.is_routed:
            return self.hardware.listing(self.final, self.from_zero)
        return _native.generic_listing(self.circuit)


class ForeignDraft(ABC):
    """A circuit in the form of a library that is imported only when a recipe needs it."""

    is_compact: ClassVar[bool] = False

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def draft(self) -> Draft: ...

    def placed(self, width: int) -> Placed:
        return self.draft().placed(width)

    def signature(self) -> int:
        # Equal circuits can differ in the order of their vertices, which sways passes, so none are merged.
        return id(self)

    def same_as(self, other: State) -> bool:
        return self is other


State = Given | Draft | NativeDraft | ForeignDraft


def drafted(state: State) -> Draft:
    return state if isinstance(state, Draft) else state.draft()


def certificate_of(source: QuantumCircuit, states: Sequence[State]) -> list[Link]:
    """The source, then all that changed it on the way through these states."""
    owned, wires = source.num_qubits, tuple(range(source.num_qubits))
    links: list[Link] = [lambda: Placed(source, wires, wires)]
    for last in [state for state in states if isinstance(state, Restructured)][-1:]:
        owned, given = last.circuit.num_qubits, last.items[0]
        links += built_links(last.items[isinstance(given, Placed) and given.circuit is source :])
    distinct = [state for state, _ in groupby(states) if not isinstance(state, Given)]
    for state, after in zip(distinct, [*distinct[1:], None], strict=False):
        if not isinstance(state, NativeDraft):
            if not isinstance(after, NativeDraft):  # Else its links begin with this circuit.
                links.append(partial(state.placed, owned))
        elif not (isinstance(after, NativeDraft) and after.origin is state.origin):
            links += list(state.links(owned))[state.origin.placed.circuit is source :]
            if not isinstance(after, Draft):
                links.append(partial(_written, state, owned))
    return links


def _written(state: NativeDraft, owned: int) -> Placed:
    return Placed(state.written()[0], tuple(state.circuit.starts[:owned]), tuple(state.circuit.ends[:owned]))
