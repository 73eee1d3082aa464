"""The last steps for either compiler: fitting the device, scheduling, and the caller's circuit."""

from __future__ import annotations

from functools import lru_cache

from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import Task
from qiskit.transpiler import StagedPassManager, Target, TransformationPass, TranspilerError
from qiskit.transpiler.passes import Optimize1qGatesDecomposition
from qiskit.transpiler.passes.utils.control_flow import trivial_recurse

from qutuner.circuits.cost import Cost, cost_of
from qutuner.compilers import presets
from qutuner.compilers.draft import Draft
from qutuner.compilers.interface import PassContext, Problem
from qutuner.devices import misfit


def translate(draft: Draft, context: PassContext) -> Draft:
    """To the device's gates, directions and angle bounds, by its own translation stage."""
    return draft.run(_translation(presets.level3(context)), routed=True)


def fit(draft: Draft, context: PassContext) -> Draft:
    """The draft, translated if it has to be. Raises if that is not enough."""
    wanted = context.initial_layout
    if wanted is not None and draft.starts[: len(wanted)] != wanted:
        raise TranspilerError("the circuit does not start on the initial layout")
    if misfit(draft.dag, context.device) is None:
        return draft
    draft = translate(draft, context)
    if context.device.target.has_angle_bounds() and misfit(draft.dag, context.device) is not None:
        target = context.device.target
        draft = translate(draft.run(_ExpandFreeBoundedGates(target), routed=True), context)
        draft = draft.run(Optimize1qGatesDecomposition(target=target), routed=True)
    if (fault := misfit(draft.dag, context.device)) is not None:
        raise TranspilerError(fault)
    return draft


def cost_on_device(draft: Draft, problem: Problem) -> Cost:
    # Only a backend's own scheduling stage adds instructions.
    counted = circuit_of(draft, problem) if problem.device.scheduling_method else draft.dag
    return cost_of(counted, problem.device.target)


def circuit_of(draft: Draft, problem: Problem) -> QuantumCircuit:
    """The draft with its layout, and with the source's name, metadata and free parameters."""
    circuit, source = dag_to_circuit(draft.dag), problem.circuit
    if problem.device.scheduling_method or "delay" in circuit.count_ops():
        scheduling = presets.level3(PassContext.of(problem)).scheduling
        circuit = circuit if scheduling is None else scheduling.run(circuit)
    circuit._layout = draft.layout(source.qubits, source.qregs)
    circuit.name, circuit.metadata = source.name, dict(source.metadata)
    # A parameter whose gates were all removed stays bindable as a global phase, which nothing can observe.
    for parameter in source.parameters:
        if not circuit.has_parameter(parameter):
            circuit.global_phase += parameter
    return circuit


class _ExpandFreeBoundedGates(TransformationPass):
    """Qiskit keeps a free parameter in a gate with angle bounds, which most values would then break."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._target = target

    @trivial_recurse
    def run(self, dag: DAGCircuit) -> DAGCircuit:
        for node in dag.op_nodes():
            if node.is_parameterized() and self._target.gate_has_angle_bounds(node.name):
                dag.substitute_node_with_dag(node, circuit_to_dag(node.op.definition))
        return dag


@lru_cache(maxsize=16)
def _translation(level3: StagedPassManager) -> Task:
    return presets.stages(level3, "translation")
