"""The presets, as settings of one strategy."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    first_valid_start: bool = False  # Stop trying starts at the first that compiles.
    random_starts: int = 0
    perturbations: int = 0
    max_steps: int | None = None  # Of refinement, which follows the starts and the perturbations.
    patience: int | None = None  # Steps without gain. None: more for larger circuits and budgets.
    least_evaluations: int = 0  # Before which neither of those ends the search.
    guided_share: float = 0.25  # Of refinement, chosen by expected improvement. 1 waits for every result.
    guided_batch: int = 5  # Steps for each fit of the surrogate, which can take longer than a small circuit.
    weighs_time: bool = True  # Prefer quick passes, and skip those too slow to be worth it.
    screens: bool = False  # Drop weak candidates once they are routed.
    default_budget_s: float | None = None  # When the caller sets no limit. None: the plan ends by itself.


PLANS = {
    "default": Plan(screens=True, default_budget_s=10.0),
    "paper": Plan(
        first_valid_start=True,
        perturbations=10,
        max_steps=20,
        patience=5,
        guided_share=1.0,
        guided_batch=1,
        weighs_time=False,
    ),
}
