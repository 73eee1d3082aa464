"""A tuning result as plain data, which replays with no search and no model."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit

from qutuner import verify
from qutuner.circuits.cost import Cost
from qutuner.circuits.kinds import kinds_of, measures
from qutuner.circuits.read import Source, read_circuit
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.circuits.write import write_atomically
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.compilers.handover import exported_for_caller, for_caller
from qutuner.compilers.interface import PRESETS
from qutuner.compilers.parameters import checked_step, spelled_out
from qutuner.compilers.space import entry_for
from qutuner.devices import Device, load_device
from qutuner.errors import InputError, warn
from qutuner.migration import steps_from_format_1
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import IDLE_WITHOUT, Assumption, Catalogue, PassContext, Stage
from qutuner.problem import Problem
from qutuner.search.options import MAX_SEED, confined, infidelity, one_of, problem_of, whole_number
from qutuner.search.winner import TRUSTED_METHOD, unchecked_warning
from qutuner.steps import Steps, name_of, step_object
from qutuner.workers.jobs import check_result

FORMAT_VERSION = 3
MAX_FILE_BYTES = 1_000_000
_OPTIONAL_FLAGS = ("unmeasured_from_zero", "measured_bits_only")


@dataclass(frozen=True, kw_only=True, eq=False)
class Replay:
    circuit: Any
    compiled: QuantumCircuit  # The same in Qiskit's form, with `.layout` set if there is a device.
    cost: Cost
    verification: verify.Verification
    verification_method: str
    qubits_initially_zero: bool
    measured_bits_only: bool
    tolerance: float
    warnings: tuple[str, ...]


def source_of(circuit: Any) -> Source:
    return circuit if isinstance(circuit, Source) else read_circuit(circuit)


def in_callers_form(compiled: QuantumCircuit, source: Source) -> Any:
    if source.native is None:
        return compiled
    from qutuner.circuits.tket import to_tket

    return to_tket(compiled, source.native, in_place=compiled.layout is None)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Catalogue passes and the settings they ran under. `seed` is the call's; routing has `steps.seed`.

    Each step is text with all its parameters, such as `Beam(effort=50)`. Those left out get their defaults.
    """

    compiler: str
    preset: str
    objective: str
    qubits_initially_zero: bool
    steps: Steps
    seed: int = 42
    initial_layout: tuple[int, ...] | None = None
    unmeasured_from_zero: bool = False  # Tuned from |0...0> with no measurement, which only a user asks for.
    measured_bits_only: bool = False
    tolerance: float = TOLERANCE
    qubits: tuple[int, ...] | None = None
    has_device: bool = True

    def __post_init__(self) -> None:
        catalogue = get_compiler(self.compiler).catalogue
        object.__setattr__(self, "steps", self.steps.map(partial(spelled_out, catalogue)))
        for name, times in Counter(map(name_of, self.steps.names)).items():
            if times > 1 and name in catalogue and catalogue[name].runs_once:
                raise InputError(
                    f"the recipe has {name} {times} times, and each would spend the tolerance. Keep one."
                )

    def __str__(self) -> str:
        return str(self.steps)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "compiler": self.compiler,
            "preset": self.preset,
            "objective": self.objective,
            "qubits_initially_zero": self.qubits_initially_zero,
            **({"unmeasured_from_zero": True} if self.unmeasured_from_zero else {}),
            **({"measured_bits_only": True} if self.measured_bits_only else {}),
            "tolerance": self.tolerance,
            "seed": self.seed,
            "has_device": self.has_device,
            "qubits": None if self.qubits is None else list(self.qubits),
            "initial_layout": None if self.initial_layout is None else list(self.initial_layout),
            "steps": self.steps.to_dict(step_object),
        }

    def dumps(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.dumps().encode())

    @classmethod
    def load(cls, path: str | Path) -> Recipe:
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise InputError(f"a recipe is at most {MAX_FILE_BYTES:,} bytes long.")
            return cls.from_dict(json.loads(data))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except OSError as error:
            raise InputError(f"{path}: cannot read the recipe: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: a recipe is JSON, and this is not: {error}") from None

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Recipe:
        version = whole_number("format_version", _field(data, "format_version", int), 1)
        if version > FORMAT_VERSION:
            raise InputError(
                f"the recipe has format {version}, and this QuTuner reads up to {FORMAT_VERSION}. "
                "Upgrade QuTuner."
            )
        compiler = one_of("compiler", _field(data, "compiler", str), COMPILER_NAMES)
        if version < 3:
            data = {**data, "tolerance": TOLERANCE, "qubits": None, "has_device": True}
        return cls(
            compiler=compiler,
            preset=one_of("preset", _field(data, "preset", str), PRESETS),
            objective=one_of("objective", _field(data, "objective", str), OBJECTIVES),
            qubits_initially_zero=_field(data, "qubits_initially_zero", bool),
            steps=_steps(_field(data, "steps", dict), get_compiler(compiler).catalogue, version),
            seed=whole_number("seed", _field(data, "seed", int), 0, MAX_SEED),
            initial_layout=_qubits(data, "initial_layout"),
            tolerance=infidelity("tolerance", _field(data, "tolerance", float)),
            qubits=_qubits(data, "qubits"),
            has_device=_field(data, "has_device", bool),
            **{key: _field({key: False, **data}, key, bool) for key in _OPTIONAL_FLAGS},
        )

    def apply(
        self,
        circuit: Any,
        backend: Any = None,
        *,
        qubits_initially_zero: bool | None = None,
        measured_bits_only: bool | None = None,
        tolerance: float | None = None,
        qubits: Iterable[int] | None = None,
    ) -> Any:
        """Compile and check a circuit, which need not be the one that was tuned.

        Returns a pytket `Circuit` if one was given, and otherwise a `QuantumCircuit` with `.layout` set.
        For each option, None means as saved. But a recipe that was tuned from |0...0> on a measured
        circuit refuses one that does not measure, which may be a building block.
        """
        return self.replay(
            circuit,
            backend,
            qubits_initially_zero=qubits_initially_zero,
            measured_bits_only=measured_bits_only,
            tolerance=tolerance,
            qubits=qubits,
        ).circuit

    def replay(
        self,
        circuit: Any,
        backend: Any = None,
        *,
        qubits_initially_zero: bool | None = None,
        measured_bits_only: bool | None = None,
        tolerance: float | None = None,
        qubits: Iterable[int] | None = None,
    ) -> Replay:
        """`apply`, together with how sure the result is."""
        source, device = source_of(circuit), self._device(backend)
        from_zero = self._saved_flag(source) if qubits_initially_zero is None else qubits_initially_zero
        bits_only = self.measured_bits_only if measured_bits_only is None else measured_bits_only
        layout = self.initial_layout if source.layout is None else None
        problem = problem_of(
            source,
            device,
            self.objective,
            self.seed,
            from_zero,
            layout,
            bits_only,
            tolerance=self.tolerance if tolerance is None else tolerance,
            qubits=self.qubits if qubits is None else qubits,
        )
        recipe = replace(self, steps=self._steps_under(problem.measured_bits_only, problem.tolerance))
        recipe._require_usable(problem, source.name)
        runner = get_compiler(self.compiler).runner(problem)
        try:
            compiled = runner.compile(recipe.steps)
        except Exception as error:
            raise InputError(f"{source.name}: the recipe fails on this circuit: {error}") from error
        check, phase = check_result(problem, compiled, partial(runner.trace, recipe.steps))
        compiled.global_phase += phase
        level, method = recipe._assurance(check, problem, source.name)
        warn(warnings := (*source.warnings, *([] if check.same else [unchecked_warning(check.detail)])))
        compiled = for_caller(compiled, problem)
        return Replay(
            circuit=in_callers_form(compiled, source),
            compiled=compiled,
            cost=runner.cost(recipe.steps),
            verification=level,
            verification_method=method,
            qubits_initially_zero=problem.from_zero,
            measured_bits_only=problem.measured_bits_only,
            tolerance=problem.tolerance,
            warnings=warnings,
        )

    def export(self, backend: Any = None) -> Any:
        """The recipe as a Qiskit `PassManager` or a pytket `SequencePass`, which checks nothing."""
        device, layout = confined(self._device(backend), self.qubits, self.initial_layout)
        settings = self.qubits_initially_zero, self.seed, self.objective, layout
        context = PassContext(
            device, *settings, measured_bits_only=self.measured_bits_only, tolerance=self.tolerance
        )
        steps = self._steps_under(self.measured_bits_only, self.tolerance)
        return exported_for_caller(get_compiler(self.compiler).export(steps, context), device)

    def _device(self, backend: Any) -> Device:
        if backend is None and self.has_device:
            raise InputError("the recipe was tuned for a device. Give a backend.")
        return load_device(backend)

    def _steps_under(self, measured_bits_only: bool, tolerance: float) -> Steps:
        """A pass that uses one of these freedoms has nothing to do without it."""
        catalogue = get_compiler(self.compiler).catalogue
        freedoms = {
            Assumption.MEASURED_BITS_ONLY: measured_bits_only,
            Assumption.TOLERANCE: tolerance > TOLERANCE,
        }

        def allowed(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(
                name for name in names if all(freedoms.get(need, True) for need in catalogue[name].needs)
            )

        return replace(self.steps, before=allowed(self.steps.before), after=allowed(self.steps.after))

    def _saved_flag(self, source: Source) -> bool:
        if self.qubits_initially_zero and not (self.unmeasured_from_zero or measures(source.circuit)):
            raise InputError(
                f"{source.name}: the recipe assumes that the qubits start as |0...0>, but this circuit does "
                "not measure, so it may be a building block. Pass qubits_initially_zero=True (--from-zero) "
                "if they do, or False (--any-input) to keep its action on every input."
            )
        return self.qubits_initially_zero

    def _require_usable(self, problem: Problem, name: str) -> None:
        space = get_compiler(self.compiler).space(problem, "default")
        own = (*space.baseline.names, *(space.stand_in.names if space.stand_in else ()))
        usable = {*map(name_of, (*space.before, *space.routers, *space.after, *own))}
        for step in self.steps.names:
            needs = get_compiler(self.compiler).catalogue[step].needs - IDLE_WITHOUT
            if needs and name_of(step) not in usable:
                raise InputError(
                    f"{name}: the recipe's {step} holds only for a circuit that is: "
                    f"{', '.join(sorted(needs))}. Tune this circuit instead."
                )

    def _assurance(self, check: verify.Check, problem: Problem, name: str) -> tuple[verify.Verification, str]:
        if check.same and check.level:
            return check.level, check.method
        if check.same is False:
            raise InputError(f"{name}: the recipe gives a wrong circuit ({check.detail}). Tune it instead.")
        catalogue, kinds = get_compiler(self.compiler).catalogue, kinds_of(problem.circuit)
        if untrusted := [step for step in self.steps.names if kinds - catalogue[step].trusted_for]:
            raise InputError(
                f"{name}: the result could not be checked ({check.detail}), and {untrusted[0]} is not "
                "trusted without a check. Tune this circuit instead."
            )
        return verify.Verification.TRUSTED, TRUSTED_METHOD


def _field(data: object, key: str, kind: Any) -> Any:
    if not isinstance(data, Mapping) or key not in data:
        raise InputError(f"this is not a recipe, as it has no {key!r}.")
    if not isinstance(data[key], kind):
        raise InputError(f"the recipe's {key!r} cannot be {data[key]!r}.")
    return data[key]


def _qubits(data: Mapping[str, Any], key: str) -> tuple[int, ...] | None:
    listed = _field(data, key, list | None)
    return None if listed is None else tuple(whole_number("a qubit", qubit, 0) for qubit in listed)


def _steps(data: Mapping[str, Any], catalogue: Catalogue, version: int) -> Steps:
    for part, kind in (("before", list), ("after", list), ("router", dict | str), ("seed", int)):
        _field(data, part, kind)
    whole_number("seed", data["seed"], 0, MAX_SEED)
    if version == 1:
        data = steps_from_format_1(Steps.from_dict(data)).to_dict()

    def read(stage: Stage, saved: list[object]) -> tuple[str, ...]:
        return tuple(_step(each, catalogue, stage) for each in saved)

    before, (router,), after = map(read, Stage, (data["before"], [data["router"]], data["after"]))
    return Steps(before, router, data["seed"], after)


def _step(saved: object, catalogue: Catalogue, stage: Stage) -> str:
    fields = step_object(saved) if isinstance(saved, str) else saved
    if (
        not isinstance(fields, Mapping)
        or not fields.keys() <= {"name", "parameters"}
        or not isinstance(name := fields.get("name"), str)
        or name != name_of(name)
        or not isinstance(parameters := fields.get("parameters", {}), Mapping)
    ):
        example = json.dumps(step_object("Beam(effort=400)"))
        raise InputError(f"{json.dumps(saved, default=repr)} is not a step. Write it like {example}.")
    return checked_step(entry_for(catalogue, name, stage), parameters)
