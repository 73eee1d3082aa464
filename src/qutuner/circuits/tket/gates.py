"""The gates that both libraries have, and the bits in which pytket keeps conditions."""

from __future__ import annotations

from pytket import Bit, Circuit, OpType
from pytket.unit_id import UnitID

# Each pair has the same matrix, global phase included, once radians are read as half-turns.
QISKIT_NAMES = {
    getattr(OpType, tket): qiskit
    for tket, qiskit in {
        **{name: name.lower() for name in ("X", "Y", "Z", "H", "S", "Sdg", "T", "Tdg", "SX", "SXdg")},
        **{name: name.lower() for name in ("Rx", "Ry", "Rz", "U2", "CRx", "CRy", "CRz", "CU3", "CS", "CSdg")},
        **{name: name.lower() for name in ("CX", "CY", "CZ", "CH", "CSX", "ECR", "SWAP", "CCX", "CSWAP")},
        "noop": "id",
        "U1": "p",
        "U3": "u",
        "CU1": "cp",
        "PhasedX": "r",
        "XXPhase": "rxx",
        "YYPhase": "ryy",
        "ZZPhase": "rzz",
        "ISWAPMax": "iswap",
    }.items()
}
TKET_TYPES = {name: kind for kind, name in QISKIT_NAMES.items()} | {
    "u1": OpType.U1,
    "u3": OpType.U3,
    "cu1": OpType.CU1,
}

_SCRATCH_PREFIX = "tk_SCRATCH_BIT"


def is_scratch(bit: UnitID) -> bool:
    """Whether pytket made the bit to hold a condition."""
    return bit.reg_name.startswith(_SCRATCH_PREFIX)


def scratch_bit(circuit: Circuit, index: int) -> Bit:
    bit = Bit(_SCRATCH_PREFIX, index)
    circuit.add_bit(bit)
    return bit
