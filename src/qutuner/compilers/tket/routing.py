"""Placement and routing for the PyTKET compiler. Every router is a pytket pass that records its maps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import log1p
from typing import Any

from pytket import Circuit, OpType, Qubit
from pytket import passes as tp
from pytket.architecture import Architecture
from pytket.circuit import Node
from pytket.mapping import LexiLabellingMethod, LexiRouteRoutingMethod, MultiGateReorderRoutingMethod
from pytket.placement import GraphPlacement, LinePlacement, NoiseAwarePlacement, Placement
from qiskit.transpiler import CouplingMap, PassManager
from qiskit.transpiler import passes as qp

from qutuner.circuits.cost import WORST_ERROR
from qutuner.compilers.tket import device as tket_device
from qutuner.compilers.tket.circuits import pairs_in_marker
from qutuner.compilers.tket.gates import ONE_QUBIT_TYPES
from qutuner.compilers.tket.holding import around_free_angles, is_gate_or_stands_for_one
from qutuner.compilers.tket.passes import NO_TIME_LIMIT
from qutuner.compilers.tket.sabre import route_by_sabre, sabre_passes
from qutuner.compilers.tket.tools import (
    Mapped,
    QubitMap,
    barrier_data,
    empty_like,
    mapping_pass,
    record_swaps,
    sequence,
    tracked,
)
from qutuner.devices import Device
from qutuner.passes.entry import PassContext

LEVEL2_TRIALS = 50
QUICK_TRIALS = 8
MATCHES = 200


def level2_preparation(context: PassContext) -> tp.BasePass:
    return around_free_angles(
        sequence(tp.DecomposeBoxes(), tp.FullPeepholeOptimise()), "FullPeepholeOptimise"
    )


def level2(context: PassContext) -> tp.BasePass:
    """Level 2's own mapping, on every coupler: LightSabre at seed 0, with implicit swaps made real.

    Level 2 takes free angles only under `allow_symbolic`, with a placement that stops at a time limit. No
    result may depend on a clock, so those get the better of LightSabre and LineRoute, with swaps kept free.
    """
    architecture = tket_device.whole_architecture(context.device)
    if architecture is None:
        return _unconstrained(context)
    passes = _level2_sabre(context, tket_device.coupling_map(architecture, context.device))
    sabre = mapping_pass(lambda circuit: route_by_sabre(circuit, passes, measure_last=False), "LightSabre")

    def route(circuit: Circuit) -> Mapped:
        if not circuit.is_symbolic():
            return tracked(
                circuit, [tp.RemoveImplicitQubitPermutation(), sabre, tket_device.directed(architecture)]
            )
        routed = [tracked(circuit, [sabre, tp.RebaseTket()])]
        if context.initial_layout is None and not _needs_sabre(circuit):
            placed = sequence(tp.PlacementPass(along_lines(context, architecture)), _lexi_route(architecture))
            routed.append(tracked(circuit, [record_swaps(), placed]))
        return min(routed, key=lambda mapped: mapped[0].n_2qb_gates())

    return sequence(tket_device.rebase(context.device), mapping_pass(route, "Level2"))


def _needs_sabre(circuit: Circuit) -> bool:
    """LexiRoute can fail or hang on conditions, and does not see the gates for which a barrier stands."""
    return circuit.n_gates_of_type(OpType.Conditional) > 0 or any(
        is_gate_or_stands_for_one(op) or pairs_in_marker(barrier_data(op))
        for op in circuit.ops_of_type(OpType.Barrier)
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
            passes = _sabre_from(context.initial_layout, coupling, context.seed)
        return route_by_sabre(circuit, passes, measure_last=True)

    if tket_device.whole_architecture(context.device) is None:
        return _unconstrained(context)
    return sequence(_two_qubit_gates(), mapping_pass(route, "LightSabre"), tp.RebaseTket())


def on_live_couplers(circuit: Circuit, context: PassContext) -> Mapped | None:
    """Level 2's routing on the working couplers alone. None if they cannot hold the circuit."""

    def route(coupling: CouplingMap) -> Mapped | None:
        passes = _level2_sabre(context, coupling)
        router = mapping_pass(lambda plain: route_by_sabre(plain, passes, measure_last=False), "LightSabre")
        return tracked(circuit, [_two_qubit_gates(), router, tp.RebaseTket()])

    return tket_device.on_live_couplers(context.device, route, lambda: None)


def uses_dead_coupler(circuit: Circuit, device: Device) -> bool:
    """Whether a routed circuit does, or would in the blocks that it holds back."""
    dead = tket_device.dead_couplers(device)
    return bool(dead) and not dead.isdisjoint(_pairs(circuit, in_blocks=True))


