"""Hands Qiskit's C API to the native library."""

from __future__ import annotations

import ctypes
from functools import cache

import qiskit
from qiskit import capi

from qutuner.ir import _native

_FUNCTIONS = (
    *("circuit_borrow_from_python", "circuit_num_instructions", "circuit_instruction_kind"),
    *("circuit_view_instruction", "circuit_gate", "circuit_measure", "circuit_reset"),
    *("param_stride", "param_as_real"),
)
_VIEW = ["name", "qubits", "clbits", "params", "name_len", "num_qubits", "num_clbits", "num_params"]


@cache
def qiskit_api() -> _native.Qiskit:
    if [name for name, _ in capi.QkCircuitInstructionView._fields_] != _VIEW:
        raise RuntimeError(
            f"QuTuner cannot read the circuits of Qiskit {qiskit.__version__}. Upgrade QuTuner."
        )
    functions = {f"qk_{name}": getattr(capi, f"qk_{name}") for name in _FUNCTIONS}
    addresses = {
        name: ctypes.cast(function, ctypes.c_void_p).value or 0 for name, function in functions.items()
    }
    codes = {member.name: member.value.value for member in (*capi.QkGate, *capi.QkOperationKind)}
    return _native.Qiskit(addresses | codes)
