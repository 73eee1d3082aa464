"""The stages of `transpile` named "qutuner". Qiskit imports every plugin, so this starts light."""

from __future__ import annotations

from dataclasses import replace

from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Layout, PassManager, PassManagerConfig, Target, TransformationPass
from qiskit.transpiler.preset_passmanagers.plugin import PassManagerStagePlugin, PassManagerStagePluginManager

from qutuner.errors import InputError, warn

NAME = "qutuner"
EVALUATIONS = 60
LONGEST_CANDIDATE_S = 10.0


class LayoutPlugin(PassManagerStagePlugin):
    """The whole search, on what the init stage hands over. It leaves nothing to route or translate."""

    def pass_manager(
        self, pass_manager_config: PassManagerConfig, optimization_level: int | None = None
    ) -> PassManager:
        return _whole_search(pass_manager_config)


class InitPlugin(PassManagerStagePlugin):
    """Hands the search the circuit as it was written, or searches here if there is no layout stage."""

    def pass_manager(
        self, pass_manager_config: PassManagerConfig, optimization_level: int | None = None
    ) -> PassManager:
        from qutuner.search_pass import REFUSABLE, require_honourable

        config = pass_manager_config
        require_honourable(
            {name: getattr(config, name) for name in REFUSABLE if name != "optimization_method"}
        )
        if not _has_layout_stage(config):
            return _whole_search(config)
        if config.layout_method != NAME:
            raise InputError(
                f"init_method={NAME!r} leaves the work to layout_method={NAME!r}. Give that too."
            )
        return PassManager()


class OptimizationPlugin(PassManagerStagePlugin):
    """Level 3's optimisation stage and a search for better passes, unless the whole search ran."""

    def pass_manager(
        self, pass_manager_config: PassManagerConfig, optimization_level: int | None = None
    ) -> PassManager:
        from qutuner.compilers.qiskit.rounding import guarded

        config = pass_manager_config
        if (config.layout_method if _has_layout_stage(config) else config.init_method) == NAME:
            return PassManager()
        level3 = PassManagerStagePluginManager().get_passmanager_stage("optimization", "default", config, 3)
        stage = PassManager([guarded(level3.to_flow_controller())])
        if config.target is None or not config.target.operation_names:
            return stage  # With no gate set, there are no costs to compare.
        seed = 42 if config.seed_transpiler is None else config.seed_transpiler
        return stage + PassManager([TuneAfterRouting(config.target, seed)])


def _has_layout_stage(config: PassManagerConfig) -> bool:
    return bool(config.coupling_map or config.initial_layout)


def _whole_search(config: PassManagerConfig) -> PassManager:
    """A seed asks for the same circuit each time, which a search against the clock cannot give.

    `transpile` says |0...0> unless told otherwise, so that is no sign of the caller's consent.
    """
    from qutuner.devices import load_device
    from qutuner.pass_managers import loose_target
    from qutuner.search_pass import Tune, require_honourable

    require_honourable({"routing_method": config.routing_method})
    target = config.target
    if target is None or not target.operation_names:
        is_described = config.basis_gates or _has_layout_stage(config)
        target = loose_target(config.basis_gates, config.coupling_map) if is_described else None
    options = {"initial_layout": config.initial_layout}
    if config.seed_transpiler is not None:
        options |= {"seed": config.seed_transpiler, "max_evaluations": EVALUATIONS}
    return PassManager([Tune(load_device(target), options)])


class TuneAfterRouting(TransformationPass):
    """Searches the passes after routing. It leaves the circuit as it is unless that gains."""

    def __init__(self, target: Target, seed: int) -> None:
        super().__init__()
        self._target = target
        self._seed = seed

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        try:
            return self._tuned(dag)
        except InputError as error:  # Level 3 has compiled it, so the call need not fail.
            warn([f"QuTuner kept level 3's result: {error}"])
            return dag

    def _tuned(self, dag: DAGCircuit) -> DAGCircuit:
        from qutuner.circuits.cost import cost_of
        from qutuner.circuits.placed import Placed
        from qutuner.circuits.read import read_circuit
        from qutuner.circuits.tolerance import ROUNDED
        from qutuner.compilers import get_compiler
        from qutuner.devices import load_device
        from qutuner.objectives import OBJECTIVES
        from qutuner.search.budget import Limits
        from qutuner.search.options import problem_of
        from qutuner.search.trials import NOISE_ALLOWED
        from qutuner.workers.pool import shared_pool
        from qutuner.workers.threads import usable_cores

        pool, compiler, device = shared_pool(), get_compiler("qiskit"), load_device(self._target)
        from qutuner.models.advice import Advice
        from qutuner.models.bundle import load_bundle, shipped_bundle
        from qutuner.search.loop import search
        from qutuner.search.policies.learned import LearnedPolicy

        # With every wire pinned and none known to be zero, nothing is borrowed.
        source = read_circuit(dag_to_circuit(dag))
        problem = problem_of(source, device, "gates", self._seed, False, range(dag.num_qubits()))
        problem = replace(problem, rounded=self.property_set[ROUNDED] or 0.0)
        space = compiler.space(problem, "default")
        baseline = space.baseline
        advice = load_bundle(shipped_bundle("qiskit", "gates", "default")).advise(problem, space)
        starts = [replace(baseline, after=steps.after) for steps in advice.recipes]
        space = replace(space, before=(), routers=(baseline.router,), free_seed=False, quickest=None)
        limits = Limits(max_evaluations=EVALUATIONS, hang_s=LONGEST_CANDIDATE_S)
        outcome = search(
            pool, usable_cores(), compiler, problem, space, LearnedPolicy, limits, lambda: Advice(starts)
        )
        if outcome.interrupted:
            raise KeyboardInterrupt

        tuned, given = outcome.winner.compiled, cost_of(dag, device.target)
        is_quiet = tuned.cost.log_fidelity >= NOISE_ALLOWED * given.log_fidelity
        gains = is_quiet and OBJECTIVES["gates"].score(tuned.cost, given) > 0
        if not gains and given.uses_dead_coupler <= tuned.cost.uses_dead_coupler:
            return dag
        placed = Placed.of(tuned.unpack())
        body = circuit_to_dag(placed.circuit)
        # Where any qubits can interact, Qiskit leaves the circuit narrower than the device.
        spare = body.qubits[dag.num_qubits() :]
        if max(placed.ends) >= dag.num_qubits() or not set(spare) <= set(body.idle_wires()):
            return dag
        body.remove_qubits(*spare)
        result = dag.copy_empty_like()
        result.global_phase = 0
        result.compose(body, inline_captures=True)
        if placed.ends != placed.starts:
            moved = Layout(dict(zip(dag.qubits, placed.ends, strict=True)))
            earlier = self.property_set["final_layout"]
            self.property_set["final_layout"] = (
                moved if earlier is None else earlier.compose(moved, dag.qubits)
            )
        warn(outcome.winner.warnings)
        return result
