"""QuTuner where code expects a preset pass manager."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from qiskit.circuit import Qubit, get_control_flow_name_mapping
from qiskit.transpiler import (
    CouplingMap,
    Layout,
    PassManager,
    StagedPassManager,
    Target,
    TranspilerError,
)
from qiskit.transpiler.preset_passmanagers.plugin import list_stage_plugins

from qutuner.batch.tuning import require_known
from qutuner.circuits.read import read_circuit
from qutuner.compilers.qiskit.presets import preset
from qutuner.devices import Device, load_device
from qutuner.errors import InputError
from qutuner.passes.entry import PassContext
from qutuner.recipe import in_callers_form
from qutuner.result import Result
from qutuner.search.options import one_of
from qutuner.search_pass import CALL, RESULT, Call, Tune, require_honourable

BUDGET_S_BY_LEVEL = {1: 1.0, 2: 3.0, 3: None}  # For a call that sets no limit. Level 3 has the preset's.

_BEFORE = ("pre_init", "init", "post_init", "pre_layout")
_AFTER = ("post_optimization", "pre_scheduling", "scheduling", "post_scheduling")


class TuningPassManager(StagedPassManager):
    """Its `layout` stage is the search, which also routes, translates and optimises.

    The stages before and after those can be assigned or added to. `results` holds those of the latest run.
    """

    _is_built = False

    def __init__(self, search: Tune, scheduling: PassManager | None) -> None:
        stages = {name: PassManager() for name in (*_BEFORE, *_AFTER)}
        super().__init__(
            **stages | {"layout": PassManager([search]), "scheduling": scheduling or PassManager()}
        )
        self.results: list[Result] = []
        self._is_built = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in (*_BEFORE, *_AFTER) and not isinstance(value, PassManager | None):
            raise InputError(f"the stage {name!r} must be a PassManager, not {type(value).__name__}.")
        if self._is_built and name not in (*_BEFORE, *_AFTER) and not self._is_state(name):
            raise InputError(
                f"{name!r} cannot be assigned: the search does all from layout to optimisation. "
                f"The stages around it are: {', '.join((*_BEFORE, *_AFTER))}."
            )
        super().__setattr__(name, value)

    def run(
        self,
        circuits: Any,
        output_name: str | None = None,
        callback: Callable[..., None] | None = None,
        num_processes: int | None = None,
        *,
        property_set: dict[str, object] | None = None,
    ) -> Any:
        """One circuit for one, a list for a list. Each has the whole budget, on `num_processes` workers."""
        several = isinstance(circuits, list | tuple)
        sources = [read_circuit(circuit) for circuit in (circuits if several else [circuits])]
        is_untouched = not any(getattr(self, name) for name in _BEFORE)
        results, finished = [], []
        for source in sources:
            # Qiskit's own `run` would fork for a list, and drop the property set of a staged manager.
            flat = PassManager([self.to_flow_controller()])
            given = {**(property_set or {}), CALL: Call(source, is_untouched, num_processes)}
            compiled = flat.run(source.circuit, output_name, callback, property_set=given)
            self.property_set = flat.property_set
            results.append(flat.property_set[RESULT])
            finished.append(in_callers_form(compiled, source))
        self.results = results
        return finished if several else finished[0]

    def _is_state(self, name: str) -> bool:
        return name in vars(self) and name not in self.expanded_stages


def pass_manager(
    optimization_level: Any = 3,
    backend: Any = None,
    target: Target | None = None,
    basis_gates: list[str] | None = None,
    coupling_map: CouplingMap | list[list[int]] | None = None,
    initial_layout: Any = None,
    layout_method: str | None = None,
    routing_method: str | None = None,
    translation_method: str | None = None,
    scheduling_method: str | None = None,
    approximation_degree: float | None = 1.0,
    seed_transpiler: int | None = None,
    unitary_synthesis_method: str = "default",
    unitary_synthesis_plugin_config: dict[str, Any] | None = None,
    hls_config: Any = None,
    init_method: str | None = None,
    optimization_method: str | None = None,
    dt: float | None = None,
    qubits_initially_zero: bool | None = None,
    **options: Any,
) -> TuningPassManager:
    """In place of `generate_preset_pass_manager`: each argument is honoured, or refused by name.

    `options` are those of `tune`. With no limit among them, levels 1, 2 and 3 search for 1, 3 and 10 s.
    As in Qiskit, a backend may come first. Unlike there, the qubits are not taken to start as zero.
    """
    require_honourable(
        {
            "init_method": init_method,
            "layout_method": layout_method,
            "routing_method": routing_method,
            "optimization_method": optimization_method,
            "approximation_degree": approximation_degree,
            "unitary_synthesis_method": unitary_synthesis_method,
            "unitary_synthesis_plugin_config": unitary_synthesis_plugin_config,
            "hls_config": hls_config,
        }
    )
    require_known(options)
    if backend is None and not isinstance(optimization_level, int | float | None):
        optimization_level, backend = 3, optimization_level
    level_s = _budget_s(3 if optimization_level is None else optimization_level)
    if level_s and options.get("budget_s") is None and options.get("max_evaluations") is None:
        options["budget_s"] = level_s
    if seed_transpiler is not None and options.setdefault("seed", seed_transpiler) != seed_transpiler:
        raise InputError("seed and seed_transpiler are one setting, and they differ. Give only one.")
    options |= {"initial_layout": _layout(initial_layout), "qubits_initially_zero": qubits_initially_zero}

    device = _device(backend, target, basis_gates, coupling_map, dt)
    for stage, method in (("translation", translation_method), ("scheduling", scheduling_method)):
        if method is not None:
            if device.is_logical:
                raise InputError(f"{stage}_method needs a device. Give a backend, a target or basis_gates.")
            one_of(f"{stage}_method", method, list_stage_plugins(stage))
    scheduled = replace(device, scheduling_method=scheduling_method or device.scheduling_method)
    # Scheduling runs in its own stage, where it can be replaced.
    scheduling = None if device.is_logical else preset(PassContext(scheduled, False, 0)).scheduling
    if device.scheduling_method or translation_method:
        device = replace(
            device,
            translation_method=translation_method or device.translation_method,
            scheduling_method=None,
            fingerprint=f"{device.fingerprint} unscheduled {translation_method}",
        )
    return TuningPassManager(Tune(device, options), scheduling)


def _budget_s(level: Any) -> float | None:
    if level not in (1, 2, 3):
        reason = " Level 0 keeps every gate, so use Qiskit's own." if level == 0 else ""
        raise InputError(f"optimization_level must be 1, 2 or 3, not {level!r}.{reason}")
    return BUDGET_S_BY_LEVEL[level]


def _layout(given: Any) -> Any:
    """Qiskit also takes a mapping from device qubits, and a list of the circuit qubit on each."""
    if isinstance(given, dict) and any(isinstance(qubit, Qubit) for qubit in given.values()):
        return Layout(given)
    if isinstance(given, list | tuple) and any(isinstance(qubit, Qubit) for qubit in given):
        return Layout.from_qubit_list(list(given))
    return given


def _device(backend: Any, target: Target | None, basis_gates: Any, coupling_map: Any, dt: Any) -> Device:
    loose = {"basis_gates": basis_gates, "coupling_map": coupling_map, "dt": dt}
    given = [name for name, value in loose.items() if value is not None]
    if target is not None and given:
        raise InputError(f"{given[0]} cannot go with target, which has its own. Give one or the other.")
    device = load_device(backend if target is None else target)
    if target is not None and backend is not None:  # The backend still names its own stages.
        return _with_stages_of(load_device(backend), device)
    if not given:
        return device
    if given != ["dt"]:
        own = None if backend is None else device.target
        return _with_stages_of(device, load_device(loose_target(basis_gates, coupling_map, dt, own)))
    if backend is None:
        raise InputError("dt needs a device. Give a backend or basis_gates.")
    retimed = copy.deepcopy(device.target)
    retimed.dt = dt
    return _with_stages_of(device, load_device(retimed))


def _with_stages_of(backend: Device, device: Device) -> Device:
    stages: dict[str, Any] = {
        "translation_method": backend.translation_method,
        "scheduling_method": backend.scheduling_method,
    }
    return replace(device, **stages, fingerprint=f"{device.fingerprint} {stages}")


def loose_target(
    basis_gates: Any, coupling_map: Any, dt: Any = None, backend: Target | None = None
) -> Target:
    """What is not given is the backend's, if there is one. As in Qiskit, its error rates are lost."""
    named = get_control_flow_name_mapping()
    if backend is not None:
        named |= {name: backend.operation_from_name(name) for name in backend.operation_names}
    gates = basis_gates or (("cx", "u") if backend is None else backend.operation_names)
    try:
        if coupling_map is not None and not isinstance(coupling_map, CouplingMap):
            coupling_map = CouplingMap(coupling_map)
        elif coupling_map is None and backend is not None:
            coupling_map = backend.build_coupling_map()
        return Target.from_configuration(
            sorted({*gates, "measure", "reset", "delay", *get_control_flow_name_mapping()}),
            backend.num_qubits if backend is not None and coupling_map is None else None,
            coupling_map,
            dt=dt if dt or backend is None else backend.dt,
            custom_name_mapping=named,
        )
    except (KeyError, TypeError, ValueError, TranspilerError) as error:
        raise InputError(f"basis_gates and coupling_map do not describe a device: {error}") from None
