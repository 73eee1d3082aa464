"""QuTuner where code expects a pass manager."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import Any

from qiskit import QuantumCircuit
from qiskit.passmanager import PropertySet
from qiskit.transpiler import PassManager

from qutuner.circuits.read import Source, read_circuit
from qutuner.compilers.qiskit.presets import preset
from qutuner.devices import load_device
from qutuner.errors import InputError
from qutuner.passes.entry import PassContext
from qutuner.recipe import in_callers_form
from qutuner.result import Result
from qutuner.tuner import tune

_OPTIONS = tuple(inspect.signature(tune).parameters)[2:]
_BEFORE = ("pre_init", "init", "post_init", "pre_layout")
_AFTER = ("post_optimization", "pre_scheduling", "scheduling", "post_scheduling")


class TuningPassManager:
    """Tunes each circuit that it runs. `results` holds those of the latest run.

    The stages before and after the search can be assigned or added to, as on a `StagedPassManager`.
    """

    def __init__(self, backend: Any, options: dict[str, Any]) -> None:
        device = load_device(backend)
        stages = {name: PassManager() for name in (*_BEFORE, *_AFTER)}
        if device.scheduling_method:  # The backend's own stage runs here, where it can be replaced.
            stages["scheduling"] = preset(PassContext(device, False, 0)).scheduling
            device = replace(device, scheduling_method=None, fingerprint=f"{device.fingerprint} unscheduled")
        vars(self).update(stages)
        self._device = device
        self._options = options
        self.results: list[Result] = []

    def __setattr__(self, name: str, value: Any) -> None:
        if name in (*_BEFORE, *_AFTER):
            if not isinstance(value, PassManager | None):
                raise InputError(f"the stage {name!r} must be a PassManager, not {type(value).__name__}.")
        elif name not in ("_device", "_options", "results"):
            raise InputError(
                f"{name!r} cannot be assigned: the search does all from layout to optimisation. "
                f"The stages around it are: {', '.join((*_BEFORE, *_AFTER))}."
            )
        super().__setattr__(name, value)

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
        results, finished = [], []
        for circuit in circuits if several else [circuits]:
            source = read_circuit(circuit)
            results.append(result := tune(self._prepared(source), self._device, **options))
            if result.interrupted:
                raise KeyboardInterrupt
            finished.append(in_callers_form(self._finished(result.compiled), source))
            if output_name is not None:
                finished[-1].name = output_name
        self.results = results
        return finished if several else finished[0]

    def _joined(self, names: tuple[str, ...]) -> PassManager | None:
        flows = [stage.to_flow_controller() for name in names if (stage := getattr(self, name))]
        return PassManager(flows) if flows else None

    def _prepared(self, source: Source) -> Source:
        if (stages := self._joined(_BEFORE)) is None:
            return source
        circuit = stages.run(source.circuit)
        if circuit.layout is not None:
            raise InputError("a stage before the search has moved qubits. Leave that to the search.")
        return replace(source, circuit=read_circuit(circuit).circuit, native=None)

    def _finished(self, compiled: QuantumCircuit) -> QuantumCircuit:
        if (stages := self._joined(_AFTER)) is None:
            return compiled
        compiled.layout.write_into_property_set(properties := PropertySet())
        return stages.run(compiled, property_set=properties)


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
