"""Runs one structural step, and compares what it makes with Qiskit's own simulation."""

from dataclasses import replace
from functools import cache

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator, Statevector
from qiskit.transpiler import CouplingMap
from recipes import compiled_and_checked

from qutuner.devices import load_device
from qutuner.passes.entry import Catalogue, PassContext
from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.passes.structures.substituting import substituted
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.pieces.link import replay_substitutions
from qutuner.verify.reading import Draw

CATALOGUE = Catalogue(STRUCTURE_ENTRIES)
COUPLINGS = {
    "line": lambda: CouplingMap.from_line(12),
    "grid": lambda: CouplingMap.from_grid(3, 4),
    "all": lambda: CouplingMap.from_full(12),
}
TARGETS = [
    ("qiskit", "line", ("rz", "sx", "x", "ecr")),
    ("qiskit", "all", ("rz", "ry", "rx", "rzz")),
    ("pytket", "grid", ("rz", "sx", "x", "cx")),
]


@cache
def device(coupling="line", gates=("rz", "sx", "x", "cz")):
    return load_device(GenericBackendV2(12, list(gates), coupling_map=COUPLINGS[coupling](), seed=1))


def found(step, circuit, from_zero=False, coupling="line"):
    return list(CATALOGUE[step].build(PassContext(device(coupling), from_zero, 0))(circuit))


def flat(circuit, level=0):
    gates = ["rz", "ry", "h", "s", "sdg", "x", "sx", "u", "cx"] if not level else ["u", "cx"]
    return transpile(circuit, basis_gates=gates, optimization_level=level, qubits_initially_zero=False)


def replayed(circuit, substitutions, from_zero=False, values=None):
    link = substituted(circuit, substitutions)[1]
    return replay_substitutions(
        circuit, link, Draw(values or {}), Claim(from_zero, False, True), Effort(None)
    )[0]


def rebuilt(step, circuit, from_zero=False, coupling="line"):
    """The step must apply, keep the meaning and the phase within what it declares, and pass the checker."""
    substitutions = found(step, circuit, from_zero, coupling)
    assert substitutions
    result = substituted(circuit, substitutions)[0]
    values = {symbol: 0.4 + index for index, symbol in enumerate(circuit.parameters)}
    first, second = (
        (Statevector if from_zero else Operator)(each.assign_parameters(values)).data
        for each in (circuit, result)
    )
    # Qiskit writes a smooth state to eight digits.
    assert np.linalg.norm(first - second, 2) <= sum(each.rounded for each in substitutions) + 1e-7
    check = replayed(circuit, substitutions, from_zero, {symbol.name: x for symbol, x in values.items()})
    assert check.same and check.level == "proved" and abs(np.exp(1j * check.gap.phase) - 1) < 1e-5
    return result


def compiled(step, circuit, from_zero, compiler, coupling, gates):
    """On a device, with the checker's word for it."""
    return compiled_and_checked(
        circuit, device(coupling, gates), "Beam(effort=0)", (step,), compiler, from_zero
    )


def with_angle_shifted(substitution, name, shift=0.05):
    """In the middle one of the gates of that name."""
    body: QuantumCircuit = substitution.circuit.copy()
    places = [place for place, step in enumerate(body.data) if step.name == name]
    step = body.data[place := places[len(places) // 2]]
    body.data[place] = step.replace(params=[step.params[0] + shift, *step.params[1:]])
    return replace(substitution, circuit=body)


def is_on_line(circuit):
    wires = ([circuit.find_bit(qubit).index for qubit in step.qubits] for step in circuit.data)
    return all(max(each) - min(each) < 2 for each in wires)
