"""QuTuner where code expects a pass manager."""

from __future__ import annotations

import inspect
from typing import Any

from qiskit import QuantumCircuit

from qutuner.devices import load_device
from qutuner.errors import InputError
from qutuner.result import Result
from qutuner.tuner import tune

_OPTIONS = tuple(inspect.signature(tune).parameters)[2:]


class TuningPassManager:
    """Tunes each circuit that it runs. `results` holds those of the latest run."""

    def __init__(self, backend: Any, options: dict[str, Any]) -> None:
        self._device = load_device(backend)
        self._options = options
        self.results: list[Result] = []

    def run(
        self,
        circuits: QuantumCircuit | list[QuantumCircuit] | tuple[QuantumCircuit, ...],
        output_name: str | None = None,
        *,  # Qiskit has `callback` here.
        num_processes: int | None = None,
    ) -> Any:
        """One circuit for one, a list for a list. Each has the whole budget and all the workers."""
        several = isinstance(circuits, list | tuple)
        options = {"workers": num_processes, **self._options}
        results = []
        for circuit in circuits if several else [circuits]:
            results.append(result := tune(circuit, self._device, **options))
            if result.interrupted:
                raise KeyboardInterrupt
            if output_name is not None:
                result.circuit.name = output_name
        self.results = results
        return [result.circuit for result in results] if several else results[0].circuit


def pass_manager(
    backend: Any = None,
    *,
    target: Any = None,
    optimization_level: int = 3,
    seed_transpiler: int | None = None,
    **options: Any,
) -> TuningPassManager:
    """In place of `generate_preset_pass_manager`. `options` are those of `tune`.

    Qiskit's `target` and `seed_transpiler` work too. Every `optimization_level` gets the same search.
    """
    if backend is None and target is None:
        raise InputError("pass_manager needs a backend or a target.")
    if optimization_level not in (0, 1, 2, 3):
        raise InputError(f"optimization_level must be 0, 1, 2 or 3, not {optimization_level!r}.")
    if unknown := [name for name in options if name not in _OPTIONS]:
        raise InputError(f"there is no option {unknown[0]!r}. The options are: {', '.join(_OPTIONS)}.")
    if seed_transpiler is not None:
        options.setdefault("seed", seed_transpiler)
    return TuningPassManager(backend if target is None else target, options)
