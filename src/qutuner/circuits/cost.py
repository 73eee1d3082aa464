"""What a compiled circuit costs on a device."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, ControlFlowOp, ForLoopOp
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Target

from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.readout import is_readout

WORST_ERROR = 0.999  # A dead coupler reports 1, whose log would hide every other difference.

Tally = Counter[tuple[str, tuple[int, ...]]]


@dataclass(frozen=True)
class Cost:
    """Gate counts, depth, and the natural log of the estimated fidelity (0 with no error data)."""

    two_qubit: int
    one_qubit: int
    depth: int
    log_fidelity: float = 0.0
    uses_dead_coupler: bool = False


def cost_of(circuit: QuantumCircuit | DAGCircuit, target: Target | None = None) -> Cost:
    """Count every branch of control flow, and the body of a `for` loop once for each turn."""
    if isinstance(circuit, DAGCircuit):
        dag, circuit = circuit, dag_to_circuit(circuit, copy_operations=False)
    else:
        dag = None
    uses = tally(circuit)
    widths: Counter[int] = Counter()
    losses = []
    dead = False
    calibrations = dict(target.items()) if target is not None else {}
    for (name, wires), count in uses.items():
        if name in CONTROL_FLOW_OP_NAMES:
            continue
        if name not in ("barrier", "delay") and not is_readout(name):
            widths[len(wires)] += count
        if name in calibrations and (error := getattr(calibrations[name].get(wires), "error", None)):
            losses.append(count * math.log1p(-min(error, WORST_ERROR)))
            dead = dead or (error >= 1 and len(wires) == 2)
    if (depth := _native_depth(circuit, dag, uses)) is None:
        depth = _depth(circuit)
    return Cost(widths[2], widths[1], depth, math.fsum(losses), dead)


def tally(circuit: QuantumCircuit, wires: Sequence[int] | None = None) -> Tally:
    """How often each instruction acts on each tuple of wires, control-flow blocks included."""
    wire_of = dict(zip(circuit.qubits, wires or range(circuit.num_qubits), strict=True)).__getitem__
    # Counting by map and attrgetter runs no Python code for each gate.
    counts = Counter(map(attrgetter("name", "qubits"), instructions_of(circuit)))
    uses = Counter({(name, tuple(map(wire_of, qubits))): count for (name, qubits), count in counts.items()})
    if circuit.has_control_flow_op():
        for step in circuit.data:
            if step.is_control_flow():
                turns = _turns(step.operation)
                for block in step.operation.blocks:
                    for use, count in tally(block, list(map(wire_of, step.qubits))).items():
                        uses[use] += turns * count
    return uses


def _turns(operation: ControlFlowOp) -> int:
    indices = operation.params[0] if isinstance(operation, ForLoopOp) else None
    return len(indices) if isinstance(indices, Sequence) else 1


def _native_depth(circuit: QuantumCircuit, dag: DAGCircuit | None, uses: Tally) -> int | None:
    """The DAG's depth counts barriers, so it serves only if each one lies on every longest path."""
    if circuit.has_control_flow_op() or any(not wires for _, wires in uses):
        return None
    barriers = [(wires, count) for (name, wires), count in uses.items() if name == "barrier"]
    if barriers:
        active = len({wire for _, wires in uses for wire in wires})
        if any(len(wires) < active for wires, _ in barriers):
            return None
    if dag is None:
        dag = circuit_to_dag(circuit, copy_operations=False)
    return dag.depth() - sum(count for _, count in barriers)


def _depth(circuit: QuantumCircuit) -> int:
    """A barrier lines its wires up and adds no layer. Control flow is as deep as its deepest block."""
    levels = dict.fromkeys((*circuit.qubits, *circuit.clbits), 0)
    for step in instructions_of(circuit):
        bits = step.qubits
        if step.is_standard_gate() and len(bits) == 1:
            levels[bits[0]] += 1
            continue
        bits += step.clbits
        if step.is_control_flow():
            layers = max(1, _turns(step.operation) * max(map(_depth, step.operation.blocks), default=0))
        else:
            layers = 0 if step.is_directive() else 1
        level = max(map(levels.__getitem__, bits), default=0) + layers
        for bit in bits:
            levels[bit] = level
    return max(levels.values(), default=0)
