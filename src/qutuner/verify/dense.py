"""Comparing two networks by their whole state vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.verify import gates
from qutuner.verify._native import Budget, Fused, OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.gates import Rows
from qutuner.verify.inputs import preparation, worst_over_inputs
from qutuner.verify.network import Network
from qutuner.verify.verdict import Check, Gap, by_gap

MAX_BITS = 23  # 128 MB for each state.
MAX_UNITARY_QUBITS = 8
_ARRANGE_WORK = 20  # For each amplitude.

State = NDArray[np.complex128]


def compare_unitaries(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    """Every input at once: each qubit starts entangled with a partner that nothing acts on."""
    count = len(source.inputs)
    if claim.from_zero or count > MAX_UNITARY_QUBITS:
        return None

    def prepare(network: Network) -> Rows:
        return gates.bell_pairs(network.inputs, range(network.width, network.width + count))

    gap = _gap(source, compiled, prepare, budget, count, claim.tolerance)
    return by_gap("unitary", gap, "all inputs", claim.tolerance, exact=True)


def compare_from_zero(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    return compare_states(source, compiled, claim, budget) if claim.from_zero else None


def compare_states(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    def gap_on(seed: int | None) -> Gap:
        return _gap(source, compiled, lambda network: preparation(network.inputs, seed), budget)

    gap, inputs = worst_over_inputs(gap_on, claim, budget)
    return by_gap("state vector", gap, inputs, claim.tolerance, exact=claim.from_zero)


def _gap(
    source: Network,
    compiled: Network,
    prepare: Callable[[Network], Rows],
    budget: Budget,
    partners: int = 0,
    tolerance: float = TOLERANCE,
) -> Gap:
    plans = []
    work = 0.0
    for network in (source, compiled):
        fused = network.from_zero(prepare(network), budget, partners)
        wanted = [*network.outputs, *range(network.width, network.width + partners)]
        bits, gate_work = fused.dense_cost(wanted)
        if bits > MAX_BITS:
            raise OutOfBudget
        work += gate_work + _ARRANGE_WORK * 2**bits
        plans.append((network, fused, wanted))
    if work > budget.work:
        raise OutOfBudget
    first, second = (_final_state(*plan, budget) for plan in plans)
    infidelity = 1 - overlap(first, second, budget) ** 2
    if not (source.pure and compiled.pure):
        return Gap(infidelity)
    if partners and infidelity <= tolerance < infidelity * 2 ** (partners + 1):
        infidelity = _worst_infidelity(*(state.reshape(2**partners, -1) for state in (first, second)))
    return Gap(infidelity, float(np.angle(np.vdot(first, second))))


def _worst_infidelity(first: State, second: State) -> float:
    """Of two nearly equal operators, on an even superposition of the inputs whose phases differ most."""
    ratios = np.linalg.eigvals(len(first) * first.conj().T @ second)
    spread = min(np.ptp(np.angle(ratios / ratios[0])), np.pi)
    return float(1 - (np.abs(ratios).min() * np.cos(spread / 2)) ** 2)


def _final_state(network: Network, fused: Fused, wanted: list[int], budget: Budget) -> State:
    """Amplitudes by outcome, kept wires and discarded wires, for the part where spare wires are |0>."""
    amplitudes, bit_of, at_zero = fused.simulate(wanted, budget)
    budget.spend(_ARRANGE_WORK * amplitudes.size)
    spare = [wire for wire in network.spare if bit_of[wire] >= 0]
    weight = np.prod([at_zero[wire] for wire in network.spare if bit_of[wire] < 0])
    arranged = by_bits(amplitudes, [bit_of[wire] for wire in (*spare, *wanted)])
    outcomes = 2 ** len(network.observed)
    shape = (2 ** len(spare), outcomes, 2 ** len(wanted) // outcomes, -1)
    return arranged.reshape(shape)[0] * weight


def by_bits(amplitudes: State, leading: list[int]) -> State:
    """The amplitudes with one axis for each bit of the index, the given bits first."""
    count = amplitudes.size.bit_length() - 1
    axes = [count - 1 - bit for bit in leading]
    return np.moveaxis(amplitudes.reshape((2,) * count), axes, range(len(axes)))


def overlap(first: State, second: State, budget: Budget) -> float:
    """The root of the fidelity of two states whose axes are: measured, kept, discarded."""
    if first.shape[1] == 1:
        return float(np.sum(np.linalg.norm(first, axis=2) * np.linalg.norm(second, axis=2)))
    if first.shape[2] == second.shape[2] == 1:
        return float(np.abs(np.vecdot(first[..., 0], second[..., 0])).sum())
    first, second = _fewest_columns(first, budget), _fewest_columns(second, budget)
    budget.spend(first.size * second.shape[2] * (1 if second.shape[2] == 1 else 4))
    # Uhlmann's theorem: the best match over whatever was done to the discarded wires.
    return float(np.linalg.svd(first.conj().mT @ second, compute_uv=False).sum())


def _fewest_columns(state: State, budget: Budget) -> State:
    if state.shape[2] <= state.shape[1]:
        return state
    budget.spend(2 * state.size * state.shape[1])
    return np.asarray(np.linalg.qr(state.mT, mode="r")).mT
