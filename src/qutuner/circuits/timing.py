"""When a compiled circuit's instructions run: its depths, its layers, its duration and its idle time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, ControlFlowOp, Delay, ForLoopOp
from qiskit.transpiler import Target
from qiskit.utils import apply_prefix

from qutuner.circuits.qiskit_internals import STANDARD_CODES, instructions_of
from qutuner.circuits.readout import is_readout

Tally = Counter[tuple[str, tuple[int, ...]]]
_PAIR_FACTOR = 1.2  # An error on one qubit is this much more as an average infidelity of two.


class Timing(NamedTuple):
    """Control flow is as deep and as long as its deepest and longest block, for each turn of a `for` loop."""

    uses: Tally  # How often each instruction acts on each tuple of wires, with every branch counted.
    depth: int
    two_qubit_depth: int
    layers: set[frozenset[frozenset[int]]]  # The couplers of each layer, with every gate as early as can be.
    duration_s: float
    idle_s: dict[int, float]  # Between each qubit's instructions, with every one as late as can be.


class _Slot(NamedTuple):
    """What an instruction takes. Its classical bits are among its wires, as negative numbers."""

    wires: tuple[int, ...]
    depth: int
    two_qubit_depth: int
    duration_s: float
    is_busy: bool = True  # A qubit waits through a barrier or a delay.
    coupler: frozenset[int] | None = None


def turns_in(operation: ControlFlowOp) -> int:
    indices = operation.params[0] if isinstance(operation, ForLoopOp) else None
    return len(indices) if isinstance(indices, Sequence) else 1


def duration_of(target: Target | None, name: str, wires: tuple[int, ...]) -> float:
    """In seconds, and 0 where the device does not say."""
    calibrations = target[name] if target is not None and name in target else {}
    return getattr(calibrations.get(wires), "duration", None) or 0.0


def decay_rates(target: Target | None) -> list[float]:
    """The error that each qubit gains for each second that it waits, as an average gate infidelity."""
    times = [(getattr(each, "t1", None), getattr(each, "t2", None)) for each in _qubit_properties(target)]
    relaxation = [1 / t1 if t1 else 0.0 for t1, _ in times]
    # No qubit keeps its phase for longer than twice its lifetime, whatever a calibration says.
    return [
        (rate + max(2 / t2 if t2 else 0.0, rate)) / 6 for rate, (_, t2) in zip(relaxation, times, strict=True)
    ]


def coherence_limit(rates: Sequence[float], wires: tuple[int, ...], duration_s: float) -> float:
    """The least error that a gate of this length can have. Calibrations of different days may claim less."""
    rate = sum(rates[wire] for wire in wires if wire < len(rates))
    return duration_s * rate * (_PAIR_FACTOR if len(wires) == 2 else 1)


def _qubit_properties(target: Target | None) -> Sequence[object]:
    return (target.qubit_properties if target is not None else None) or ()


def timing_of(circuit: QuantumCircuit, target: Target | None, wires: Sequence[int] | None = None) -> Timing:
    """A barrier lines its wires up and adds no layer. A block of control flow gives the `wires` it is on."""
    wire_of = dict(zip(circuit.qubits, wires or range(circuit.num_qubits), strict=True))
    wire_of |= {clbit: -1 - place for place, clbit in enumerate(circuit.clbits)}
    steps = instructions_of(circuit)
    # Numbering by map and attrgetter runs no Python code for each gate.
    numbers: dict[tuple[str, tuple[object, ...]], int] = defaultdict(count().__next__)
    order = list(map(numbers.__getitem__, map(attrgetter("name", "qubits"), steps)))
    kinds = [(name, tuple(map(wire_of.__getitem__, qubits))) for name, qubits in numbers]
    uses: Tally = Counter({kinds[number]: times for number, times in Counter(order).items()})
    layers: set[frozenset[frozenset[int]]] = set()

    def slot_at(place: int) -> _Slot:
        step, (name, on) = steps[place], kinds[order[place]]
        bits = (*on, *map(wire_of.__getitem__, step.clbits))
        if name == "delay":
            return _Slot(bits, 1, 0, _delay_s(step.operation, target), is_busy=False)
        if step.is_directive():
            return _Slot(bits, 0, 0, 0.0, is_busy=False)
        if name not in CONTROL_FLOW_OP_NAMES:
            return _plain_slot(name, on, target)._replace(wires=bits)
        turns, blocks = turns_in(step.operation), [timing_of(b, target, on) for b in step.operation.blocks]
        for block in blocks:
            uses.update({use: turns * times for use, times in block.uses.items()})
            layers.update(block.layers)
        depth, two_qubit_depth, duration_s = (
            turns * max(map(attrgetter(figure), blocks), default=0)
            for figure in ("depth", "two_qubit_depth", "duration_s")
        )
        return _Slot(bits, max(1, depth), two_qubit_depth, duration_s)

    plain = [_plain_slot(name, on, target) if name in STANDARD_CODES else None for name, on in kinds]
    slots = [plain[number] or slot_at(place) for place, number in enumerate(order)]
    depth, two_qubit_depth = _depths(slots, layers)
    return Timing(uses, depth, two_qubit_depth, layers, *_schedule(slots))


def _plain_slot(name: str, on: tuple[int, ...], target: Target | None) -> _Slot:
    coupler = frozenset(on) if len(on) == 2 and not is_readout(name) else None
    return _Slot(on, 1, int(coupler is not None), duration_of(target, name, on), coupler=coupler)


def _delay_s(delay: Delay, target: Target | None) -> float:
    """A delay whose length is not yet known counts as none."""
    if not isinstance(delay.duration, int | float):
        return 0.0
    if delay.unit == "dt":
        return delay.duration * ((target.dt if target is not None else None) or 0.0)
    return delay.duration if delay.unit == "s" else apply_prefix(delay.duration, delay.unit)


def _depths(slots: Iterable[_Slot], layers: set[frozenset[frozenset[int]]]) -> tuple[int, int]:
    levels: dict[int, int] = defaultdict(int)
    pair_levels: dict[int, int] = defaultdict(int)
    couplers: dict[int, list[frozenset[int]]] = defaultdict(list)
    for wires, depth, two_qubit_depth, _, _, coupler in slots:
        if len(wires) == 1 and not two_qubit_depth:
            levels[wires[0]] += depth
            continue
        level = max(map(levels.__getitem__, wires), default=0) + depth
        pair_level = max(map(pair_levels.__getitem__, wires), default=0) + two_qubit_depth
        for wire in wires:
            levels[wire], pair_levels[wire] = level, pair_level
        if coupler:
            couplers[pair_level].append(coupler)
    layers.update(map(frozenset, couplers.values()))
    return max(levels.values(), default=0), max(pair_levels.values(), default=0)


def _schedule(slots: Sequence[_Slot]) -> tuple[float, dict[int, float]]:
    """The duration, and each qubit's idle time. Times count back from the end."""
    free_from: dict[int, float] = defaultdict(float)
    busy_from: dict[int, float] = {}
    idle_s: dict[int, float] = defaultdict(float)
    for wires, _, _, duration_s, is_busy, _ in reversed(slots):
        if not duration_s and len(wires) < 2:
            continue
        end = free_from[wires[0]] if len(wires) == 1 else max(map(free_from.__getitem__, wires), default=0.0)
        for wire in wires:
            free_from[wire] = end + duration_s
            if is_busy:
                idle_s[wire] += end - busy_from.get(wire, end)
                busy_from[wire] = end + duration_s
    return max(free_from.values(), default=0.0), {wire: s for wire, s in idle_s.items() if wire >= 0}
