"""Placement and routing for the PyTKET compiler. Every router is a pytket pass that records its maps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from math import log1p
from typing import Any

from pytket import Circuit, OpType, Qubit
from pytket import passes as tp
from pytket.architecture import Architecture
from pytket.circuit import Command, Node
from pytket.mapping import LexiLabellingMethod, LexiRouteRoutingMethod, MultiGateReorderRoutingMethod
from pytket.placement import GraphPlacement, LinePlacement, NoiseAwarePlacement, Placement
from pytket.predicates import ConnectivityPredicate
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.transpiler import CouplingMap, PassManager
from qiskit.transpiler import passes as qp

from qutuner.circuits.cost import WORST_ERROR
from qutuner.compilers import tket_device
from qutuner.compilers.draft import wires_of
from qutuner.compilers.interface import PassContext
from qutuner.compilers.stretches import Gate, instruction
from qutuner.compilers.tket_circuits import pairs_in_marker
from qutuner.compilers.tket_passes import NO_TIME_LIMIT
from qutuner.compilers.tket_tools import (
    Mapped,
    QubitMap,
    add_command,
    barrier_data,
    empty_like,
    exits_of,
    mapping_pass,
    record_swaps,
    sequence,
    tracked,
)

LEVEL2_TRIALS = 50
QUICK_TRIALS = 8
MATCHES = 200
_HINT = -1.0


def level2_preparation(context: PassContext) -> tp.BasePass:
    return sequence(tp.DecomposeBoxes(), tp.FullPeepholeOptimise())


def level2(context: PassContext) -> tp.BasePass:
    """Level 2's own mapping: LightSabre at seed 0 on every coupler, with implicit swaps made real."""
    architecture = tket_device.whole_architecture(context.device)
    if architecture is None:
        return _unconstrained(context)
    coupling = tket_device.coupling_map(architecture, context.device)
    layout = qp.SabreLayout(
        coupling, max_iterations=2, seed=0, layout_trials=LEVEL2_TRIALS, skip_routing=True
    )
    passes = _sabre_passes(context, coupling, layout, qp.SabreSwap(coupling, seed=0, trials=LEVEL2_TRIALS))
    return sequence(
        tket_device.rebase(context.device),
        tp.RemoveImplicitQubitPermutation(),
        mapping_pass(lambda circuit: _route_by_sabre(circuit, passes, measure_last=False), "LightSabre"),
        tket_device.directed(architecture),
    )


def light_sabre(context: PassContext) -> tp.BasePass:
    """The same router at the recipe's seed, off dead couplers, with implicit swaps kept free."""

    def route(circuit: Circuit) -> Mapped:
        architecture = tket_device.architecture_for(context, circuit.n_qubits)
        assert architecture is not None
        coupling = tket_device.coupling_map(architecture, context.device)
        if context.initial_layout is None:
            trials = {"layout_trials": QUICK_TRIALS, "swap_trials": QUICK_TRIALS}
            passes = PassManager([qp.SabreLayout(coupling, seed=context.seed, max_iterations=4, **trials)])
        else:
            swap = qp.SabreSwap(coupling, "decay", seed=context.seed, trials=QUICK_TRIALS)
            passes = _sabre_passes(context, coupling, None, swap)
        return _route_by_sabre(circuit, passes, measure_last=True)

    if tket_device.whole_architecture(context.device) is None:
        return _unconstrained(context)
    return sequence(_two_qubit_gates(), mapping_pass(route, "LightSabre"), tp.RebaseTket())


def lexi_route(
    placement: Callable[[PassContext, Architecture], Placement],
) -> Callable[[PassContext], tp.BasePass]:
    """pytket's own router, after one of its placements."""

    def build(context: PassContext) -> tp.BasePass:
        def route(circuit: Circuit) -> Mapped:
            architecture = tket_device.architecture_for(context, circuit.n_qubits)
            assert architecture is not None
            fixed = context.initial_layout is not None
            place = _as_given(context) if fixed else tp.PlacementPass(placement(context, architecture))
            return tracked(circuit, [place, _lexi_route(architecture)])

        if tket_device.whole_architecture(context.device) is None:
            return _unconstrained(context)
        return sequence(_two_qubit_gates(), record_swaps(), mapping_pass(route, "LexiRoute"))

    return build