def lexi_route(
    placement: Callable[[PassContext, Architecture], Placement],
) -> Callable[[PassContext], tp.BasePass]:
    """pytket's own router, or Sabre where that will not do, after one of pytket's placements."""

    def build(context: PassContext) -> tp.BasePass:
        def route(circuit: Circuit) -> Mapped:
            architecture = tket_device.architecture_for(context, circuit.n_qubits)
            assert architecture is not None
            fixed = context.initial_layout is not None
            if _needs_sabre(circuit):
                wires = context.initial_layout or _wires_by(
                    placement(context, architecture), circuit, architecture
                )
                passes = _sabre_from(wires, tket_device.coupling_map(architecture, context.device), 0)
                return _swaps_as_cx(route_by_sabre(circuit, passes, measure_last=True))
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
        if architecture is None or _is_on_live_couplers(circuit, context.device):
            return _renamed(circuit, {qubit: qubit for qubit in circuit.qubits})
        if architecture is tket_device.whole_architecture(context.device) or _needs_sabre(circuit):
            return bring_together(circuit, context.device)
        return tracked(circuit, [_lexi_route(architecture)])

    return sequence(_two_qubit_gates(), record_swaps(), mapping_pass(route, "Reroute"))


def bring_together(circuit: Circuit, device: Device) -> Mapped:
    """Sabre from where the qubits stand, if needed. Unlike LexiRoute it sees gates that are held back."""
    whole = tket_device.whole_architecture(device)
    if whole is None or _is_on_live_couplers(circuit, device):
        return _renamed(circuit, {qubit: qubit for qubit in circuit.qubits})

    def route(coupling: CouplingMap) -> Mapped:
        passes = _sabre_from([qubit.index[0] for qubit in circuit.qubits], coupling, 0)
        return _swaps_as_cx(route_by_sabre(circuit, passes, measure_last=True))

    return tket_device.on_live_couplers(device, route, lambda: route(tket_device.coupling_map(whole, device)))


def _is_on_live_couplers(circuit: Circuit, device: Device) -> bool:
    return tket_device.live_couplers(device).issuperset(_pairs(circuit, in_blocks=False))


def _pairs(circuit: Circuit, in_blocks: bool) -> Iterator[frozenset[int]]:
    for command in circuit.get_commands():
        wires = [qubit.index[0] for qubit in command.qubits]
        if len(wires) > 1 and is_gate_or_stands_for_one(command.op):
            yield frozenset(wires)
        elif len(wires) > 1 and in_blocks:
            yield from (frozenset((wires[a], wires[b])) for a, b in pairs_in_marker(barrier_data(command.op)))


def relocate(context: PassContext) -> tp.BasePass:
    """Moves a routed circuit, gate for gate, to the least noisy placement that pytket finds for it."""

    def move(circuit: Circuit) -> Mapped:
        here = {qubit: qubit for qubit in circuit.qubits}
        architecture = tket_device.architecture_for(context, circuit.n_qubits)
        if architecture is None or context.initial_layout is not None:
            return _renamed(circuit, here)
        uses = [(c.op.type, c.qubits) for c in circuit.get_commands() if is_gate_or_stands_for_one(c.op)]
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


def _wires_by(placement: Placement, circuit: Circuit, architecture: Architecture) -> list[int]:
    placed = _completed(placement.get_placement_map(circuit), circuit.qubits, architecture)
    return [node.index[0] for node in placed.values()]


def _swaps_as_cx(routed: Mapped) -> Mapped:
    tp.RebaseTket().apply(routed[0])
    return routed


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
    # Only a rebase reaches the gates under a condition.
    return sequence(
        tp.DecomposeBoxes(), tp.DecomposeMultiQubitsCX(), tp.AutoRebase({OpType.CX, *ONE_QUBIT_TYPES})
    )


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


def _level2_sabre(context: PassContext, coupling: CouplingMap) -> PassManager:
    if context.initial_layout is None:
        layout = qp.SabreLayout(
            coupling, max_iterations=2, seed=0, layout_trials=LEVEL2_TRIALS, skip_routing=True
        )
    else:
        layout = qp.SetLayout(list(context.initial_layout))
    return sabre_passes(coupling, layout, qp.SabreSwap(coupling, seed=0, trials=LEVEL2_TRIALS))


def _sabre_from(wires: Sequence[int], coupling: CouplingMap, seed: int) -> PassManager:
    swap = qp.SabreSwap(coupling, "decay", seed=seed, trials=QUICK_TRIALS)
    return sabre_passes(coupling, qp.SetLayout(list(wires)), swap)
