"""Whether a pass has left a circuit as it was."""

from __future__ import annotations

from copy import deepcopy

from qiskit.circuit import CONTROL_FLOW_OP_NAMES
from qiskit.dagcircuit import DAGCircuit

from qutuner.circuits.sizes import PLAIN
from qutuner.circuits.vocabulary import JUMPS

# Qiskit compares other operations by building their definitions, which can take seconds.
_COMPARABLE = PLAIN | CONTROL_FLOW_OP_NAMES | JUMPS | {"unitary", "store"}


def is_unchanged(first: DAGCircuit, second: DAGCircuit) -> bool:
    """False may also mean that they could not be compared."""
    names = first.count_ops()
    if names != second.count_ops() or not _COMPARABLE.issuperset(names):
        return False
    if not isinstance(first.global_phase, float):  # Qiskit takes minutes to compare two long sums of symbols.
        if str(first.global_phase) != str(second.global_phase):
            return False
        first, second = deepcopy(first), deepcopy(second)
        first.global_phase = second.global_phase = 0.0
    try:
        return isinstance(second.global_phase, float) and first.structurally_equal(second)
    except ValueError:  # It compares parameters by `==`, and some gates hold arrays.
        return False
