"""The stages of Qiskit's preset pass managers, built once for a device and reused for every seed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import copy, deepcopy
from functools import lru_cache

from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import FlowControllerLinear, PassManagerState, PropertySet, Task, WorkflowStatus
from qiskit.transpiler import StagedPassManager, Target, TranspilerError, generate_preset_pass_manager
from qiskit.transpiler.passes import SabreLayout, SabreSwap, VF2Layout, VF2PostLayout

from qutuner.compilers.qiskit.flows import with_each_pass
from qutuner.compilers.qiskit.jumps import minding_jumps
from qutuner.compilers.qiskit.ties import settling_ties
from qutuner.devices import Device
from qutuner.devices.live import live_target
from qutuner.passes.entry import PassContext

QUICK_TRIALS = 4
# Level 3 allows 30 million steps, which take many seconds on long chains and seldom find more.
SHORT_VF2_CALLS = 300_000


def preset(
    context: PassContext, level: int = 3, target: Target | None = None, layout_method: str | None = None
) -> StagedPassManager:
    """The user's own call, with the backend's stage plugins."""
    return generate_preset_pass_manager(
        level,
        target=context.device.target if target is None else target,
        seed_transpiler=context.seed,
        qubits_initially_zero=context.from_zero,
        initial_layout=None if context.initial_layout is None else list(context.initial_layout),
        approximation_degree=1.0,
        layout_method=layout_method,
        routing_method="none" if context.device.is_logical else None,  # Else it takes swaps into the layout.
        translation_method=context.device.translation_method,
        scheduling_method=context.device.scheduling_method,
    )


def level3(context: PassContext) -> StagedPassManager:
    """Level 3 at seed 0. It is shared: read its stages, and change nothing."""
    return _level3(context.device, context.from_zero, context.initial_layout)


def stages(manager: StagedPassManager, *names: str) -> FlowControllerLinear:
    """Those stages, each with the hooks before and after it, as one task."""
    parts = (getattr(manager, hook + name) for name in names for hook in ("pre_", "", "post_"))
    flows = (part.to_flow_controller() for part in parts if part is not None)
    return FlowControllerLinear([with_each_pass(flow, settling_ties) for flow in flows])


def level3_init(context: PassContext) -> Task:
    return stages(level3(context), "init")


def level3_optimization(context: PassContext, effort: str = "stock") -> Task:
    flow = stages(level3(context), "optimization")
    return flow if effort == "stock" else with_each_pass(flow, _shortened)


def _shortened(task: Task) -> Task:
    """A search for a perfect placement that gives up early. Where the full one finds none, they agree."""
    if not isinstance(task, VF2Layout | VF2PostLayout):
        return task
    short = copy(task)
    short.call_limit = (
        (SHORT_VF2_CALLS, SHORT_VF2_CALLS // 3) if isinstance(task, VF2Layout) else SHORT_VF2_CALLS // 3
    )
    return short


def level3_loop(context: PassContext) -> Task:
    """Level 3's optimisation stage, up to its closing search for a better placement."""
    tasks = list(_flatten(level3_optimization(context)))
    end = next((index for index, task in enumerate(tasks) if isinstance(task, VF2PostLayout)), None)
    return FlowControllerLinear(tasks[:end])


class Routing(Task):
    """Level 3's layout and routing stages at one seed.

    `stock` is exactly Qiskit's, and `shortened` the same with short VF2 searches. The others keep off dead
    couplers if they can: `thorough` has short VF2 searches, and `quick` has none, and few Sabre trials.
    """

    def __init__(self, context: PassContext, effort: str) -> None:
        self._context = context
        self._effort = effort

    def execute(
        self, passmanager_ir: DAGCircuit, state: PassManagerState, callback: object = None
    ) -> tuple[DAGCircuit, PassManagerState]:
        context, device = self._context, self._context.device
        if self._effort in ("stock", "shortened"):
            flow: Task = stages(level3(context), "layout", "routing")
            flow = flow if self._effort == "stock" else with_each_pass(flow, _shortened)
            return self._run(flow, passmanager_ir, state)
        if (live := live_target(device)) is not device.target:
            fresh = PassManagerState(WorkflowStatus(), PropertySet(state.property_set))
            # Qiskit knows best whether the circuit's parts fit on the device's.
            with suppress(TranspilerError):
                return self._run(self._on(live), deepcopy(passmanager_ir), fresh)
        return self._run(self._on(device.target), passmanager_ir, state)

    def _on(self, target: Target) -> Task:
        context = self._context
        return _lighter_routing(context.device, _ByIdentity(target), context.initial_layout, self._effort)

    def _run(
        self, flow: Task, dag: DAGCircuit, state: PassManagerState
    ) -> tuple[DAGCircuit, PassManagerState]:
        for task in _passes(flow):
            if isinstance(task, SabreLayout | SabreSwap):
                task.seed = self._context.seed
        return minding_jumps(flow, dag).execute(dag, state)


class _ByIdentity:
    """Lets a target, which is a mapping and so has no hash, key a cache."""

    def __init__(self, target: Target) -> None:
        self.target = target

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.target is self.target


@lru_cache(maxsize=16)
def _level3(device: Device, from_zero: bool, initial_layout: tuple[int, ...] | None) -> StagedPassManager:
    return preset(PassContext(device, from_zero, 0, initial_layout=initial_layout))


@lru_cache(maxsize=32)
def _lighter_routing(
    device: Device, on: _ByIdentity, initial_layout: tuple[int, ...] | None, effort: str
) -> FlowControllerLinear:
    quick = effort == "quick"
    context = PassContext(device, False, 0, initial_layout=initial_layout)
    flow = stages(preset(context, 3, on.target, "sabre" if quick else None), "layout", "routing")
    for task in _passes(flow):
        if isinstance(task, VF2Layout):
            task.call_limit = (SHORT_VF2_CALLS, SHORT_VF2_CALLS // 30)
        elif isinstance(task, VF2PostLayout):
            task.call_limit = SHORT_VF2_CALLS // 10
        elif quick and isinstance(task, SabreLayout):
            task.layout_trials = task.swap_trials = QUICK_TRIALS
        elif quick and isinstance(task, SabreSwap):
            task.trials = QUICK_TRIALS
    return flow


def _flatten(task: Task) -> Iterator[Task]:
    """The tasks that run one after another, leaving loops and conditions whole."""
    if isinstance(task, FlowControllerLinear):
        for part in task.tasks:
            yield from _flatten(part)
    else:
        yield task


def _passes(task: Task) -> Iterator[Task]:
    yield task
    for part in getattr(task, "tasks", ()):
        yield from _passes(part)
