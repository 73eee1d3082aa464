"""A recipe as a pytket pass."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from pytket import Circuit
from pytket import passes as tp
from pytket.circuit import Node
from qiskit import QuantumCircuit

from qutuner.circuits.kinds import measures
from qutuner.circuits.read import read_circuit
from qutuner.circuits.tket import to_tket
from qutuner.compilers.interface import Compiler
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.draft import wires_of
from qutuner.compilers.tket.circuits import TketDraft, in_play
from qutuner.compilers.tket.moves import pytket_moves
from qutuner.compilers.tket.recipes import uses_of
from qutuner.compilers.tket.tools import Mapped, mapping_pass, sequence, spare
from qutuner.passes.entry import PassContext
from qutuner.problem import Problem
from qutuner.steps import Steps


def exported(compiler: Compiler, steps: Steps, context: PassContext) -> tp.SequencePass:
    """One pass, because the steps share an allowance for rounding."""
    uses = uses_of(compiler.catalogue, steps, context)
    transform: Callable[[Circuit], Mapped]
    if any(use.entry.is_native or use.entry.is_structural for use in uses):
        transform = partial(_by_a_runner, compiler, steps, context)
    else:
        transform = partial(_in_pytket, pytket_moves(compiler.catalogue, uses))
    return sequence(mapping_pass(transform, "+".join(steps.names)))


def _in_pytket(moves: Sequence[Move[TketDraft]], circuit: Circuit) -> Mapped:
    draft = TketDraft(circuit, tuple(circuit.qubits), tuple(circuit.qubits))
    for move in moves:
        draft = move.apply(draft)
    return _mapped(circuit, draft)


def _by_a_runner(compiler: Compiler, steps: Steps, context: PassContext, circuit: Circuit) -> Mapped:
    source = read_circuit(circuit)
    settings = context.device, context.from_zero, context.seed, context.objective, context.initial_layout
    bits_only = context.measured_bits_only and measures(source.circuit)
    problem = Problem(
        source.circuit,
        *settings,
        native=source.native,
        measured_bits_only=bits_only,
        tolerance=context.tolerance,
    )
    return _mapped(circuit, _on_nodes(compiler.runner(problem).compile(steps), circuit))


def _on_nodes(compiled: QuantumCircuit, source: Circuit) -> TketDraft:
    circuit = to_tket(compiled, source)
    used = {qubit.index[0] for qubit in circuit.qubits}
    starts, ends = in_play(*wires_of(compiled.layout), source.n_qubits, used)
    for wire in set(starts) - used:
        circuit.add_qubit(Node(wire))
    return TketDraft(circuit, tuple(map(Node, starts)), tuple(map(Node, ends)))


def _mapped(source: Circuit, draft: TketDraft) -> Mapped:
    names = [*source.qubits, *map(spare, draft.starts[source.n_qubits :])]
    starts, ends = (dict(zip(names, wires, strict=True)) for wires in (draft.starts, draft.ends))
    return draft.circuit, starts, ends
