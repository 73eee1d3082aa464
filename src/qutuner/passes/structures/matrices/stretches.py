"""Finds stretches of plain gates on a few qubits that are longer than any matrix on them need be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from math import pi, remainder

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.matrices.isometries import BLOCK_SIZES, usual_entanglers
from qutuner.passes.structures.matrices.rebuilding import Part, rebuilt
from qutuner.passes.structures.units import Unit, Units

_WIDTHS = range(3, 7)
_STATE_WIDTHS = range(7, 13)
_LONGEST_STATE = 10_000  # In units.
_GLANCE = slice(800)
_LEAST_SAVING = 0.1
_LEAST_SAVING_FROM_ZERO = 12  # In gates. Every circuit opens with a few small states, which barely pay.
# With fewer angles than this for each CZ of a fit, the steps that keep the rotations do better.
_LEAST_ANGLES = 2
_ENTANGLERS = {"cx": 1, "cz": 1, "cy": 1, "ch": 1, "ecr": 1, "swap": 0, "unitary": 3, "ccx": 6, "cswap": 7}


@dataclass(eq=False)
class _Stretch:
    wires: set[int] = field(default_factory=set)
    zero: set[int] = field(default_factory=set)
    units: list[Unit] = field(default_factory=list)
    entanglers: int = 0

    def add(self, wires: Iterable[int], zero: Iterable[int], units: list[Unit], entanglers: int) -> None:
        self.wires.update(wires)
        self.zero.update(zero)
        self.units += units
        self.entanglers += entanglers

    @property
    def saving(self) -> int:
        inputs = len(self.wires - self.zero)
        return self.entanglers - usual_entanglers(inputs, len(self.wires), BLOCK_SIZES[0], False)

    @property
    def positions(self) -> list[int]:
        return sorted(place for unit in self.units for run in (*unit.leads, unit.core) for place in run)


def holds_stretches(circuit: QuantumCircuit) -> bool:
    """It looks at the circuit's opening alone, and does not know the input."""
    return bool(_best_stretches(Units(circuit, True, _GLANCE), _WIDTHS[: max(circuit.num_qubits - 2, 0)]))


def fit_stretches(
    context: PassContext, circuit: QuantumCircuit, work: int, rounding: int
) -> Iterator[Substitution]:
    units, parts = Units(circuit, context.from_zero), []
    widths = [*_WIDTHS, *(_STATE_WIDTHS if any(unit.zero for unit in units) else ())]
    for stretch in _best_stretches(units, widths[: max(circuit.num_qubits - 2, 0)]):
        wires = _line_for(stretch)
        inputs = np.eye(2 ** len(wires), 2 ** len(stretch.wires - stretch.zero), dtype=complex)
        columns = units.applied(positions := stretch.positions, wires, inputs)
        parts.append(Part(positions, wires, columns, stretch.entanglers))
    return rebuilt(parts, context, work, rounding)


def _best_stretches(units: Units, widths: Sequence[int]) -> list[_Stretch]:
    """Those of the one limit on their width that saves most."""
    weighed = [(unit, _entanglers_in(units, unit)) for unit in units]
    options = []
    for width in widths:
        found = _stretches(weighed if width in _WIDTHS else weighed[:_LONGEST_STATE], width)
        options.append([stretch for stretch in found if _pays(units, stretch)])
    return max(options, key=lambda found: sum(stretch.saving for stretch in found), default=[])


def _stretches(weighed: Sequence[tuple[Unit, int]], most_wires: int) -> Iterator[_Stretch]:
    """A stretch ends as a whole once any of its wires goes on without it, so nothing lies inside it."""
    open_on: dict[int, _Stretch] = {}
    for unit, entanglers in weighed:
        met = list(dict.fromkeys([open_on[wire] for wire in unit.wires if wire in open_on]))
        if not unit.is_fixed or len(set(unit.wires).union(*[each.wires for each in met])) > most_wires:
            for stretch in met:
                for wire in stretch.wires:
                    del open_on[wire]
            yield from met
            met = []
        if unit.is_fixed:
            grown = max(met, key=lambda each: len(each.units)) if met else _Stretch()
            for other in met:
                if other is not grown:
                    grown.add(other.wires, other.zero, other.units, other.entanglers)
            grown.add(unit.wires, unit.zero, [unit], entanglers)
            open_on.update(dict.fromkeys(grown.wires, grown))
    yield from dict.fromkeys(open_on.values())


def _pays(units: Units, stretch: _Stretch) -> bool:
    width = len(stretch.wires)
    if stretch.entanglers <= _LEAST_SAVING_FROM_ZERO or width < _WIDTHS[0]:
        return False
    if 2 * width - len(stretch.zero) > 2 * _WIDTHS[-1]:
        return False
    if stretch.saving < max(_LEAST_SAVING * stretch.entanglers, _LEAST_SAVING_FROM_ZERO * bool(stretch.zero)):
        return False
    angles = sum(_angles_in(units, position) for position in stretch.positions)
    return angles >= _LEAST_ANGLES * (stretch.entanglers - stretch.saving)


def _line_for(stretch: _Stretch) -> Sequence[int]:
    """Inputs come first. Pairs that were busy stay side by side, as the gates around may want them so too."""
    wires = sorted(stretch.wires, key=lambda wire: (wire in stretch.zero, wire))
    if stretch.zero:
        return wires
    uses = Counter(frozenset(unit.wires) for unit in stretch.units)
    return max(permutations(wires), key=lambda line: sum(uses[frozenset(pair)] for pair in pairwise(line)))


def _entanglers_in(units: Units, unit: Unit) -> int:
    steps = (units.steps[position] for position in unit.core)
    total = sum(_ENTANGLERS.get(step.name, 2) for step in steps if len(step.qubits) > 1)
    return min(total, 3) if len(unit.wires) == 2 else total


def _angles_in(units: Units, position: int) -> int:
    """Those that are no multiple of a T gate's."""
    step = units.steps[position]
    if not step.is_standard_gate():
        return 3 * len(step.qubits) ** 2
    return sum(abs(remainder(float(angle), pi / 4)) > 1e-9 for angle in step.params)
