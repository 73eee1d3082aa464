"""Whole circuits to and from pytket.

What pytket cannot hold faithfully (control flow, free parameters, delays, a device's own instructions)
waits in a table, and a barrier marks its place. No pass moves a gate across that barrier.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import pi

from pytket import Bit, Circuit, OpType, Qubit
from pytket import passes as tp
from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction, Measure, Reset
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.passmanager import FlowControllerLinear, Task
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from qutuner.circuits.cost import tally
from qutuner.circuits.tket.gates import is_scratch
from qutuner.compilers.draft import Draft
from qutuner.compilers.interface import Problem
from qutuner.compilers.stretches import Gate, instruction
from qutuner.compilers.tket_gates import OP_TYPES, TO_KNOWN_GATES, add_gates, standard_form
from qutuner.compilers.tket_tools import barrier_data, exits_of, sequence

_FIXED_GATES = (
    "h",
    "x",
    "y",
    "z",
    "s",
    "sdg",
    "t",
    "tdg",
    "sx",
    "cx",
    "cy",
    "cz",
    "ch",
    "swap",
    "ccx",
    "cswap",
)
_ROTATIONS = ("u", "rx", "ry", "rz", "p", "cp", "crx", "cry", "crz", "rzz")
_NOT_GATES = ("measure", "reset", "delay", "break_loop", "continue_loop", *sorted(CONTROL_FLOW_OP_NAMES))
_MARKER = re.compile(r"qutuner (\d+)((?: \d+-\d+)*)")
_ORDER = Bit("order", 0)  # Every marker with a classical effect holds this bit, so they keep their order.


@dataclass(frozen=True, eq=False)
class TketDraft:
    """Source qubit `i` enters `circuit` as `starts[i]` and leaves it as `ends[i]`."""

    circuit: Circuit
    starts: tuple[Qubit, ...]
    ends: tuple[Qubit, ...]

    @property
    def size(self) -> int:
        return self.circuit.n_gates

    def signature(self) -> int:
        # Equal circuits can differ in the order of their vertices, which sways passes, so none are merged.
        return id(self)

    def same_as(self, other: TketDraft) -> bool:
        return self is other


class Bridge:
    """One problem's circuit as a pytket circuit, and the way back from anything compiled from that."""

    def __init__(self, problem: Problem) -> None:
        self._source = problem.circuit
        self._held: list[CircuitInstruction] = []
        if problem.native is not None and _is_static(problem.native):
            self.draft = _from_native(problem.native)
        else:
            self.draft = self._from_qiskit(problem)

    def to_qiskit(self, draft: TketDraft, width: int) -> Draft:
        """On `width` wires, numbered as the draft's qubits are."""
        circuit = draft.circuit.copy()
        sequence(tp.DecomposeBoxes(), TO_KNOWN_GATES).apply(circuit)
        out = self._empty(width)
        qubits, clbits = list(out.qubits), list(out.clbits)
        phase = float(circuit.phase) * pi
        for command in circuit.get_commands():
            op, wires = command.op, [qubit.index[0] for qubit in command.qubits]
            op_type = op.type
            if op_type == OpType.Measure:
                out._append(Measure(), [qubits[wires[0]]], [clbits[command.bits[0].index[0]]])
            elif op_type == OpType.Reset:
                out._append(Reset(), [qubits[wires[0]]], [])
            elif op_type == OpType.Barrier:
                if self._held and (marker := _MARKER.fullmatch(barrier_data(op))):
                    out._append(self._held[int(marker[1])].replace(qubits=[qubits[wire] for wire in wires]))
                elif wires:
                    out.barrier(wires)
            elif op_type != OpType.Phase:
                name, angles, extra = standard_form(op_type, [float(turn) for turn in op.params])
                out._append(instruction(Gate(name, angles, wires), qubits))
                phase += extra
        out.global_phase = phase
        exits = exits_of(circuit)
        starts = [qubit.index[0] for qubit in draft.starts]
        ends = [exits[qubit].index[0] for qubit in draft.ends]
        return Draft(circuit_to_dag(out, copy_operations=False), *_with_ancillas(starts, ends, width))

    def _empty(self, width: int) -> QuantumCircuit:
        source = self._source
        name = "q"
        while any(register.name == name for register in source.cregs):
            name += "_"
        empty = QuantumCircuit(QuantumRegister(width, name), source.clbits, *source.cregs)
        for variable in source.iter_input_vars():
            empty.add_input(variable)
        for variable in source.iter_declared_vars():
            empty.add_uninitialized_var(variable)
        for stretch in source.iter_declared_stretches():
            empty.add_stretch(stretch)
        return empty

    def _from_qiskit(self, problem: Problem) -> TketDraft:
        source = problem.circuit
        # With free parameters, only Rz stays a rotation: the gates around it can then be optimised.
        gates = (*_FIXED_GATES, *(("rz",) if source.num_parameters else _ROTATIONS))
        own = sorted(name for name in problem.device.target.operation_names if name.startswith("measure_"))
        unrolled = dag_to_circuit(Draft.of(source).run(_unrolling((*gates, *_NOT_GATES, *own))).dag)
        ranks = range(source.num_qubits) if problem.initial_layout else _pytket_order(source)
        wire = dict(zip(unrolled.qubits, ranks, strict=True))
        circuit = Circuit(source.num_qubits, source.num_clbits)
        for step in unrolled.data:
            wires = [wire[qubit] for qubit in step.qubits]
            if step.name in OP_TYPES and not step.is_parameterized():
                add_gates(circuit, [Gate(step.name, [float(angle) for angle in step.params], wires)])
            elif step.name == "measure":
                circuit.Measure(wires[0], unrolled.find_bit(step.clbits[0]).index)
            elif step.name == "reset":
                circuit.Reset(wires[0])
            elif step.name == "barrier" and step.label is None:
                circuit.add_barrier(wires)
            else:
                self._hold(step, circuit, wires)
        if isinstance(unrolled.global_phase, float):
            circuit.add_phase(unrolled.global_phase / pi)
        qubits = tuple(Qubit(rank) for rank in ranks)
        return TketDraft(circuit, qubits, qubits)

    def _hold(self, step: CircuitInstruction, circuit: Circuit, wires: list[int]) -> None:
        units: list[Qubit | Bit] = [Qubit(wire) for wire in wires]
        if step.clbits or step.is_control_flow() or not wires:
            circuit.add_bit(_ORDER, reject_dups=False)
            units += circuit.bits
        blocks = step.operation.blocks if step.is_control_flow() else ()
        gates = (on for block in blocks for name, on in tally(block) if name not in ("barrier", *_NOT_GATES))
        pairs = sorted({pair for on in gates for pair in combinations(sorted(on), 2)})
        circuit.add_barrier(units, f"qutuner {len(self._held)}" + "".join(f" {a}-{b}" for a, b in pairs))
        self._held.append(step)


