"""Which methods run, in which settings, for each question."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from importlib import import_module

from benchmarks.evaluation.ours import Tuner, Variant
from benchmarks.evaluation.rivals import compilers, llm, plugins, searches, swap_strategy
from benchmarks.evaluation.terms import Attempt, Means, Method, Setting
from qutuner.problem import Problem

BASELINE = "baseline"
DEFAULT, QUICK, PAPER, BAYESIAN = (
    "QuTuner, 5 s",
    "QuTuner, 1 s",
    "paper preset, 15 s",
    "Bayesian optimisation",
)
PPO, LLM = "PPO", "language model"
LONG, LONG_OVER_SEEDS = "QuTuner, 10 s", "level 3 over seeds, 10 s"

ANY_INPUT, FROM_ZERO = Setting(), Setting(from_zero=True)
FEZ, NO_DEVICE = Setting("fake_fez"), Setting(None)
FIDELITY = Setting(objective="fidelity")
TKET, TKET_FROM_ZERO = Setting(compiler="pytket"), Setting(compiler="pytket", from_zero=True)
OTHER_DEVICES = ("fake_brooklyn", "fake_fez")
CORPUS_SHARES = (1.0, 0.6, 0.2, 0.02)

_paper = partial(Variant, "paper", 15.0)
_NO_REFINEMENT = {"max_steps": 0}


@dataclass(frozen=True)
class _Optional:
    """A rival whose library is loaded only if it runs."""

    module: str
    function: str

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        module = import_module(f"benchmarks.evaluation.rivals.{self.module}")
        return getattr(module, self.function)(problem, compiler, means)


# The first is the control, which goes through the same code in the same run.
PAPER_ABLATIONS = {
    f"{PAPER}, whole": _paper(),
    f"{PAPER}, static retrieval": _paper(retrieval="static"),
    f"{PAPER}, no ranker": _paper(ranked=False),
    f"{PAPER}, no refinement": _paper(settings=_NO_REFINEMENT),
    f"{PAPER}, no models": _paper(retrieval=None),
}
SENSITIVITY = {
    f"{PAPER}, as shipped": _paper(),
    **{f"{PAPER}, k = {k}": _paper(candidates=k) for k in (5, 20)},
    **{f"{PAPER}, {count} initial samples": _paper(settings={"perturbations": count}) for count in (5, 20)},
    **{
        f"{PAPER}, {steps} iterations, patience {patience}": _paper(
            settings={"max_steps": steps, "patience": patience}
        )
        for steps, patience in ((10, 2), (40, 10))
    },
}
CORPUS_SIZES = {f"{PAPER}, {share:.0%} of the corpus": _paper(corpus_share=share) for share in CORPUS_SHARES}
PEERS = {
    "level 3": compilers.level3,
    "level 3 over seeds": compilers.OverSeeds(5.0),
    "random search": searches.RandomSearch(5.0),
    "TKET level 2": compilers.TketLevel(2),
    "TKET level 3": compilers.TketLevel(3),
}
SPECIALISTS = {
    "Qiskit's plugins": plugins.best_plugin,
    "Rustiq": plugins.EvolutionPlugin("rustiq"),
    "MCTS": plugins.EvolutionPlugin("mcts"),
    "swap strategy": swap_strategy.on_a_line,
    "Symphony": _Optional("symphony", "compile_step"),
    "BQSKit level 3": _Optional("synthesis", "compile_unitary"),
}
PAPER_RIVALS = {
    "genetic algorithm": searches.genetic,
    PPO: _Optional("ppo", "follow_policy"),
    LLM: llm.ask_model,
}
METHODS: dict[str, Method] = {
    BASELINE: compilers.baseline,
    DEFAULT: Tuner("default", 5.0),
    QUICK: Tuner("default", 1.0),
    LONG: Tuner("default", 10.0),
    LONG_OVER_SEEDS: compilers.OverSeeds(10.0),
    PAPER: Tuner("paper", 15.0),
    BAYESIAN: searches.bayesian,
    **PEERS,
    **SPECIALISTS,
    **PAPER_RIVALS,
    **PAPER_ABLATIONS,
    **SENSITIVITY,
    **CORPUS_SIZES,
}
# TKET has one thread, and the seeds' budget is in core time.
ON_ONE_CORE = {"TKET level 2", "TKET level 3", "level 3 over seeds", LONG_OVER_SEEDS}


@dataclass(frozen=True)
class Study:
    """Its runs are made one circuit at a time, so that a drift in the machine's speed falls on all alike."""

    runs: list[tuple[Setting, str]]
    on_every_circuit: bool = False


STUDIES = {
    "speed": Study([(FROM_ZERO, name) for name in (BAYESIAN, PAPER, QUICK)]),
    "suite": Study([(ANY_INPUT, DEFAULT), (FROM_ZERO, PAPER)], on_every_circuit=True),
    "peers": Study([(ANY_INPUT, name) for name in (DEFAULT, QUICK, *PEERS)]),
    "paper": Study([(FROM_ZERO, name) for name in (PAPER, *PAPER_RIVALS)]),
    "transfer": Study([(Setting(backend), DEFAULT) for backend in (ANY_INPUT.backend, *OTHER_DEVICES)]),
    "ablation": Study([(FROM_ZERO, name) for name in PAPER_ABLATIONS]),
    "sensitivity": Study([(FROM_ZERO, name) for name in (*SENSITIVITY, *CORPUS_SIZES)]),
    "adaptation": Study(
        [(ANY_INPUT, DEFAULT), (FIDELITY, DEFAULT), (TKET, DEFAULT)]
        + [(TKET_FROM_ZERO, name) for name in (BAYESIAN, PAPER)]
    ),
}


@dataclass(frozen=True)
class Contest:
    """QuTuner and the strongest peers on one kind of input, whose names in the rows begin with `prefix`."""

    prefix: str
    setting: Setting = FEZ
    ours: str = LONG
    over_seeds: str = LONG_OVER_SEEDS
    tket: tuple[str, ...] = ("TKET level 2", "TKET level 3")

    @property
    def peers(self) -> tuple[str, ...]:
        return ("level 3", self.over_seeds, *self.tket, *SPECIALISTS)


FILES, WORKLOADS, RECORDS = "files", "workloads", "records"
IN_ORDER, ANY_ORDER = "Hamiltonians in order", "Hamiltonians in any order"
CONTESTS = {
    WORKLOADS: Contest("workloads/"),
    IN_ORDER: Contest("hamiltonians/in_order/"),
    ANY_ORDER: Contest("hamiltonians/any_order/", tket=()),  # TKET gets gates, with no terms to order.
    RECORDS: Contest("records/", NO_DEVICE),
    FILES: Contest("", ANY_INPUT, DEFAULT, "level 3 over seeds"),
}
