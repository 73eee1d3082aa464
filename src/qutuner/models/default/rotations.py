"""Figures of a circuit as Pauli rotations. Synthesis pays for those, where a router pays for entanglers."""

from __future__ import annotations

import math

import numpy as np

from qutuner.ir.frames import frames_of
from qutuner.ir.outline import CODES, Outline

_RUN = 1200  # Gates that are followed one by one, from the start and from the middle.
_MOST_EVOLUTIONS = 30


def rotation_figures(outline: Outline, entanglers: np.ndarray, width: int) -> dict[str, float]:
    rows = np.flatnonzero(outline.codes < CODES["measure"])
    first_entangler = int(np.argmax(entanglers[rows] > 0)) if len(rows) else 0
    starts = (0, len(rows) // 2) if len(rows) > 2 * _RUN else (0,)
    ends = (max(start, first_entangler) + 2 * _RUN // len(starts) for start in starts)
    runs = [
        frames_of(outline, rows[start:end][-3 * _RUN :], width)
        for start, end in zip(starts, ends, strict=True)
    ]
    opening, later, total = runs[0], runs[-1], float(entanglers.sum()) + 1
    stride = 1 + len(outline.terms) // _MOST_EVOLUTIONS
    parts = [(letters, stride * repeats) for letters, repeats in outline.terms[::stride]]
    parts.append((opening.letters, max(float(entanglers[rows].sum()) / max(opening.entanglers, 1), 1)))

    repeats = np.concatenate([np.full(len(letters), each) for letters, each in parts])
    weights, changes, gaps, is_diagonal, near, far = np.hstack([_columns(letters) for letters, _ in parts])
    rotations, is_wide = repeats.sum() + 1, weights > 1
    wide = repeats * is_wide / (repeats @ is_wide + 1)
    cost = repeats @ (np.minimum(changes, 2 * weights - 2).clip(0) + np.log1p(gaps))
    distinct = len({letters.tobytes() for letters in opening.letters})
    return {
        "rotations": math.log(rotations),
        "rotations for each entangler": math.log(rotations / total),
        "wide rotations for each qubit": math.log(0.1 + repeats @ is_wide / max(width, 1)),
        "weight of rotations": math.log1p(repeats @ weights / rotations),
        "heaviest rotation": math.log1p(weights.max(initial=0)),
        "rotations on two qubits": repeats @ (weights == 2) / rotations,
        "rotations on more": repeats @ (weights > 2) / rotations,
        "weight for each entangler": math.log(0.01 + repeats @ np.maximum(weights - 1, 0) / total),
        "change for each entangler": math.log(0.01 + repeats @ np.minimum(changes, weights) / total),
        "change between rotations": math.log1p(wide @ changes),
        "gaps in rotations": wide @ np.log1p(gaps),
        "cost of rotations": math.log1p(cost + width * max(opening.last_weight - 1, 0)),
        "diagonal rotations": wide @ is_diagonal,
        "anticommuting neighbours": math.sqrt(wide @ near),
        "anticommuting at a distance": math.sqrt(wide @ far),
        "distinct rotations": (1 + distinct) / (1 + len(opening.letters)),
        "weight of the last Clifford": math.log1p(opening.last_weight),
        "later weight": math.log1p(np.count_nonzero(later.letters) / (1 + len(later.letters))),
        "later rotations": math.log((1 + len(later.letters)) / (1 + later.entanglers)),
    }


def _columns(letters: np.ndarray) -> np.ndarray:
    """For each Pauli: its weight, where it differs from the one before, the idle qubits within its span,
    whether it is diagonal, and how often it anticommutes with those just before it and with earlier ones."""
    if not letters.size:
        return np.zeros((6, len(letters)))
    acts = letters > 0
    weights = acts.sum(1)
    spans = letters.shape[1] - acts.argmax(1) - acts[:, ::-1].argmax(1)

    def anticommutes(distance: int) -> np.ndarray:
        earlier = np.roll(letters, distance, axis=0)
        return np.count_nonzero(acts & (earlier > 0) & (letters != earlier), axis=1) % 2

    changes, is_diagonal = (letters != np.roll(letters, 1, axis=0)).sum(1), ~(letters & 1).any(1)
    near, far = ((anticommutes(distance) + anticommutes(3 * distance)) / 2 for distance in (1, 11))
    return np.array([weights, changes, (spans - weights) * (weights > 0), is_diagonal, near, far])
