"""Imported by the test pool's workers, so that they know the faulty passes."""

from search.faulty_passes import FAULTY

from qutuner.compilers import get_compiler

get_compiler("qiskit").catalogue.update(FAULTY)
