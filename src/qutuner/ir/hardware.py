"""What the kernels need to know of a target: its working couplers and its own gates."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import combinations
from statistics import median

import numpy as np
from qiskit.transpiler import Target, TranspilerError

from qutuner.circuits.cost import WORST_ERROR
from qutuner.circuits.qiskit_internals import STANDARD_CODES
from qutuner.circuits.timing import coherence_limit, decay_rates, duration_of
from qutuner.devices import Device
from qutuner.ir import _native

ENTANGLERS = ("cz", "ecr", "cx")
# Past this multiple of a good coupler's error, a router goes round a coupler if it can at all.
MAX_PRICE = 12.0
# The kernels keep a table of every pair of qubits.
MAX_WIDTH, MAX_WIDTH_ALL_COUPLED = 2048, 400
_WIDEST_SIMULATOR = 128
_ON_ONE_QUBIT = ("rz", "sx", "x", "measure", "reset")
_ROOMY = 8  # Device qubits for each of the circuit's.
_FIDELITY_CAUTION = 8  # Times the caution that a router has for the other objectives.
_WAITS = 3  # For each gate on a qubit, about how many gates' time it spends waiting.
# Of log depth against log gates. For fidelity that is about what waiting loses against what gates do.
_DEPTH_WEIGHTS = {"depth": 4.0, "fidelity": 0.4}
_MISSING_LOSS = 7.0  # Of an operation on a qubit that lacks it.


def hardware_of(device: Device, objective: str, needed: int) -> Hardware:
    """A simulator couples thousands of qubits, or states no number. Only `needed` of them serve then."""
    width = device.target.num_qubits
    is_unbounded = width is None or (width > _WIDEST_SIMULATOR and _couples_all(device))
    return _cached(device, objective, needed if is_unbounded else width)


@lru_cache(maxsize=8)
def _couples_all(device: Device) -> bool:
    return all(qubits is None or len(qubits) == 1 for qubits in device.target.qargs or ())


@lru_cache(maxsize=8)
def _cached(device: Device, objective: str, width: int) -> Hardware:
    return Hardware(device.target, width, objective)


class Hardware:
    """A target, priced for an objective: by its error rates for `fidelity`, and else by gate counts."""

    def __init__(self, target: Target, width: int, objective: str) -> None:
        self.target = target
        self.width = width
        self.has_rzz = "rzz" in target
        self._objective = objective
        self._by_errors = objective == "fidelity"
        self._decay_rates = decay_rates(target)[:width]
        self._couplings: dict[tuple[int, bool], _native.Coupling] = {}

    def coupling(self, caution: int = 0, movable_qubits: int | None = None) -> _native.Coupling:
        """`caution` thousandths of a coupler's price follow its error, or for fidelity all of it.

        A circuit with much room to move does better to take the shortest routes, and quiet qubits afterwards.
        """
        has_room = movable_qubits is not None and _ROOMY * movable_qubits <= self.width
        if (key := (caution, self._by_errors and not has_room)) not in self._couplings:
            share = caution / 1000 * (_FIDELITY_CAUTION if self._by_errors else 1)
            self._couplings[key] = self._priced(None if key[1] else share)
        return self._couplings[key]

    def _priced(self, share: float | None) -> _native.Coupling:
        pulse, readout = self._noise("sx"), self._noise("measure")
        losses = {pair: -_loss(error) for pair, error in sorted(self._coupler_errors().items())}
        gate_s, pulse_s = self._usual_durations()
        decay = self._decay_rates if self._by_errors and gate_s and any(self._decay_rates) else []
        if decay:
            pulse = [max(loss, coherence_limit(decay, (qubit,), pulse_s)) for qubit, loss in enumerate(pulse)]
            losses = {pair: max(loss, coherence_limit(decay, pair, gate_s)) for pair, loss in losses.items()}
        # Each gate on a coupler comes with about one pulse on either qubit.
        shares = np.add(pulse, np.multiply(decay, _WAITS * gate_s)) if decay else pulse
        totals = [loss + shares[a] + shares[b] for (a, b), loss in losses.items()]
        good = float(np.quantile(totals, 0.2)) if totals else 0.0
        prices = (_price(max(total / good - 1, 0), share) if good else 1.0 for total in totals)
        edges = [(a, b, price, loss) for ((a, b), loss), price in zip(losses.items(), prices, strict=True)]
        coupling = _native.Coupling(edges, pulse, readout)
        if decay:
            coupling.mind_idling(decay, gate_s, pulse_s)
        if decay or self._objective == "depth":
            coupling.depth_weight = _DEPTH_WEIGHTS[self._objective]
        return coupling

    def _usual_durations(self) -> tuple[float, float]:
        """Of a gate on two qubits and of a pulse on one, or 0 where the device states none."""
        stated: dict[int, list[float]] = {1: [], 2: []}
        for name, calibrations in self.target.items():
            for on in calibrations if name in STANDARD_CODES else ():
                if on and len(on) in stated and (duration_s := duration_of(self.target, name, on)):
                    stated[len(on)].append(duration_s)
        return median(stated[2] or [0.0]), median(stated[1] or [0.0])

    @cached_property
    def basis(self) -> _native.Basis | None:
        """For a device with `rz`, `sx`, `x` and one entangler on every coupler."""
        if not all(name in self.target for name in ("rz", "sx", "x")):
            return None
        couplers = self._coupler_errors().keys()
        for name in ENTANGLERS:
            errors = self._working_pairs(name) if name in self.target else {}
            if all(pair in errors or pair[::-1] in errors for pair in couplers):
                losses = [self._losses(each) for each in _ON_ONE_QUBIT]
                by_pair = {pair: _loss(error) for pair, error in errors.items()}
                # An `rz` is exact, and so nearly free when errors are what counts.
                basis = _native.Basis(name, 0.05 if self._by_errors else 1.0, losses, by_pair)
                self._set_times(basis, name, errors)
                return basis
        return None

    def _set_times(self, basis: _native.Basis, entangler: str, pairs: Iterable[tuple[int, int]]) -> None:
        target, qubits = self.target, range(self.width)
        durations = [[duration_of(target, name, (qubit,)) for qubit in qubits] for name in _ON_ONE_QUBIT]
        by_pair = {pair: duration_of(target, entangler, pair) for pair in pairs}
        if any(by_pair.values()) or any(map(any, durations)):
            basis.set_times(durations, by_pair, self._decay_rates)

    def annealed(
        self, circuit: _native.Circuit, from_zero: bool, work: _native.Work, seed: int
    ) -> _native.Circuit:
        if self.basis is None:
            return circuit
        return _native.with_gauge_annealed(circuit, self.basis, from_zero, work, seed)

    def listing(self, annealed: _native.Circuit, from_zero: bool) -> _native.Listing:
        """In the target's gates if it has a `basis`, and else in gates to translate."""
        if self.basis is None:
            names = self.target.keys()
            is_plain = "cx" in names and "cz" not in names and ("u" in names or "t" in names)
            return (_native.in_cx_and_u if is_plain else _native.generic_listing)(annealed)
        return _native.translated(annealed, self.basis, from_zero)

    def _losses(self, name: str) -> list[float]:
        """NaN on a qubit that lacks the operation, or that restricts its angle."""
        target = self.target
        calibrations = target[name] if name in target and not target.gate_has_angle_bounds(name) else {}
        if calibrations and any(
            isinstance(angle, float) for angle in target.operation_from_name(name).params
        ):
            calibrations = {}
        return [
            _loss(getattr(calibrations.get((qubit,)), "error", None) or 0.0)
            if (qubit,) in calibrations or None in calibrations
            else math.nan
            for qubit in range(self.width)
        ]

    def _require_width(self, most: int) -> None:
        if self.width > most:
            raise TranspilerError(f"QuTuner's own steps take at most {most} qubits on such a device")

    def _noise(self, name: str) -> list[float]:
        losses = self._losses(name)
        missing = 0.0 if all(map(math.isnan, losses)) else _MISSING_LOSS
        return [missing if math.isnan(loss) else -loss for loss in losses]

    def _coupler_errors(self) -> dict[tuple[int, int], float]:
        self._require_width(MAX_WIDTH)
        errors: dict[tuple[int, int], float] = {}
        for name in self.target.operation_names:
            operation = self.target.operation_from_name(name)
            if not isinstance(operation, type) and operation.num_qubits == 2:
                for (a, b), error in self._working_pairs(name).items():
                    pair = (min(a, b), max(a, b))
                    errors[pair] = min(error, errors.get(pair, error))
        return errors

    def _working_pairs(self, name: str) -> dict[tuple[int, int], float]:
        calibrations = self.target[name]
        if None in calibrations:
            self._require_width(MAX_WIDTH_ALL_COUPLED)
            pairs = combinations(range(self.width), 2)
            return {ordered: 0.0 for pair in pairs for ordered in (pair, pair[::-1])}
        errors = {pair: getattr(values, "error", None) or 0.0 for pair, values in calibrations.items()}
        return {pair: error for pair, error in errors.items() if error < 1}


def _price(excess: float, share: float | None) -> float:
    """Of a coupler whose error is more than a good one's by this multiple."""
    return min(1 + (excess if share is None else share * excess * (1 + excess / 5)), MAX_PRICE)


def _loss(error: float) -> float:
    return math.log1p(-min(error, WORST_ERROR))
