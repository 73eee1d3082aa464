"""The catalogue entries of QuTuner's own passes.

Each entry builds a kernel: a function from a native circuit and an amount of work to another circuit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any

from qiskit.transpiler import TranspilerError

from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.ir import _native
from qutuner.ir._native import Circuit, Work
from qutuner.ir.hardware import Hardware, hardware_of
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext, Setting, Stage
from qutuner.steps import EFFORT, STOP, Steps, step

Kernel = Callable[[Circuit, Work], Circuit]
# How much a router minds a noisy coupler when gates are what counts, in thousandths of a gate.
_CAUTION = Setting(4, 0, 1000, (4, 25))


def quickest(seed: int) -> Steps:
    """The one recipe that no model chooses. It gives a first valid circuit."""
    return Steps(("PairToffolis",), step("Beam", effort=0), seed, ())


def hardware_for(context: PassContext, qubits: int) -> Hardware:
    needed = max(qubits, 1 + max(context.initial_layout or (), default=0))
    return hardware_of(context.device, context.objective, needed)


def with_known_states_used(circuit: Circuit) -> Circuit:
    # Folding hides some known controls and reveals others, so look before and after.
    once = _native.with_known_states_used(_native.without_swaps(circuit))
    return _native.with_known_states_used(_native.folded(once))


def _tidied(circuit: Circuit) -> Circuit:
    """Our routers do this anyway, so a step that has done no more gives back what it was given."""
    return _native.folded(_native.without_swaps(circuit))


def _trim(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    tidy = _tidied(circuit) if context.stage is Stage.BEFORE else circuit
    trimmed = _native.without_unobserved(tidy, context.measured_bits_only, context.ends_at_barrier)
    return circuit if trimmed.is_like(tidy) else trimmed


def _propagate(circuit: Circuit) -> Circuit:
    used = with_known_states_used(circuit)
    return circuit if used.is_like(_tidied(circuit)) else used


def _expand(circuit: Circuit) -> Circuit:
    return (
        _native.folded(_native.lowered(_native.without_swaps(circuit))) if circuit.has_toffolis else circuit
    )


def _recover(circuit: Circuit) -> Circuit:
    """Unless some then pair up, the gates as they were written give the later steps more to cancel."""
    recovered = _native.with_toffolis_recovered(circuit)
    gains = _native.with_toffolis_paired(recovered).cost() < _native.with_toffolis_paired(circuit).cost()
    return recovered if gains else circuit


def _gather(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    """Within bounds, only an angle that the user wrote is known to fit."""
    target = context.device.target
    takes_any_angle = (
        "rzz" in target
        and not target.gate_has_angle_bounds("rzz")
        and not isinstance(target.operation_from_name("rzz").params[0], float)
    )
    return _native.with_free_pairs_gathered(circuit, takes_any_angle)


def _approximate(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    return _native.approximated(circuit, sqrt(context.tolerance) - ROUNDING_BUDGET)


def room_for(
    context: PassContext, circuit: Circuit, caution: int
) -> tuple[_native.Coupling, tuple[int, ...]]:
    starts = context.initial_layout or (range(circuit.qubits) if context.device.is_logical else ())
    coupling = hardware_for(context, circuit.qubits).coupling(caution, None if starts else circuit.qubits)
    if not 0 < circuit.qubits <= len(coupling.sites) or not set(starts) <= set(coupling.sites):
        raise TranspilerError("the circuit does not fit on one connected set of working couplers")
    # A pass before routing may have renamed the wires on which the qubits enter.
    return coupling, tuple(site for _, site in sorted(zip(circuit.starts, starts, strict=False)))


def _beam(context: PassContext, circuit: Circuit, work: Work, caution: int) -> Circuit:
    return _native.route_by_swaps(circuit, *room_for(context, circuit, caution), work, context.seed)


def _periodic_beam(context: PassContext, circuit: Circuit, work: Work, caution: int) -> Circuit:
    return _native.route_periodically(circuit, *room_for(context, circuit, caution), work, context.seed)


def _synthesis(context: PassContext, circuit: Circuit, work: Work, caution: int) -> Circuit:
    return _native.route_by_synthesis(
        circuit, *room_for(context, circuit, caution), context.from_zero, work, context.seed
    )


def _windows(context: PassContext, circuit: Circuit, work: Work, qubits: int) -> Circuit:
    return _native.with_windows_resynthesised(
        circuit, qubits, work, context.seed, context.objective == "depth"
    )


def _latitude(context: PassContext, circuit: Circuit) -> _native.Latitude:
    target, is_routed = context.device.target, context.stage is not Stage.BEFORE
    coupling = hardware_for(context, circuit.qubits).coupling(_CAUTION.default)
    movable = context.qubits if is_routed and not context.device.is_logical else 0
    return _native.Latitude(coupling, is_routed, movable, "cx" in target and "cz" not in target)


def _reroute(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    return _native.with_windows_rerouted(circuit, work, context.seed, context.objective == "depth")


def _rewrite(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    return _native.with_links_annealed(circuit, _latitude(context, circuit), work, context.seed)


def _instantiate(context: PassContext, circuit: Circuit, work: Work, qubits: int) -> Circuit:
    # A result for no device may stand in for its source any number of times.
    may_round = not context.device.is_logical
    latitude = _latitude(context, circuit)
    return _native.with_windows_instantiated(circuit, latitude, qubits, may_round, work, context.seed)


def _anneal(context: PassContext, circuit: Circuit, work: Work) -> Circuit:
    reordered = _native.rescheduled(_native.folded(_native.with_pairs_merged(circuit)))
    return hardware_for(context, circuit.qubits).annealed(reordered, context.from_zero, work, context.seed)


def _plain(rewrite: Callable[[Circuit], Circuit]) -> Callable[..., Circuit]:
    return lambda context, circuit, work: rewrite(circuit)


def _entry(
    name: str,
    kernel: Callable[..., Circuit],
    stages: Iterable[Stage],
    summary: str,
    seconds_per_gate: float,
    efforts: tuple[int, ...] = (),
    needs: Iterable[Assumption] = (),
    **settings: Setting,
) -> CatalogueEntry:
    """An entry with `efforts` is anytime and seeded. The first of them is its default."""

    def build(context: PassContext, effort: int = 0, stop: int = 0, **values: Any) -> Kernel:
        return partial(kernel, context, **values)

    if efforts:
        settings |= {EFFORT: Setting(efforts[0], 0, 10**7, efforts), STOP: Setting(0, 0, 2**62)}
    return CatalogueEntry(
        name,
        build,
        frozenset(stages),
        frozenset(needs),
        summary=summary,
        seeded=bool(efforts),
        seconds_per_gate=seconds_per_gate,
        parameters=settings,
        is_native=True,
    )


OWN_ENTRIES = (
    _entry(
        "PropagateKnownStates",
        _plain(_propagate),
        [Stage.BEFORE],
        "Removes entanglers controlled by a qubit in a known state",
        1e-6,
        needs=[Assumption.ZERO_INPUT],
    ),
    _entry(
        "RecoverToffolis",
        _plain(_recover),
        [Stage.BEFORE],
        "Toffolis from their CX and phase gates, if that lets some pair up",
        1e-6,
    ),
    _entry(
        "MergeToffolis",
        _plain(_native.with_toffolis_merged),
        [Stage.BEFORE],
        "One Toffoli for several that share their controls, share a control and the target, or form a carry",
        5e-7,
    ),
    _entry(
        "PairToffolis",
        _plain(_native.with_toffolis_paired),
        [Stage.BEFORE],
        "Relative-phase Toffolis in compute/uncompute pairs",
        5e-7,
    ),
    _entry(
        "ExpandToffolis",
        _plain(_expand),
        [Stage.BEFORE],
        "Writes Toffolis in two-qubit gates, so that these can cancel with their neighbours",
        2e-6,
    ),
    replace(
        _entry(
            "Approximate",
            _approximate,
            [Stage.BEFORE],
            "Spends the tolerance on the two-qubit rotations that are nearest to a Clifford",
            2e-6,
            needs=[Assumption.TOLERANCE],
        ),
        runs_once=True,
    ),
    _entry(
        "GatherFreeZZ",
        _gather,
        [Stage.BEFORE],
        "ZZ rotations by free angles from their CX gates, each one rzz if the device takes any angle",
        1e-6,
        needs=[Assumption.PARAMETERS],
    ),
    _entry(
        "MirrorPairs",
        _plain(_native.with_pairs_mirrored),
        [Stage.BEFORE],
        "Shortest two-qubit blocks, with a free exchange of their qubits",
        2e-6,
    ),
    _entry(
        "TrimUnobserved",
        _trim,
        [Stage.BEFORE, Stage.AFTER],
        "Removes gates that a measurement hides, or under measured_bits_only all that no bit shows",
        1e-6,
        needs=[Assumption.MEASURED],
    ),
    _entry(
        "Beam",
        _beam,
        [Stage.ROUTER],
        "Beam search over swaps, by the final gate count",
        1e-5,
        (50, 400, 3200),
        caution=_CAUTION,
    ),
    _entry(
        "PeriodicBeam",
        _periodic_beam,
        [Stage.ROUTER],
        "Beam with the same swaps each time that a block repeats, for few distinct layers",
        1e-5,
        (50, 400, 3200),
        needs=[Assumption.DEPTH],
        caution=_CAUTION,
    ),
    _entry(
        "Synthesis",
        _synthesis,
        [Stage.ROUTER],
        "Cliffords and rotations rebuilt on the couplers",
        2e-5,
        (50, 400, 3200),
        caution=_CAUTION,
    ),
    _entry(
        "Windows",
        _windows,
        [Stage.AFTER],
        "Resynthesises windows of a few coupled qubits",
        2e-6,
        (40, 400, 3200),
        qubits=Setting(3, 3, 6, (3, 4, 5)),
    ),
    _entry(
        "Reroute",
        _reroute,
        [Stage.AFTER],
        "The cheapest swaps for each window of a few coupled qubits",
        2e-6,
        (40, 400),
    ),
    _entry(
        "Rewrite",
        _rewrite,
        [Stage.BEFORE, Stage.AFTER],
        "Anneals the entanglers by exact rewrites, through circuits of equal and higher cost",
        4e-6,
        (40, 400, 3200),
    ),
    _entry(
        "Instantiate",
        _instantiate,
        [Stage.BEFORE, Stage.AFTER],
        "Fits the angles of shorter circuits to windows of a few coupled qubits",
        4e-6,
        (40, 400, 3200),
        needs=[Assumption.ANY_ANGLE],
        qubits=Setting(3, 3, 4, (3, 4)),
    ),
    _entry(
        "AnnealOneQubitGates",
        _anneal,
        [Stage.AFTER],
        "Fewest one-qubit gates and least depth around the same entanglers",
        4e-6,
        (60, 480),
    ),
)
