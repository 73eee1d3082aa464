"""The circuits to measure on, by name. Each is made only when it is needed, in the process that needs it."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.synthesis import LieTrotter

from benchmarks.evaluation.terms import SEED
from qutuner.errors import InputError
from qutuner.pipeline.sources import circuits_in
from qutuner.pipeline.workloads import WORKLOADS, generate

Input = Path | Callable[[], QuantumCircuit]
Inputs = dict[str, Input]


def files_in(folder: Path) -> Inputs:
    return {path.relative_to(folder).as_posix(): path for path in circuits_in(folder)}


def files_listed(listing: Path, folder: Path) -> Inputs:
    """The list has one path on a line, relative to itself."""
    lines = filter(None, listing.read_text(encoding="utf-8-sig").splitlines())
    paths = ((listing.parent / line).resolve() for line in lines)
    return {path.relative_to(folder).as_posix(): path for path in paths}


def workloads(max_qubits: int | None) -> Inputs:
    inputs: Inputs = {}
    for kind, workload in WORKLOADS.items():
        width = max(min(workload.usual, max_qubits or workload.usual), workload.least)
        inputs[f"{kind}_{width}"] = partial(generate, kind, width, seed=SEED)
    return inputs


def hamiltonians_in(folder: Path, *, preserve_order: bool) -> Inputs:
    if not (paths := sorted(folder.glob("*.json"))):
        raise InputError(f"{folder}: not a folder with Hamiltonians. They end in .json.")
    return {path.stem: partial(_trotter_step, path, preserve_order) for path in paths}


def records_in(folder: Path) -> dict[str, int]:
    """The fewest CX gates published for each of the folder's circuits, by its name in `files_in`."""
    records = json.loads((folder / "records.json").read_bytes())
    return {name: records[stem] for name in files_in(folder) if (stem := Path(name).stem) in records}


def _trotter_step(path: Path, preserve_order: bool) -> QuantumCircuit:
    terms = json.loads(path.read_bytes())
    hamiltonian = SparsePauliOp(terms["paulis"], terms["coeffs"])
    circuit = QuantumCircuit(hamiltonian.num_qubits)
    formula = LieTrotter(preserve_order=preserve_order)
    circuit.append(PauliEvolutionGate(hamiltonian, synthesis=formula), circuit.qubits)
    return circuit
