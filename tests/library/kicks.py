"""One gate of a provider's, described in three ways. Workers import it from here."""

from math import pi

from library.samples import holding
from qiskit.circuit import Gate, library


class Opaque(Gate):
    def __init__(self, phase):
        super().__init__("kick", 1, [phase])


class Defined(Opaque):
    def _define(self):
        self.definition = holding(library.RGate(pi / 2, self.params[0]))


class ByMatrix(Opaque):
    def __array__(self, dtype=None, copy=None):
        return library.RGate(pi / 2, float(self.params[0])).to_matrix()
