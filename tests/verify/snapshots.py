"""Snapshots made from Qiskit circuits, so that a test can say exactly what a link claims."""

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Change, Code, Other, Snapshot
from qutuner.circuits.placed import Placed
from qutuner.verify._native import Budget
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.links import replay_link
from qutuner.verify.reading import Draw, Reading

PLAIN = {
    "cz": Code.CZ,
    "ccz": Code.CCZ,
    "swap": Code.SWAP,
    "cx": Code.CX,
    "ccx": Code.CCX,
    "reset": Code.RESET,
}


def snapshot_of(placed, change=Change.READ, windows_before=(), windows=None):
    """One operation for each instruction."""
    circuit = placed.circuit
    size, phase, others = len(circuit.data), circuit.global_phase, []
    codes, wires, values = np.zeros(size, np.uint8), np.zeros((size, 3), np.int32), np.zeros((size, 4))
    references = np.full(size, -1, np.int32)
    for index, step in enumerate(circuit.data):
        on, bits = ([circuit.find_bit(bit).index for bit in part] for part in (step.qubits, step.clbits))
        wires[index] = [*on, *bits, 0, 0, 0][:3]
        if step.name in PLAIN or step.name == "measure":
            codes[index] = PLAIN.get(step.name, Code.MEASURE)
        elif step.name in ("rz", "rzz"):
            codes[index], values[index, 0] = Code.RZ if step.name == "rz" else Code.ZZ, step.params[0]
        elif step.is_standard_gate():
            lead = np.angle(np.linalg.det(step.matrix)) / 2
            up, down = step.matrix[:, 0] * np.exp(-1j * lead)
            values[index], phase = (up.real, -down.imag, down.real, -up.imag), phase + lead
        else:
            codes[index], references[index] = Code.OTHER, len(others)
            others.append(Other(step.operation, tuple(on), tuple(bits)))
    numbers = (
        np.array(windows_before, np.int32),
        np.array(range(size) if windows is None else windows, np.int32),
    )
    layout = placed.starts, placed.ends
    return Snapshot(
        circuit.num_qubits, codes, wires, values, references, (), others, phase, *layout, change, *numbers
    )


def numbered(text, width=3, bits=0, starts=None, ends=None):
    """A circuit and its windows from text such as `h 0; 2: rzz 0.3 0 1`, in which 2 is a window's number."""
    circuit, windows = QuantumCircuit(width, bits), []
    for part in filter(str.strip, text.split(";")):
        number, _, rest = part.rpartition(":")
        name, *words = rest.split()
        getattr(circuit, name)(*(float(word) if "." in word else int(word) for word in words))
        windows.append(int(number or -1))
    starts = tuple(range(width)) if starts is None else starts
    return Placed(circuit, starts, ends or starts), windows


def replayed(before, after, snapshot=None, *, from_zero=False, bits_only=False, ends_at_barrier=False):
    """The replay alone, with no other method to fall back on. A wrong global phase gives False too."""
    budget, draw = Budget(1e9, None), Draw({})
    first = Reading.of_circuit(before, draw, budget)
    if snapshot:
        second = Reading.of_snapshot(snapshot, before.circuit.clbits, draw, budget)
    else:
        second = Reading.of_circuit(after, draw, budget)
    phased = not {"measure", "reset", "if_else"} & set(before.circuit.count_ops())
    claim = Claim(from_zero, bits_only, phased, ends_at_barrier=ends_at_barrier)
    answer = replay_link(first, second, snapshot, claim, Effort(None))
    return answer.same and (not phased or abs(np.exp(1j * answer.gap.phase) - 1) < 1e-3)


def holds(first, second, change=Change.WINDOWS, **freedoms):
    (before, windows_before), (after, windows) = first, second
    return replayed(before, after, snapshot_of(after, change, windows_before, windows), **freedoms)