def pairs_in_marker(data: str) -> list[tuple[int, int]]:
    """Which of a marker's qubits meet in a gate inside it, so that a router can bring them together."""
    marker = _MARKER.fullmatch(data)
    return [(int(a), int(b)) for a, b in re.findall(r"(\d+)-(\d+)", marker[2] if marker else "")]


@lru_cache(maxsize=8)
def _unrolling(basis: tuple[str, ...]) -> Task:
    translation = generate_translation_passmanager(
        None, list(basis), approximation_degree=1.0, qubits_initially_zero=False
    )
    return FlowControllerLinear([translation.to_flow_controller()])


def _pytket_order(circuit: QuantumCircuit) -> list[int]:
    """Each qubit's place when registers are sorted by name, as in the circuit that level 2 would be given."""
    places = [[(r.name, i) for r, i in circuit.find_bit(qubit).registers] for qubit in circuit.qubits]
    order = sorted(range(len(places)), key=places.__getitem__)
    return sorted(range(len(order)), key=order.__getitem__)


def _is_static(native: Circuit) -> bool:
    """Whether nothing but measurements and barriers touches a bit, and no angle is free."""
    flat = native.copy()
    tp.DecomposeBoxes().apply(flat)
    if flat.is_symbolic() or any(map(is_scratch, native.bits)):
        return False
    return all(
        command.op.type in (OpType.Measure, OpType.Barrier) or len(command.args) == len(command.qubits)
        for command in flat.get_commands()
    )


def _from_native(native: Circuit) -> TketDraft:
    """The caller's own circuit, boxes and all, with its units numbered in order."""
    circuit = native.copy()
    qubits = tuple(Qubit(index) for index in range(circuit.n_qubits))
    names = dict(zip(circuit.qubits, qubits, strict=True))
    circuit.rename_units(names | {bit: Bit(index) for index, bit in enumerate(circuit.bits)})
    return TketDraft(circuit, qubits, qubits)


def _with_ancillas(starts: list[int], ends: list[int], width: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Ancillas are all alike, so each stays on its wire unless a source qubit ends there."""
    taken = set(ends)
    spare = sorted(set(range(width)) - set(starts))
    vacated = iter(sorted(set(starts) - taken))
    return (*starts, *spare), (*ends, *(next(vacated) if wire in taken else wire for wire in spare))
