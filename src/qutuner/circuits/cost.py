"""What a compiled circuit costs on a device."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES
from qiskit.converters import dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Target

from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.readout import is_readout
from qutuner.circuits.timing import Tally, coherence_limit, decay_rates, duration_of, timing_of, turns_in

WORST_ERROR = 0.999  # A dead coupler reports 1, whose log would hide every other difference.


@dataclass(frozen=True)
class Cost:
    """Gate counts, depths, and natural logs of estimated fidelities. What a device gives no data for is 0."""

    two_qubit: int
    one_qubit: int
    depth: int
    log_fidelity: float = 0.0  # Of the gates and measurements.
    uses_dead_coupler: bool = False
    two_qubit_depth: int = 0
    distinct_layers: int = 0  # Of two-qubit gates. Noise learning pays for each.
    duration_s: float = 0.0
    idle_log_fidelity: float = 0.0  # Of decay that no gate's error covers, mostly while qubits wait.
    t_gates: int = 0  # `t` and `tdg`, which are among the one-qubit gates too.


def cost_of(circuit: QuantumCircuit | DAGCircuit, target: Target | None = None) -> Cost:
    """Count every branch of control flow, and the body of a `for` loop once for each turn."""
    if isinstance(circuit, DAGCircuit):
        circuit = dag_to_circuit(circuit, copy_operations=False)
    timing = timing_of(circuit, target)
    widths: Counter[int] = Counter()
    rates = decay_rates(target)
    losses, decays = [], [-rate * timing.idle_s.get(wire, 0.0) for wire, rate in enumerate(rates)]
    dead = False
    calibrations = dict(target.items()) if target is not None else {}
    for (name, wires), count in timing.uses.items():
        if name in CONTROL_FLOW_OP_NAMES:
            continue
        error = getattr(calibrations.get(name, {}).get(wires), "error", None) or 0.0
        losses.append(count * (loss := math.log1p(-min(error, WORST_ERROR))))
        dead = dead or (error >= 1 and len(wires) == 2)
        if name not in ("barrier", "delay") and not is_readout(name):
            widths[len(wires)] += count
            limit = coherence_limit(rates, wires, duration_of(target, name, wires))
            decays.append(-count * max(limit + loss, 0.0))
    return Cost(
        two_qubit=widths[2],
        one_qubit=widths[1],
        depth=timing.depth,
        log_fidelity=math.fsum(filter(None, losses)),
        uses_dead_coupler=dead,
        two_qubit_depth=timing.two_qubit_depth,
        distinct_layers=len(timing.layers),
        duration_s=timing.duration_s,
        idle_log_fidelity=math.fsum(filter(None, decays)),
        t_gates=sum(count for (name, _), count in timing.uses.items() if name in ("t", "tdg")),
    )


def tally(circuit: QuantumCircuit, wires: Sequence[int] | None = None) -> Tally:
    """How often each instruction acts on each tuple of wires, control-flow blocks included."""
    wire_of = dict(zip(circuit.qubits, wires or range(circuit.num_qubits), strict=True)).__getitem__
    # Counting by map and attrgetter runs no Python code for each gate.
    counts = Counter(map(attrgetter("name", "qubits"), instructions_of(circuit)))
    uses = Counter({(name, tuple(map(wire_of, qubits))): count for (name, qubits), count in counts.items()})
    if circuit.has_control_flow_op():
        for step in circuit.data:
            if step.is_control_flow():
                turns = turns_in(step.operation)
                for block in step.operation.blocks:
                    for use, count in tally(block, list(map(wire_of, step.qubits))).items():
                        uses[use] += turns * count
    return uses