def along_lines(context: PassContext, architecture: Architecture) -> Placement:
    return LinePlacement(architecture, maximum_line_gates=1000, maximum_line_depth=1000)


def by_subgraph(context: PassContext, architecture: Architecture) -> Placement:
    return GraphPlacement(architecture, maximum_matches=1, timeout=NO_TIME_LIMIT)


def by_noise(context: PassContext, architecture: Architecture, gates: int = 100) -> Placement:
    errors = tket_device.error_rates(context.device)
    limits: dict[str, Any] = {"maximum_pattern_gates": gates, "maximum_pattern_depth": gates}
    return NoiseAwarePlacement(
        architecture, **errors, maximum_matches=MATCHES, timeout=NO_TIME_LIMIT, **limits
    )


def reroute(context: PassContext) -> tp.BasePass:
    """Routes again, from where the qubits stand, after a pass that pays no heed to the couplers."""

    def route(circuit: Circuit) -> Mapped:
        nodes = [qubit.index[0] for qubit in circuit.qubits]
        architecture = tket_device.architecture_for(context, len(nodes), nodes)
        whole = tket_device.whole_architecture(context.device)
        if architecture is None or whole is None or ConnectivityPredicate(whole).verify(circuit):
            return _renamed(circuit, {qubit: qubit for qubit in circuit.qubits})
        return tracked(circuit, [_lexi_route(architecture)])

    return sequence(_two_qubit_gates(), record_swaps(), mapping_pass(route, "Reroute"))


def relocate(context: PassContext) -> tp.BasePass:
    """Moves a routed circuit, gate for gate, to the least noisy placement that pytket finds for it."""

    def move(circuit: Circuit) -> Mapped:
        here = {qubit: qubit for qubit in circuit.qubits}
        architecture = tket_device.architecture_for(context, circuit.n_qubits)
        if architecture is None or context.initial_layout is not None:
            return _renamed(circuit, here)
        uses = [(c.op.type, c.qubits) for c in circuit.get_commands() if c.op.type != OpType.Barrier]
        pairs = list(dict.fromkeys(tuple(sorted(qubits)) for _, qubits in uses if len(qubits) == 2))
        shape = empty_like(Circuit(), circuit.qubits)
        for pair in pairs:
            shape.CX(*pair)
        found = by_noise(context, architecture, len(pairs) + 1).get_placement_maps(shape, MATCHES)
        couplers = {frozenset(edge) for edge in architecture.coupling}
        complete = (_completed(placed, circuit.qubits, architecture) for placed in found)
        fitting = [m for m in complete if all(frozenset((m[a], m[b])) in couplers for a, b in pairs)]
        return _renamed(circuit, max([here, *fitting], key=_log_fidelity(context, uses)))

    return mapping_pass(move, "Relocate")


def _completed(placed: dict[Qubit, Node], qubits: Sequence[Qubit], architecture: Architecture) -> QubitMap:
    nodes = set(architecture.nodes)
    free = iter(sorted(nodes - set(placed.values())))
    return {qubit: placed[qubit] if placed.get(qubit) in nodes else next(free) for qubit in qubits}


def _log_fidelity(
    context: PassContext, uses: Sequence[tuple[OpType, list[Qubit]]]
) -> Callable[[QubitMap], float]:
    errors = tket_device.error_rates(context.device)
    links = {frozenset(edge): error for edge, error in errors["link_errors"].items()}
    counts = Counter((op_type == OpType.Measure, tuple(qubits)) for op_type, qubits in uses if qubits)

    def error(measured: bool, nodes: list[Qubit]) -> float:
        if len(nodes) > 1:
            return min(links.get(frozenset(nodes), 0.0), WORST_ERROR)
        return min(errors["readout_errors" if measured else "node_errors"].get(nodes[0], 0.0), WORST_ERROR)

    return lambda moved: sum(
        count * log1p(-error(measured, [moved[qubit] for qubit in qubits]))
        for (measured, qubits), count in counts.items()
    )


def _two_qubit_gates() -> tp.BasePass:
    return sequence(tp.DecomposeBoxes(), tp.DecomposeMultiQubitsCX())


