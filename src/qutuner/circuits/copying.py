"""Copies of a circuit that Qiskit's own would get wrong."""

from __future__ import annotations

import copyreg
import pickle
from collections.abc import Mapping

import cloudpickle
from qiskit import QuantumCircuit
from qiskit.circuit import CASE_DEFAULT, Parameter


def _default_case() -> object:
    return CASE_DEFAULT


# A switch knows its default case by identity, which pickling loses.
copyreg.pickle(type(CASE_DEFAULT), lambda _: (_default_case, ()))
pickled = cloudpickle.dumps  # Unlike pickle, this carries gate classes from a script or a notebook.


def assigned(circuit: QuantumCircuit, values: Mapping[Parameter, float]) -> QuantumCircuit:
    """Qiskit's copies share the gates inside control flow, so assigning to one would change the original."""
    copy = pickle.loads(pickled(circuit)) if circuit.has_control_flow_op() else circuit.copy()
    copy.assign_parameters(values, inplace=True, strict=False)
    return copy
