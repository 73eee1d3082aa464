"""Passes that keep the circuit's wires, each a thin cover over a compiled kernel."""

from __future__ import annotations

from abc import abstractmethod

from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Layout, TransformationPass

from qutuner.circuits.tolerance import ROUNDED
from qutuner.passes import _native
from qutuner.passes.hardware import Hardware
from qutuner.passes.program import Program


class _Rewrite(TransformationPass):
    """With `hardware`, for a routed circuit, the result is in the device's gates where they allow it.

    Before routing, `pins_rzz` says that the device has that gate, so that a free angle must stay on it.
    """

    def __init__(self, hardware: Hardware | None = None, *, seed: int = 0, pins_rzz: bool = False) -> None:
        super().__init__()
        self._pins_rzz = pins_rzz if hardware is None else hardware.has_rzz
        self._hardware = hardware
        self._seed = seed

    @abstractmethod
    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit: ...

    def _annealing(self, circuit: _native.Circuit) -> tuple[bool, int]:
        """Whether the one-qubit gates may assume |0...0>, and how many sweeps they get."""
        return False, 1

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        program = Program.of(dag, self.property_set[ROUNDED] or 0.0, self._pins_rzz)
        circuit = self._rewrite(program.circuit)
        if self._hardware is None:
            listing = _native.generic_instructions(circuit)
        else:
            from_zero, sweeps = self._annealing(circuit)
            listing = self._hardware.instructions(
                circuit, from_zero=from_zero, sweeps=sweeps, seed=self._seed
            )
        rewritten = program.write(listing, dag.copy_empty_like(), self.property_set)
        if rewritten is None:
            return dag
        self._record_permutation(dag, circuit.ends)
        return rewritten

    def _record_permutation(self, dag: DAGCircuit, ends: list[int]) -> None:
        """In the form that `ElidePermutations` leaves."""
        if ends == sorted(ends):
            return
        properties, qubits = self.property_set, dag.qubits
        indices = {qubit: index for index, qubit in enumerate(qubits)}
        properties["original_layout"] = Layout(indices)
        properties["original_qubit_indices"] = properties["original_qubit_indices"] or indices
        layout = Layout({qubits[end]: start for start, end in enumerate(ends)})
        earlier = properties["virtual_permutation_layout"]
        properties["virtual_permutation_layout"] = layout.compose(earlier, qubits) if earlier else layout


class MirrorPairs(_Rewrite):
    """Before routing: rewrites each two-qubit block, leaving its qubits exchanged if that is cheaper."""

    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit:
        return _native.with_pairs_mirrored(circuit)


class PropagateKnownStates(_Rewrite):
    """Before routing, from |0...0>: removes the entanglers that a qubit in a known basis state controls."""

    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit:
        # Folding hides some known controls and reveals others, so look before and after.
        once = _native.with_known_states_used(_native.without_swaps(circuit))
        return _native.with_known_states_used(_native.folded(once))

    def gates_removed(self, dag: DAGCircuit) -> int:
        """The CX gates that the known states save, beyond those that folding saves on any input."""
        circuit = Program.of(dag).circuit
        return max(0, _native.folded(_native.without_swaps(circuit)).cost() - self._rewrite(circuit).cost())


class TrimUnobserved(_Rewrite):
    """Removes the gates that a measurement or a reset hides. A circuit that never measures is left alone.

    With `measured_bits_only` it removes all that cannot change a measured bit.
    """

    def __init__(
        self, hardware: Hardware | None = None, *, measured_bits_only: bool = False, pins_rzz: bool = False
    ) -> None:
        super().__init__(hardware, pins_rzz=pins_rzz)
        self._bits_only = measured_bits_only

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        return super().run(dag) if "measure" in dag.count_ops() else dag

    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit:
        if self._hardware is None:
            circuit = _native.folded(_native.without_swaps(circuit))
        return _native.simplified(_native.without_unobserved(circuit, self._bits_only))


class ResynthesiseWindows(_Rewrite):
    """After routing: rebuilds windows of up to `qubits` coupled qubits with fewer entanglers."""

    def __init__(self, hardware: Hardware, *, qubits: int, effort: float, seed: int = 0) -> None:
        super().__init__(hardware, seed=seed)
        self._qubits = qubits
        self._effort = effort

    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit:
        return _native.with_windows_resynthesised(circuit, self._qubits, self._effort, self._seed)


class AnnealOneQubitGates(_Rewrite):
    """After routing: reorders commuting gates for depth, then anneals rotations through the entanglers."""

    def __init__(self, hardware: Hardware, *, effort: float, from_zero: bool = False, seed: int = 0) -> None:
        super().__init__(hardware, seed=seed)
        self._effort = effort
        self._from_zero = from_zero

    def _rewrite(self, circuit: _native.Circuit) -> _native.Circuit:
        return _native.rescheduled(_native.folded(circuit))

    def _annealing(self, circuit: _native.Circuit) -> tuple[bool, int]:
        visits_per_ms, fewest, most = 400, 12, 600
        sweeps = int(visits_per_ms * self._effort / max(circuit.cost(), 1))
        return self._from_zero, min(max(sweeps, fewest), most)