def _lexi_route(architecture: Architecture) -> tp.BasePass:
    methods = [LexiLabellingMethod(), MultiGateReorderRoutingMethod(), LexiRouteRoutingMethod()]
    return sequence(
        tp.CustomRoutingPass(architecture, methods), tp.NaivePlacementPass(architecture), tp.RebaseTket()
    )


def _unconstrained(context: PassContext) -> tp.BasePass:
    return sequence(_two_qubit_gates(), _as_given(context))


def _as_given(context: PassContext) -> tp.BasePass:
    def place(circuit: Circuit) -> Mapped:
        wires = context.initial_layout or range(circuit.n_qubits)
        return _renamed(
            circuit, {qubit: Node(wire) for qubit, wire in zip(circuit.qubits, wires, strict=True)}
        )

    return mapping_pass(place, "Place")


def _renamed(circuit: Circuit, names: QubitMap) -> Mapped:
    circuit = circuit.copy()
    circuit.rename_units(names)
    return circuit, names, names


def _sabre_passes(
    context: PassContext, coupling: CouplingMap, layout: qp.SabreLayout | None, swap: qp.SabreSwap
) -> PassManager:
    first = layout if context.initial_layout is None else qp.SetLayout(list(context.initial_layout))
    return PassManager(
        [first, qp.FullAncillaAllocation(coupling), qp.EnlargeWithAncilla(), qp.ApplyLayout(), swap]
    )


def _route_by_sabre(circuit: Circuit, passes: PassManager, measure_last: bool) -> Mapped:
    """Sabre sees only numbered stand-ins, so conditions, symbols and classical logic come through whole."""
    commands = circuit.get_commands()
    last = _final_measurements(commands) if measure_last else set()
    routed = passes.run(_stand_ins(circuit, commands, last))
    starts, ends = wires_of(routed.layout)
    start, end = (
        {q: Node(w) for q, w in zip(circuit.qubits, wires, strict=False)} for wires in (starts, ends)
    )
    node = {qubit: Node(wire) for wire, qubit in enumerate(routed.qubits)}
    used = {node[qubit] for qubit in {qubit for step in routed.data for qubit in step.qubits}}
    out = empty_like(circuit, sorted(used.union(start.values())))
    for step in routed.data:
        nodes = [node[qubit] for qubit in step.qubits]
        if step.name == "swap":
            out.add_gate(OpType.SWAP, nodes)
        elif (number := float(step.params[0] if step.params else step.label)) != _HINT:
            command = commands[int(number)]
            add_command(out, command, dict(zip(command.qubits, nodes, strict=True)))
    for number in sorted(last):
        add_command(out, commands[number], end)
    return out, start, {qubit: end[wire] for qubit, wire in exits_of(circuit).items()}


def _final_measurements(commands: Sequence[Command]) -> set[int]:
    last = {unit: number for number, command in enumerate(commands) for unit in command.args}
    return {
        number
        for number in set(last.values())
        if commands[number].op.type == OpType.Measure
        and all(last[u] == number for u in commands[number].args)
    }


def _stand_ins(circuit: Circuit, commands: Sequence[Command], left_out: set[int]) -> QuantumCircuit:
    shape = QuantumCircuit(circuit.n_qubits, circuit.n_bits)
    qubits = list(shape.qubits)
    index = {unit: i for units in (circuit.qubits, circuit.bits) for i, unit in enumerate(units)}
    for number, command in enumerate(commands):
        if number in left_out:
            continue
        op, on = command.op, command.qubits
        wires = [index[qubit] for qubit in on]
        bits = list(dict.fromkeys(index[unit] for unit in command.args if unit not in on))
        if op.type == OpType.Barrier:
            for first, second in pairs_in_marker(barrier_data(op)):
                shape.rzz(_HINT, wires[first], wires[second])
            shape.append(_Fence("fence", len(wires), len(bits), [], label=str(number)), wires, bits)
        elif bits or not wires:
            shape.append(Instruction("classical", len(wires), len(bits), [number]), wires, bits)
        else:
            shape._append(
                instruction(Gate("rz" if len(wires) == 1 else "rzz", [float(number)], wires), qubits)
            )
    return shape


class _Fence(Instruction):
    """A barrier that can hold classical bits too."""

    _directive = True
