"""Qiskit's synthesis plugins, in each setting that someone who knows the circuit might choose."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import SessionEquivalenceLibrary
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler.passes import HighLevelSynthesis, HLSConfig
from qiskit.transpiler.passes.synthesis.plugin import high_level_synthesis_plugin_names

from benchmarks.evaluation.rivals.routing import best_of, routed
from benchmarks.evaluation.term_order import free_step
from benchmarks.evaluation.terms import Attempt, Inapplicable, Means
from qutuner.circuits.evolutions import EVOLUTION
from qutuner.problem import Problem

_STANDARD = [*get_standard_gate_name_mapping(), "unitary"]
_EXPONENTIAL = "gray_code"  # In the number of controls.
_AFTER_RESETS = "spare qubits are clean"


def best_plugin(problem: Problem, compiler: str, means: Means) -> Attempt:
    """Each plugin for each kind of gate in the circuit but evolutions, with spare qubits and without."""
    width = problem.circuit.num_qubits
    room = min(width, (problem.device.target.num_qubits or width) - width)

    def attempts() -> Iterator[Attempt]:
        for gate in sorted(_gates_with_plugins(problem.circuit) - {EVOLUTION}):
            for plugin in sorted(set(high_level_synthesis_plugin_names(gate)) - {_EXPONENTIAL}):
                for spare in dict.fromkeys((room, 0)):
                    circuit = _synthesised(problem, gate, plugin, {}, spare)
                    if not spare or circuit.num_qubits > width:
                        yield Attempt(routed(problem, circuit), {"choice": f"{gate}.{plugin}"})

    return best_of(problem, attempts())


@dataclass(frozen=True)
class EvolutionPlugin:
    """A rival of its own, since one that passes the cap would take the other plugins' results with it."""

    plugin: str

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        if EVOLUTION not in _gates_with_plugins(problem.circuit):
            raise Inapplicable

        def attempts() -> Iterator[Attempt]:
            for keeps_order in (False, True) if free_step(problem.circuit) else (True,):
                options = {"preserve_order": keeps_order, "upto_phase": True}
                network = _synthesised(problem, EVOLUTION, self.plugin, options)
                yield Attempt(routed(problem, network), network=network)

        return best_of(problem, attempts())


def _gates_with_plugins(circuit: QuantumCircuit) -> set[str]:
    """Those inside other gates too, unless the outer gate has plugins itself."""
    found = set()
    for step in circuit.data:
        if step.name in _STANDARD:
            continue
        if high_level_synthesis_plugin_names(step.name):
            found.add(step.name)
        elif definition := getattr(step.operation, "definition", None):
            found |= _gates_with_plugins(definition)
    return found


def _synthesised(
    problem: Problem, gate: str, plugin: str, options: dict[str, Any], spare: int = 0
) -> QuantumCircuit:
    """With as many of the `spare` qubits as the plugin uses, after the circuit's own."""
    source, borrowed = problem.circuit, QuantumRegister(spare)
    widened = source.copy()
    widened.add_register(borrowed)
    # A reset tells Qiskit that a qubit is clean, without its assuming so of the others.
    resets = widened.copy_empty_like()
    for qubit in borrowed:
        resets.reset(qubit)
    resets.barrier(label=_AFTER_RESETS)  # Or Qiskit may come to a gate on other qubits first.
    synthesis = HighLevelSynthesis(
        HLSConfig(**{gate: [(plugin, options), "default"]}),
        basis_gates=_STANDARD,
        optimization_level=3,
        equivalence_library=SessionEquivalenceLibrary,
        qubits_initially_zero=problem.from_zero,
    )
    built = synthesis(resets.compose(widened))
    steps = built.data[[step.label for step in built.data].index(_AFTER_RESETS) + 1 :]
    used = {qubit for step in steps for qubit in step.qubits}
    circuit = source.copy_empty_like()
    circuit.global_phase = built.global_phase
    circuit.add_bits([qubit for qubit in borrowed if qubit in used])
    for step in steps:
        circuit.append(step)
    return circuit
