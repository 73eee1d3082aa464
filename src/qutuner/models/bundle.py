"""Finding and loading bundles: the trained models for one compiler, objective and preset."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from qutuner.errors import InputError
from qutuner.models.manifest import MANIFEST_FILE, Manifest, read_manifest

if TYPE_CHECKING:
    from qutuner.compilers.interface import Space
    from qutuner.models.advice import Advice
    from qutuner.problem import Problem

SHIPPED = Path(__file__).parent.parent / "bundles"


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: Manifest = read_manifest(folder)

        # Imported late, so that finding a bundle, or refusing one, does not wait for torch.
        from safetensors import SafetensorError

        from qutuner.models.default.advisor import Advisor
        from qutuner.models.selector import Selector

        try:
            self.models = (Advisor if self.manifest.figures else Selector).load(folder, self.manifest)
        except (OSError, SafetensorError, RuntimeError, ValueError, KeyError, TypeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{folder}: the bundle is damaged ({cause}). Copy or train it again.") from error

    def advise(self, problem: Problem, space: Space, budget_s: float | None = None) -> Advice:
        from qutuner.circuits.features import features_of
        from qutuner.compilers import get_compiler
        from qutuner.compilers.efforts import work_within
        from qutuner.compilers.space import suited, trimmed
        from qutuner.models.advice import Advice
        from qutuner.models.default.describing import situation_of
        from qutuner.models.selector import Selector

        compiler = self.manifest.compiler
        if not isinstance(self.models, Selector):
            catalogue = get_compiler(compiler).catalogue
            situation = situation_of(problem, compiler, space := suited(space, catalogue, problem.circuit))
            return self.models.advise(situation, problem.objective, space, catalogue, work_within(budget_s))
        recipes = self.models.suggest(features_of(problem.circuit), problem.from_zero)
        if self.manifest.preset == "paper":
            return Advice(recipes)
        # Such a bundle lacks the steps that gain most, so the shipped one's recipes go between its own.
        shipped = load_bundle(shipped_bundle(compiler, problem.objective, "default"))
        advice = shipped.advise(problem, space, budget_s)
        own = (trimmed(replace(steps, seed=problem.seed), space) for steps in recipes)
        pairs = zip_longest(filter(None, own), advice.recipes)
        return Advice([steps for pair in pairs for steps in pair if steps], advice.ending)


def load_bundle(folder: str | Path) -> Bundle:
    """Load a bundle once. One that was trained again in the same folder is loaded afresh."""
    folder = Path(folder)
    return _load(folder.resolve(), read_manifest(folder).version)


@lru_cache(maxsize=12)
def _load(folder: Path, version: str) -> Bundle:
    return Bundle(folder)


def bundle_objective(objective: str) -> str:
    """The objective whose models may serve this one, where it has none of its own."""
    return "gates" if objective == "depth" else objective


def shipped_bundle(compiler: str, objective: str, preset: str) -> Path:
    name = f"{compiler}-{objective}-{preset}"
    names = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST_FILE}"))
    if name not in names:
        raise InputError(f"No bundle is named {name!r}. Train your own, or use one of: {', '.join(names)}.")
    return SHIPPED / name
