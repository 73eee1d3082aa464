"""What the kernels need to know of a target: its working couplers and its own gates."""

from __future__ import annotations

from functools import cached_property
from itertools import combinations

import numpy as np
from qiskit.transpiler import Target

from qutuner.passes import _native
from qutuner.passes.program import Listing

ENTANGLERS = ("cz", "ecr", "cx")
# Past this multiple of a good coupler's error, a router goes round a coupler if it can at all.
MAX_PRICE = 12.0


class Hardware:
    """A target, priced by gate counts or, with `by_errors`, by its error rates."""

    def __init__(self, target: Target, *, by_errors: bool = False) -> None:
        self.target = target
        self._by_errors = by_errors
        self.has_rzz = "rzz" in target

    @cached_property
    def coupling(self) -> _native.Coupling:
        errors = self._coupler_errors()
        good = float(np.quantile(list(errors.values()), 0.2)) if self._by_errors and errors else 0.0
        edges = [
            (a, b, min(max(error / good, 1.0), MAX_PRICE) if good else 1.0)
            for (a, b), error in sorted(errors.items())
        ]
        return _native.Coupling(self.target.num_qubits, edges)

    def instructions(self, circuit: _native.Circuit, *, from_zero: bool, sweeps: int, seed: int) -> Listing:
        """In the target's gates if they are of the `rz`, `sx`, `x` family, and else in gates to translate."""
        if self._basis is None:
            return _native.generic_instructions(circuit)
        return _native.native_instructions(circuit, self._basis, from_zero, sweeps, seed)

    @cached_property
    def _basis(self) -> _native.Basis | None:
        couplers = self._coupler_errors().keys()
        for name in ENTANGLERS if all(name in self.target for name in ("rz", "sx", "x")) else ():
            directions = set(self._working_pairs(name)) if name in self.target else set()
            if all(pair in directions or pair[::-1] in directions for pair in couplers):
                # An `rz` is exact, and so nearly free when errors are what counts.
                return _native.Basis(name, directions, 0.05 if self._by_errors else 1.0)
        return None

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
