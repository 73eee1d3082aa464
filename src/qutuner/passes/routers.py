"""Layout and routing in one pass, chosen by the gates that remain at the end."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from qiskit.circuit import QuantumRegister
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Layout, TransformationPass, TranspilerError

from qutuner.circuits.tolerance import ROUNDED
from qutuner.passes import _native
from qutuner.passes.hardware import Hardware
from qutuner.passes.program import Program


class _Router(TransformationPass):
    """`effort` is in nominal milliseconds. It counts work and reads no clock, so a seed fixes the result."""

    def __init__(
        self,
        hardware: Hardware,
        *,
        effort: float,
        seed: int,
        initial_layout: Sequence[int] | None = None,
        from_zero: bool = False,
    ) -> None:
        super().__init__()
        self._hardware = hardware
        self._effort = effort
        self._seed = seed
        self._starts = list(initial_layout or ())
        self._from_zero = from_zero

    @abstractmethod
    def _route(self, circuit: _native.Circuit) -> _native.Routed: ...

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        sites = self._hardware.coupling.sites
        if not 0 < dag.num_qubits() <= len(sites) or not set(self._starts) <= set(sites):
            raise TranspilerError("the circuit does not fit on one connected set of working couplers")
        program = Program.of(dag, self.property_set[ROUNDED] or 0.0, self._hardware.has_rzz)
        if program.has_wide_block:
            raise TranspilerError(f"{self.name()} cannot route control flow on several qubits")
        routed = self._route(program.circuit)
        circuit = routed.circuit
        physical = self._lay_out(dag, routed.starts, circuit.ends)
        listing = self._hardware.instructions(circuit, from_zero=False, sweeps=1, seed=self._seed)
        if program.write(listing, physical, self.property_set) is None:
            raise TranspilerError(f"{self.name()} would round away more than the tolerance")
        return physical

    def _lay_out(self, dag: DAGCircuit, starts: list[int], ends: list[int]) -> DAGCircuit:
        """Record both layouts as Qiskit's own routers do, and return an empty DAG on the device."""
        name = "ancilla"
        while name in dag.qregs:
            name += "_"
        spare = sorted(set(range(len(ends))) - set(starts))
        ancillas = QuantumRegister(len(spare), name)
        virtual = [*dag.qubits, *ancillas]
        layout = Layout(dict(zip(virtual, starts + spare, strict=True)))
        for register in (*dag.qregs.values(), ancillas):
            layout.add_register(register)
        physical = dag.copy_empty_like()
        physical.make_physical(len(ends))
        self.property_set["layout"] = layout
        self.property_set["original_qubit_indices"] = {qubit: index for index, qubit in enumerate(virtual)}
        final = Layout(dict(zip(physical.qubits, ends, strict=True)))
        earlier = self.property_set["final_layout"]
        self.property_set["final_layout"] = (
            final if earlier is None else earlier.compose(final, physical.qubits)
        )
        return physical


class BeamRouting(_Router):
    """A beam search over swaps, bridges and Toffoli forms that reorders commuting gates."""

    def _route(self, circuit: _native.Circuit) -> _native.Routed:
        return _native.route_by_swaps(
            circuit, self._hardware.coupling, self._starts, self._effort, self._seed
        )


class SynthesisRouting(_Router):
    """Rebuilds the circuit from its Pauli rotations and Clifford tableau, directly on the couplers."""

    def _route(self, circuit: _native.Circuit) -> _native.Routed:
        coupling = self._hardware.coupling
        return _native.route_by_synthesis(
            circuit, coupling, self._starts, self._from_zero, self._effort, self._seed
        )
