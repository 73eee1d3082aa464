"""A problem's circuit as pytket's passes take it, and the way back.

What pytket cannot hold faithfully (loops, switches, some conditions, delays, a device's own instructions)
waits in a table, and a barrier marks its place. No pass moves a gate across that barrier.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any

from pytket import Bit, Circuit, OpType, Qubit
from pytket import passes as tp
from pytket.circuit import Node, Op
from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.passmanager import FlowControllerLinear, Task
from qiskit.transpiler import Target
from qiskit.transpiler.passes import Decompose, UnitarySynthesis
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from qutuner.circuits.conditions import simplest
from qutuner.circuits.cost import tally
from qutuner.circuits.kinds import measures
from qutuner.circuits.qiskit_internals import standard_instruction
from qutuner.circuits.tket.angles import Symbols
from qutuner.circuits.tket.gates import is_scratch
from qutuner.circuits.tket.into_qiskit import IntoQiskit
from qutuner.circuits.tket.into_tket import Condition, IntoTket, needs_no_scratch_bit
from qutuner.circuits.vocabulary import JUMPS
from qutuner.compilers.qiskit.draft import Draft
from qutuner.compilers.qiskit.free_angles import FreeAngles
from qutuner.compilers.qiskit.lowering import LOWERED
from qutuner.compilers.states import ForeignDraft
from qutuner.compilers.tket.gates import OP_TYPES, TO_KNOWN_GATES, add_unitary
from qutuner.compilers.tket.holding import release
from qutuner.compilers.tket.tools import barrier_data, exits_of, sequence
from qutuner.problem import Problem

_FIXED_GATES = (
    *("h", "x", "y", "z", "s", "sdg", "t", "tdg", "sx"),
    *("cx", "cy", "cz", "ch", "swap", "ccx", "cswap"),
)
_ROTATIONS = ("u", "rx", "ry", "rz", "p", "cp", "crx", "cry", "crz", "rxx", "ryy", "rzz")
_NOT_GATES = ("measure", "reset", "delay", *sorted(JUMPS | CONTROL_FLOW_OP_NAMES))
_CONVERTED = frozenset({*OP_TYPES, "measure", "reset"})
_MARKER = re.compile(r"qutuner (\d+)((?: \d+-\d+)*)")
_ORDER = Bit("order", 0)  # Every marker with a classical effect holds this bit, so they keep their order.


@dataclass(frozen=True, eq=False)
class TketDraft(ForeignDraft):
    """Source qubit `i` enters `circuit` as `starts[i]` and leaves it as `ends[i]`. Spare qubits follow."""

    circuit: Circuit
    starts: tuple[Qubit, ...]
    ends: tuple[Qubit, ...]
    rounded: float = 0.0  # The most that passes have rounded away, as a distance between operators.
    bounded: tuple[Op, ...] = ()  # Gates with a free angle in bounds, for which barriers stand until the end.
    departure: str = ""  # Why this is not what pytket's passes alone would have given, if it is not.
    bridge: Bridge | None = None  # The way back, unless the circuit was never Qiskit's.

    @property
    def size(self) -> int:
        return self.circuit.n_gates

    def draft(self) -> Draft:
        assert self.bridge is not None
        return self.bridge.to_qiskit(self, self.bridge.width_of(self))


class Bridge:
    """One problem's circuit as a pytket circuit, and the way back from anything compiled from that.

    `begun` is what other steps have already made of the circuit.
    """

    def __init__(self, problem: Problem, begun: Draft | None = None, *, is_routed: bool = False) -> None:
        self._source = problem.circuit
        self._target = problem.device.target
        self._held: list[CircuitInstruction] = []
        self._symbols = Symbols()
        self._phase: Any = 0.0
        self._angles = FreeAngles.of(problem.circuit) if begun is None else begun.angles
        self._may_branch = measures(problem.circuit)  # pytket does not keep the phase of a branch.
        if begun is not None:
            draft = self._from_routed(begun) if is_routed else self._from_unrouted(begun)
        elif problem.native is not None and _is_static(problem.native):
            draft = _from_native(problem.native)
        else:
            draft = self._from_source(problem)
        self.draft = replace(draft, bridge=self)

    @property
    def holds_blocks(self) -> bool:
        """Whether some control flow is hidden from pytket, so that the gates in it are not yet routed."""
        return any(step.is_control_flow() for step in self._held)

    def width_of(self, draft: TketDraft) -> int:
        is_routed = any(qubit.reg_name == "node" for qubit in draft.starts)
        return (is_routed and self._target.num_qubits) or len(draft.starts)

    def to_qiskit(self, draft: TketDraft, width: int) -> Draft:
        """On `width` wires, numbered as the draft's qubits are."""
        circuit = release(draft.circuit, "bounded", draft.bounded) if draft.bounded else draft.circuit.copy()
        sequence(tp.DecomposeBoxes(), TO_KNOWN_GATES).apply(circuit)
        out = self._empty(width)
        out.global_phase = self._phase
        units: dict[Any, Any] = {qubit: out.qubits[qubit.index[0]] for qubit in circuit.qubits}
        units |= {bit: out.clbits[bit.index[0]] for bit in circuit.bits if bit != _ORDER}
        IntoQiskit(out, self._symbols.radians, as_compiled=True, held=self._held_at).write(circuit, units)
        exits = exits_of(circuit)
        starts = [qubit.index[0] for qubit in draft.starts]
        ends = [exits[qubit].index[0] for qubit in draft.ends]
        wires = _with_ancillas(starts, ends, width)
        return Draft(circuit_to_dag(out, copy_operations=False), *wires, self._angles, draft.rounded)

    def _held_at(self, barrier: Op) -> CircuitInstruction | None:
        marker = _MARKER.fullmatch(barrier_data(barrier)) if self._held else None
        return self._held[int(marker[1])] if marker else None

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

    def _from_source(self, problem: Problem) -> TketDraft:
        source = problem.circuit
        draft = self._unrolled(Draft.of(source))
        self._angles = self._angles.allowing(draft.dag, self._target)
        ranks = range(source.num_qubits) if problem.initial_layout else _pytket_order(source)
        qubits = tuple(map(Qubit, ranks))
        return TketDraft(self._converted(draft, dict(enumerate(ranks))), qubits, qubits, draft.rounded)

    def _from_unrouted(self, begun: Draft) -> TketDraft:
        draft = self._unrolled(begun)
        # The routers take an initial layout to be in the order of the circuit's qubits.
        ranks = {wire: rank for rank, wire in enumerate(draft.starts)}
        starts, ends = (tuple(Qubit(ranks[wire]) for wire in wires) for wires in (draft.starts, draft.ends))
        return TketDraft(self._converted(draft, ranks), starts, ends, draft.rounded)

    def _from_routed(self, begun: Draft) -> TketDraft:
        draft = self._unrolled(begun)
        idle = set(draft.dag.idle_wires())
        used = {wire for wire, qubit in enumerate(draft.dag.qubits) if qubit not in idle}
        starts, ends = in_play(draft.starts, draft.ends, self._source.num_qubits, used)
        ranks = {wire: rank for rank, wire in enumerate(sorted(starts))}
        circuit = self._converted(draft, ranks)
        circuit.rename_units({Qubit(rank): Node(wire) for wire, rank in ranks.items()})
        return TketDraft(circuit, tuple(map(Node, starts)), tuple(map(Node, ends)), draft.rounded)

    def _unrolled(self, draft: Draft) -> Draft:
        own = sorted(name for name in self._target.operation_names if name.startswith(("measure_", "reset_")))
        unrolling = _unrolling((*_FIXED_GATES, *_ROTATIONS, "unitary", *_NOT_GATES, *own))
        # Translation leaves a gate that is in a provider's rule unopened, and finds no rule that leads back.
        vendors = Decompose([name for name in self._target.operation_names if name not in (*LOWERED, *own)])
        return draft.run(
            FlowControllerLinear([vendors, unrolling]) if vendors.gates_to_decompose else unrolling
        )

    def _converted(self, draft: Draft, ranks: Mapping[int, int]) -> Circuit:
        """Wire `w` becomes `Qubit(ranks[w])`."""
        unrolled = dag_to_circuit(draft.dag)
        index = {unrolled.qubits[wire]: rank for wire, rank in ranks.items()}
        index |= {clbit: place for place, clbit in enumerate(unrolled.clbits)}
        circuit = Circuit(len(ranks), unrolled.num_clbits)
        converter = _ForPasses(circuit, self._symbols, self._target)
        for step in unrolled.data:
            if self._is_converted(step):
                converter.add(step, index, {})
            elif step.name == "unitary":
                add_unitary(circuit, step.matrix, [index[qubit] for qubit in step.qubits])
            else:
                self._hold(step, circuit, [index[qubit] for qubit in step.qubits])
        self._phase = unrolled.global_phase
        return circuit

    def _is_converted(self, step: CircuitInstruction) -> bool:
        if step.name != "if_else":
            return step.name in _CONVERTED or (step.name == "barrier" and step.label is None)
        inner = [each for block in step.operation.blocks for each in block.data]
        is_plain = bool(inner) and all(each.name in _CONVERTED for each in inner)
        on_one_holder = isinstance(simplest(step.operation.condition), tuple)
        return self._may_branch and is_plain and on_one_holder and needs_no_scratch_bit(step)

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


