"""A native circuit's history, as the links of a certificate."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qutuner.circuits.certificate import Change, Other, Snapshot
from qutuner.ir import _native
from qutuner.ir.reading import Origin


def history_of(circuit: _native.Circuit, since: _native.Circuit | None = None) -> list[_native.Record]:
    """From the circuit that was read, or from the one after `since`."""
    chain, known = [circuit.record], since and since.record
    while chain[-1] is not known and (earlier := chain[-1].previous) is not None:
        chain.append(earlier)
    return [link for link in reversed(chain) if link is not known]


def snapshots_of(circuit: _native.Circuit, origin: Origin, owned: int) -> list[Callable[[], Snapshot]]:
    """`owned` is the number of the source's qubits."""
    return [partial(_snapshot, link, origin, owned) for link in history_of(circuit)]


def _snapshot(record: _native.Record, origin: Origin, owned: int) -> Snapshot:
    circuit = record.unpacked()
    codes, wires, values, references, fences, windows_before, windows = circuit.arrays()
    source = origin.placed.circuit
    steps = ((origin.fences[number], tuple(on)) for number, on in fences)
    others = [
        Other(step.operation, on, tuple(source.find_bit(bit).index for bit in step.clbits))
        for step, on in steps
    ]
    return Snapshot(
        width=circuit.qubits,
        codes=codes,
        wires=wires,
        values=values,
        references=references,
        symbols=origin.symbols,
        others=others,
        phase=origin.phase + circuit.phase,
        starts=tuple(circuit.starts[:owned]),
        ends=tuple(circuit.ends[:owned]),
        change=Change(circuit.change),
        windows_before=windows_before,
        windows=windows,
    )
