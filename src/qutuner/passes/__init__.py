"""QuTuner's own passes. Each is an ordinary Qiskit pass, right up to global phase."""

from qutuner.passes.hardware import Hardware
from qutuner.passes.phase import phase_between
from qutuner.passes.rewrites import (
    AnnealOneQubitGates,
    MirrorPairs,
    PropagateKnownStates,
    ResynthesiseWindows,
    TrimUnobserved,
)
from qutuner.passes.routers import BeamRouting, SynthesisRouting
from qutuner.passes.toffoli_pairs import PairToffolis

__all__ = [
    "AnnealOneQubitGates",
    "BeamRouting",
    "Hardware",
    "MirrorPairs",
    "PairToffolis",
    "PropagateKnownStates",
    "ResynthesiseWindows",
    "SynthesisRouting",
    "TrimUnobserved",
    "phase_between",
]