class _ForPasses(IntoTket):
    def __init__(self, result: Circuit, symbols: Symbols, target: Target) -> None:
        super().__init__(result, symbols.half_turns, OP_TYPES)
        self._symbols = symbols
        self._target = target

    def add(self, step: CircuitInstruction, units: Mapping[Any, Any], condition: Condition) -> None:
        if condition and step.name == "swap":  # pytket's passes would try to make it implicit, and then fail.
            for order in (1, -1, 1):
                super().add(standard_instruction("cx", step.qubits[::order], ()), units, condition)
        else:
            super().add(step, units, condition)

    def angles_of(self, step: CircuitInstruction) -> list[Any]:
        name, target = step.name, self._target
        bounded = step.is_parameterized() and name in target and target.gate_has_angle_bounds(name)
        return [self._symbols.half_turns(angle, verbatim=bounded) for angle in step.params]


def pairs_in_marker(data: str) -> list[tuple[int, int]]:
    """Which of a marker's qubits meet in a gate inside it, so that a router can bring them together."""
    marker = _MARKER.fullmatch(data)
    return [(int(a), int(b)) for a, b in re.findall(r"(\d+)-(\d+)", marker[2] if marker else "")]


@lru_cache(maxsize=8)
def _unrolling(basis: tuple[str, ...]) -> Task:
    translation = generate_translation_passmanager(
        None, list(basis), approximation_degree=1.0, qubits_initially_zero=False
    )
    wide = UnitarySynthesis(["u", "cx"], approximation_degree=1.0, min_qubits=3)
    return FlowControllerLinear([translation.to_flow_controller(), wide])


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


def in_play(
    starts: Sequence[int], ends: Sequence[int], owned: int, used: Collection[int]
) -> tuple[list[int], list[int]]:
    """Where the source's qubits start and end, and then the spare ones that are used or moved."""
    kept = [i for i, start in enumerate(starts) if i < owned or start in used or start != ends[i]]
    return [starts[i] for i in kept], [ends[i] for i in kept]


def _with_ancillas(starts: list[int], ends: list[int], width: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The circuit's qubits, then every other wire in order. Those stay in place."""
    end_of = dict(zip(starts, ends, strict=True))
    entries = (*starts, *sorted(set(range(width)) - set(starts)))
    return entries, tuple(end_of.get(wire, wire) for wire in entries)
