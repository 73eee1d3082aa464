"""The last steps for either compiler: fitting the device, scheduling, and the caller's circuit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from qiskit import QuantumCircuit
from qiskit.converters import dag_to_circuit
from qiskit.passmanager import Task
from qiskit.transpiler import StagedPassManager, TranspilerError
from qiskit.transpiler.passes import GateDirection, Optimize1qGatesDecomposition

from qutuner.circuits.cost import Cost, cost_of
from qutuner.circuits.qiskit_internals import set_layout
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.draft import Draft, layout_of
from qutuner.compilers.qiskit.free_angles import CarryParameters, ExpandStrayAngles
from qutuner.compilers.qiskit.shortest_words import ShortestWords
from qutuner.compilers.states import NativeDraft, State, drafted
from qutuner.devices import misfit
from qutuner.devices.live import is_dead_one_way, live_target
from qutuner.ir._native import with_qubits_restored
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import PassContext
from qutuner.problem import Problem


def translate(draft: Draft, context: PassContext) -> Draft:
    """To the device's gates, directions and angle bounds, by its own translation stage."""
    return draft.run(_translation(presets.level3(context)), routed=True)


def in_device_gates(draft: Draft, context: PassContext) -> Draft:
    """The same for any circuit but the baseline, whose optimisation stage is still to come."""
    target = context.device.target
    if not context.device.is_clifford_and_t:
        return translate(draft, context)
    draft = draft.run(shortest := ShortestWords(target), routed=True)
    if context.device.translation_method is None and misfit(draft.dag, context.device) is None:
        return draft
    # Qiskit reaches the device's own Cliffords only in that stage.
    draft = translate(draft, context).run(presets.level3_optimization(context), routed=True)
    return draft.run(shortest, routed=True)


def fit(draft: Draft, context: PassContext) -> Draft:
    """The draft, translated if it has to be. Raises if that is not enough."""
    wanted = context.initial_layout
    if wanted is not None and draft.starts[: len(wanted)] != wanted:
        raise TranspilerError("the circuit does not start on the initial layout")
    target, given = context.device.target, draft
    if context.device.is_logical and draft.ends != draft.starts:
        draft = _with_qubits_restored(draft, context)
    if draft.angles.has_strays(draft.dag, target) or misfit(draft.dag, context.device) is not None:
        draft = _without_strays(in_device_gates(draft, context), context)
    draft = off_dead_directions(draft, context)
    if draft is given and not draft.angles.parameters:
        return draft
    if lost := draft.angles.lost(draft.dag):
        draft = translate(draft.run(CarryParameters(lost, draft.starts[0]), routed=True), context)
    if (fault := misfit(draft.dag, context.device)) is not None:
        raise TranspilerError(fault)
    return draft


def off_dead_directions(draft: Draft, context: PassContext) -> Draft:
    """Turns round the gates on a coupler that is dead one way, unless the circuit needs a dead one anyway."""
    target = context.device.target
    if not is_dead_one_way(context.device) or not cost_of(draft.dag, target).uses_dead_coupler:
        return draft
    try:
        turned = draft.run(GateDirection(None, target=live_target(context.device)), routed=True)
    except TranspilerError:
        return draft
    return translate(turned, context).run(Optimize1qGatesDecomposition(target=target), routed=True)


def cost_on_device(state: State, problem: Problem) -> Cost:
    if isinstance(state, NativeDraft) and state.cost is not None:
        return state.cost
    draft = drafted(state)
    # Only a backend's own scheduling stage adds instructions.
    counted = circuit_of(draft, problem) if problem.device.scheduling_method else draft.dag
    return cost_of(counted, problem.device.target)


def circuit_of(state: State, problem: Problem) -> QuantumCircuit:
    """With its layout, and with the source's name, metadata and free parameters."""
    if isinstance(state, NativeDraft):
        return _for_caller(state.written()[0], state.circuit.starts, state.circuit.ends, problem)
    draft = drafted(state)
    return _for_caller(dag_to_circuit(draft.dag), draft.starts, draft.ends, problem)


def _for_caller(
    circuit: QuantumCircuit, starts: Sequence[int], ends: Sequence[int], problem: Problem
) -> QuantumCircuit:
    source = problem.circuit
    if problem.device.scheduling_method or "delay" in circuit.count_ops():
        scheduling = presets.level3(PassContext.of(problem)).scheduling
        circuit = circuit if scheduling is None else scheduling.run(circuit)
    set_layout(circuit, layout_of(starts, ends, circuit.qubits, source.qubits, source.qregs))
    circuit.name, circuit.metadata = source.name, dict(source.metadata)
    # One that only the source's phase holds is lost with it once a qubit is measured, but must stay bindable.
    for parameter in source.parameters:
        if not circuit.has_parameter(parameter):
            circuit.global_phase += 0 * parameter
    return circuit


def _with_qubits_restored(draft: Draft, context: PassContext) -> Draft:
    native = NativeDraft.of(draft, hardware_for(context, len(draft.starts)), context.from_zero, True)
    return native.followed_by(with_qubits_restored(native.circuit), True).draft()


def _without_strays(draft: Draft, context: PassContext) -> Draft:
    target = context.device.target
    if not draft.angles.has_strays(draft.dag, target):
        return draft
    draft = translate(draft.run(ExpandStrayAngles(draft.angles, target), routed=True), context)
    draft = draft.run(Optimize1qGatesDecomposition(target=target), routed=True)
    if draft.angles.has_strays(draft.dag, target):
        raise TranspilerError("a free angle can only go in a gate with bounds, which its values may not fit")
    return draft


@lru_cache(maxsize=16)
def _translation(level3: StagedPassManager) -> Task:
    return presets.stages(level3, "translation")
