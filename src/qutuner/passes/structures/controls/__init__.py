"""Steps for gates with many controls and for adders. Each leaves what the later ones rebuild."""

from __future__ import annotations

from collections.abc import Callable

from qiskit import QuantumCircuit

from qutuner.passes.entry import CatalogueEntry, Setting
from qutuner.passes.structures.controls.adders import find_adders
from qutuner.passes.structures.controls.distribution import find_distributions
from qutuner.passes.structures.controls.kinds import Contents, Holding
from qutuner.passes.structures.controls.ladders import Shape
from qutuner.passes.structures.controls.recovery import find_written_out, may_have_written_out_controls
from qutuner.passes.structures.controls.shared_controls import find_shared_controls
from qutuner.passes.structures.controls.wide_gates import find_ladders
from qutuner.passes.structures.controls.wrappers import find_wrappers
from qutuner.passes.structures.entry import shared_look, structure_entry

_MOST_ANCILLAS = 2048

_contents_of = shared_look(lambda circuit: Contents().of(circuit))
_may_be_written_out = shared_look(may_have_written_out_controls)


def _holding(wanted: Holding) -> Callable[[QuantumCircuit], bool]:
    return lambda circuit: wanted in _contents_of(circuit)


def _written_out_or(wanted: Holding) -> Callable[[QuantumCircuit], bool]:
    return lambda circuit: wanted in _contents_of(circuit) or _may_be_written_out(circuit)


def _may_share_controls(circuit: QuantumCircuit) -> bool:
    return circuit.count_ops().get("mcx", 0) > 1 or _written_out_or(Holding.WRAPPER)(circuit)


ENTRIES: tuple[CatalogueEntry, ...] = (
    structure_entry(
        "OpenWrappers",
        find_wrappers,
        "Opens the gates that hold controlled gates or adders",
        2e-6,
        _holding(Holding.WRAPPER),
    ),
    structure_entry(
        "RecoverControls",
        find_written_out,
        "Gathers gates of three controls or more from their CX and one-qubit gates",
        2e-5,
        _written_out_or(Holding.WRITTEN_OUT),
    ),
    structure_entry(
        "FactorControls",
        find_shared_controls,
        "Takes a run of X gates that share a control as one controlled circuit or adder",
        1e-5,
        _may_share_controls,
    ),
    structure_entry(
        "DistributeControls",
        find_distributions,
        "Controls only those gates of a controlled circuit that no later one undoes",
        2e-6,
        _holding(Holding.CONTROLLED_CIRCUIT),
    ),
    structure_entry(
        "RippleAdders",
        find_adders,
        "Adders, plain or controlled, as carry chains",
        2e-6,
        _holding(Holding.ADDER),
    ),
    structure_entry(
        "ControlLadders",
        find_ladders,
        "Gates with many controls, through ladders of ANDs on borrowed qubits",
        2e-6,
        _written_out_or(Holding.CONTROLLED_GATE),
        shape=Setting(0, 0, max(Shape).value, (0, *map(int, Shape))),
        ancillas=Setting(0, 0, _MOST_ANCILLAS, (0, 1, 4, _MOST_ANCILLAS)),
    ),
)
