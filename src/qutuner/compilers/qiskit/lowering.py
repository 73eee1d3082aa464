"""Turns user gates and high-level objects into the standard gates that every pass understands."""

from __future__ import annotations

from functools import lru_cache

from qiskit.circuit import CONTROL_FLOW_OP_NAMES, SessionEquivalenceLibrary
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.passmanager import FlowControllerLinear, Task
from qiskit.transpiler.passes import HighLevelSynthesis, HLSConfig, UnitarySynthesis

from qutuner.circuits.vocabulary import JUMPS
from qutuner.compilers.qiskit.draft import Draft
from qutuner.devices import Device

LOWERED = frozenset(
    {name for name, gate in get_standard_gate_name_mapping().items() if gate.num_qubits <= 3}
    | {*CONTROL_FLOW_OP_NAMES, "barrier", "store", *JUMPS}
)

PAULI_NETWORKS = "PauliNetworks"  # The step that changes how a recipe lowers its source.


def lower(draft: Draft, device: Device, from_zero: bool, pauli_networks: bool = False) -> Draft:
    """Standard gates on up to three qubits stay whole, and so do the device's own instructions."""
    if draft.dag.count_ops().keys() <= LOWERED:
        return draft
    return draft.run(_lowering(LOWERED.union(device.target.operation_names), from_zero, pauli_networks))


@lru_cache(maxsize=16)
def _lowering(kept: frozenset[str], from_zero: bool, pauli_networks: bool) -> Task:
    return FlowControllerLinear(
        [
            UnitarySynthesis(["u", "cx"], approximation_degree=1.0),
            HighLevelSynthesis(
                # The default scatters a Hamiltonian over all pairs, which a router cannot undo.
                hls_config=HLSConfig(PauliEvolution=["default" if pauli_networks else "basic"]),
                basis_gates=sorted(kept),
                equivalence_library=SessionEquivalenceLibrary,
                qubits_initially_zero=from_zero,
                optimization_level=3,
            ),
        ]
    )
