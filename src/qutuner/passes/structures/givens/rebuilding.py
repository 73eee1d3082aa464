"""Works out what each network does, and offers the shortest route that does the same."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.matrices import Matrix
from qutuner.circuits.modes import MODES, Modes
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.givens.networks import (
    NEAR,
    Network,
    as_rotation,
    frame_of,
    hops_in,
    networks_in,
    on_pair,
)
from qutuner.passes.structures.givens.rotations import (
    Rotation,
    Route,
    route_of_matrix,
    route_of_state,
    turned,
)
from qutuner.passes.structures.givens.writing import written
from qutuner.passes.structures.rounding import distance_allowed
from qutuner.passes.structures.units import Units

_LEAST_HOPS = 3
_GLANCES, _GLANCE_LENGTH = 3, 400


def holds_networks(circuit: QuantumCircuit) -> bool:
    """It looks for neighbouring rotations in a few spans of the circuit, unless their names show them."""
    counts, length = circuit.count_ops(), len(circuit.data)
    if counts.get("xx_plus_yy", 0) + counts.get("iswap", 0) >= _LEAST_HOPS:
        return True
    for start in range(0, length, max(_GLANCE_LENGTH, length // _GLANCES + 1)):
        hops = hops_in(Units(circuit, False, slice(start, start + _GLANCE_LENGTH)))
        if len(hops) >= _LEAST_HOPS:
            return True
    return False


def rebuild_networks(context: PassContext, circuit: QuantumCircuit, rounding: int) -> Iterator[Substitution]:
    units = Units(circuit, context.from_zero)
    networks = [network for network in networks_in(units) if len(network.hops) >= _LEAST_HOPS]
    allowance, hops_left = distance_allowed(rounding), sum(len(network.hops) for network in networks)
    for network in networks:
        if found := _substitute(units, network, max(allowance, 0) * len(network.hops) / hops_left):
            allowance -= found.rounded
            yield found
        hops_left -= len(network.hops)


def _substitute(units: Units, network: Network, allowance: float) -> Substitution | None:
    size, openings = len(network.line), _openings(units, network)
    given = _as_given(units, network)
    matrix = turned(given.rotations, np.eye(size, dtype=complex))
    starts = np.array([network.empties[wire][0] for wire in network.line])
    phase, error = given.phase, given.distance
    if openings is None:
        route = route_of_matrix(matrix, allowance)
        if route.cost >= given.cost:
            # With fewer phases than it had, a deep network is still worth writing again.
            if len(given.rotations) < 2 * size:
                return None
            route = given._replace(phase=0.0, distance=0.0)
    else:
        frames = np.array([openings[wire] for wire in network.line])
        starts, filled = frames[:, :, 0], _filled(frames)
        amplitudes = frames[:, 0].conj()  # Of the empty state and the filled one.
        phase += float(np.angle(amplitudes[np.arange(size), filled.astype(int)]).sum())
        error += float(np.abs(amplitudes).min(axis=1).sum())
        route = route_of_state(matrix, filled, allowance)
        if len(route.rotations) > len(given.rotations):
            return None
    ends = np.array([network.empties[wire][-1] for wire in network.line])
    body, modes = written(route, starts, ends, phase)
    positions, closings = _positions(network, openings is not None)
    body.metadata = {MODES: (Modes(starts, closings), modes)}
    return Substitution(positions, network.line, body, error + route.distance)


def _openings(units: Units, network: Network) -> dict[int, Matrix] | None:
    """Each wire's frame, taken back to where it is |0>. None unless every mode starts empty or filled."""
    frames: dict[int, Matrix] = {}
    for unit, _, _ in network.hops:
        for wire, lead in zip(unit.wires, unit.leads, strict=True):
            if wire not in frames:
                undoing = units.applied(lead, [wire], np.eye(2, dtype=complex)).conj().T
                frames[wire] = undoing @ frame_of(network.empties[wire][0])
                if wire not in unit.zero or np.abs(frames[wire][0]).min() > NEAR:
                    return None
    return frames


def _filled(frames: Matrix) -> NDArray[np.bool_]:
    return np.abs(frames[:, 0, 0]) < np.abs(frames[:, 0, 1])


def _as_given(units: Units, network: Network) -> Route:
    """Its distance is how far the gates are from these rotations."""
    place_of = {wire: place for place, wire in enumerate(network.line)}
    passed = dict.fromkeys(network.line, 0)
    rotations, phase, error = [], 0.0, 0.0
    for unit, matrix, _ in network.hops:
        before, after = [], []
        for wire, lead in zip(unit.wires, unit.leads, strict=True):
            entering, leaving = map(frame_of, network.empties[wire][passed[wire] : passed[wire] + 2])
            before.append(units.applied(lead, [wire], entering) if passed[wire] else entering)
            after.append(leaving)
            passed[wire] += 1
        block = on_pair(*after).conj().T @ matrix @ on_pair(*before)
        one, distance = as_rotation(block)
        first, second = (place_of[wire] for wire in unit.wires)
        rotations.append(Rotation(min(first, second), one if first < second else one[::-1, ::-1]))
        phase, error = phase + float(np.angle(block[0, 0])), error + distance
    return Route(rotations, np.ones(len(network.line), complex), phase, error)


def _positions(network: Network, with_openings: bool) -> tuple[list[int], dict[int, Matrix]]:
    """Also gives the empty states after each hop, by its last place among these positions."""
    place_of = {wire: place for place, wire in enumerate(network.line)}
    passed = dict.fromkeys(network.line, 0)
    positions: list[int] = []
    closings: dict[int, Matrix] = {}
    for unit, _, _ in network.hops:
        for wire, lead in zip(unit.wires, unit.leads, strict=True):
            positions += lead if passed[wire] or with_openings else ()
            passed[wire] += 1
        positions += unit.core
        pair = sorted(unit.wires, key=place_of.__getitem__)
        closings[len(positions) - 1] = np.array([network.empties[wire][passed[wire]] for wire in pair])
    return positions, closings
