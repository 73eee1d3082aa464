"""How far a compiled circuit may be from its source."""

from math import sqrt

# The largest infidelity that counts as the same, on any input.
TOLERANCE = 1e-5
# Errors can line up, so what adds is their distance in operator norm, whose square bounds the infidelity.
ROUNDING_BUDGET = sqrt(TOLERANCE)
# Our own passes drop gates up to here. The rest is for the last digits of angles, which any pass may lose.
SPENDABLE = 0.9 * ROUNDING_BUDGET
# The key under which passes keep the distance so far in Qiskit's property set.
ROUNDED = "qutuner_rounded"
