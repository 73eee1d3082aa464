"""What the kernels need to know of a target: its working couplers and its own gates."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np
from qiskit.transpiler import Target

from qutuner.circuits.cost import WORST_ERROR
from qutuner.devices import Device
from qutuner.ir import _native

ENTANGLERS = ("cz", "ecr", "cx")
# Past this multiple of a good coupler's error, a router goes round a coupler if it can at all.
MAX_PRICE = 12.0
# When gates are what counts, this share of a coupler's price follows its error, to keep off the worst.
_ERROR_SHARE = 0.02


@lru_cache(maxsize=8)
def hardware_of(device: Device, by_errors: bool) -> Hardware:
    return Hardware(device.target, by_errors=by_errors)


class Hardware:
    """A target, priced by gate counts or, with `by_errors`, by its error rates."""

    def __init__(self, target: Target, *, by_errors: bool = False) -> None:
        self.target = target
        self.width: int = target.num_qubits or 0
        self.has_rzz = "rzz" in target
        self._by_errors = by_errors

    @cached_property
    def coupling(self) -> _native.Coupling:
        errors = self._coupler_errors()
        good = float(np.quantile(list(errors.values()), 0.2)) if errors else 0.0
        share = 1.0 if self._by_errors else _ERROR_SHARE
        edges = [
            (a, b, min(1 + share * max(error / good - 1, 0), MAX_PRICE) if good else 1.0)
            for (a, b), error in sorted(errors.items())
        ]
        return _native.Coupling(self.width, edges)

    @cached_property
    def basis(self) -> _native.Basis | None:
        """For a device with `rz`, `sx`, `x` and one entangler on every coupler."""
        couplers = self._coupler_errors().keys()
        for name in ENTANGLERS if all(name in self.target for name in ("rz", "sx", "x")) else ():
            errors = self._working_pairs(name) if name in self.target else {}
            if all(pair in errors or pair[::-1] in errors for pair in couplers):
                losses = [self._losses(each) for each in ("rz", "sx", "x", "measure", "reset")]
                by_pair = {pair: _loss(error) for pair, error in errors.items()}
                # An `rz` is exact, and so nearly free when errors are what counts.
                return _native.Basis(name, 0.05 if self._by_errors else 1.0, losses, by_pair)
        return None

    def annealed(
        self, circuit: _native.Circuit, from_zero: bool, work: _native.Work, seed: int
    ) -> _native.Circuit:
        if self.basis is None:
            return circuit
        return _native.with_gauge_annealed(circuit, self.basis, from_zero, work, seed)

    def listing(self, annealed: _native.Circuit, from_zero: bool) -> _native.Listing:
        """In the target's gates if it has a `basis`, and else in gates to translate."""
        if self.basis is None:
            return _native.generic_listing(annealed)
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

    def _coupler_errors(self) -> dict[tuple[int, int], float]:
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
            pairs = combinations(range(self.target.num_qubits), 2)
            return {ordered: 0.0 for pair in pairs for ordered in (pair, pair[::-1])}
        errors = {pair: getattr(values, "error", None) or 0.0 for pair, values in calibrations.items()}
        return {pair: error for pair, error in errors.items() if error < 1}


def _loss(error: float) -> float:
    return math.log1p(-min(error, WORST_ERROR))
