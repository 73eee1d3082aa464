"""Format 1 of recipes, bundles and label shards had no parameters: a step's name stood for their values."""

from __future__ import annotations

from functools import lru_cache

from qutuner.steps import Steps

_STEPS = {
    "Beam": "Beam(caution=4, effort=50)",
    "WideBeam": "Beam(caution=4, effort=400)",
    "Synthesis": "Synthesis(caution=4, effort=50)",
    "WideSynthesis": "Synthesis(caution=4, effort=400)",
    "Windows3": "Windows(effort=40, qubits=3)",
    "Windows5": "Windows(effort=400, qubits=5)",
    "AnnealOneQubitGates": "AnnealOneQubitGates(effort=60)",
}
_NAMES = {step: name for name, step in _STEPS.items()}


def steps_from_format_1(steps: Steps) -> Steps:
    return steps.map(lambda name: _STEPS.get(name, name))


def steps_in_format_1(steps: Steps) -> Steps:
    """For finding what format 1 stored under a digest of the names."""
    return steps.map(lambda step: _NAMES.get(step, step))


@lru_cache(maxsize=1024)
def token_from_format_1(token: str) -> str:
    """A bundle's token, `stage:step`, or its column, `stage:step:metric`."""
    return ":".join(_STEPS.get(part, part) for part in token.split(":"))
