"""A small target of each shape that a compiler must handle."""

import numpy as np
from qiskit.circuit import IfElseOp, Measure, Parameter, Reset
from qiskit.circuit.library import CZGate, RXGate, RXXGate, RYGate, RZGate, RZZGate, SXGate, XGate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, InstructionProperties, Target


def generic(gate, coupling):
    backend = GenericBackendV2(
        coupling.size(), [gate, "rz", "sx", "x"], coupling_map=coupling, control_flow=True, seed=5
    )
    return backend.target


def fractional():
    target = Target(num_qubits=5)
    each = {(qubit,): InstructionProperties(error=1e-4) for qubit in range(5)}
    pairs = {edge: InstructionProperties(error=1e-2) for edge in CouplingMap.from_line(5).get_edges()}
    angle = Parameter("angle")
    for gate in (RZGate(angle), RXGate(angle), SXGate(), XGate(), Measure(), Reset()):
        target.add_instruction(gate, each)
    target.add_instruction(CZGate(), pairs)
    target.add_instruction(RZZGate(angle), pairs, angle_bounds=[(0, np.pi / 2)])
    target.add_instruction(IfElseOp, name="if_else")
    return target


def ion_trap():
    target = Target(num_qubits=5)
    angle = Parameter("angle")
    for gate in (RXGate(angle), RYGate(angle), RZGate(angle), RXXGate(angle), Measure(), Reset()):
        target.add_instruction(gate)
    target.add_instruction(IfElseOp, name="if_else")
    return target


def with_dead_coupler():
    target = generic("cx", CouplingMap.from_ring(5))
    for edge in ((0, 1), (1, 0)):
        target.update_instruction_properties("cx", edge, InstructionProperties(error=1.0))
    return target


TARGETS = {
    "cx line": lambda width=6: generic("cx", CouplingMap.from_line(width)),
    "one-way cx": lambda: generic("cx", CouplingMap([(0, 1), (2, 1), (2, 3), (4, 3)])),
    "one-way ecr": lambda: generic("ecr", CouplingMap([(1, 0), (1, 2), (3, 1), (3, 4)])),
    "cz grid": lambda: generic("cz", CouplingMap.from_grid(2, 3)),
    "fractional": fractional,
    "ion trap": ion_trap,
    "dead coupler": with_dead_coupler,
}


def assert_fits(circuit, target, wires=None):
    for step in circuit.data:
        on = tuple(
            (wires or range(circuit.num_qubits))[circuit.find_bit(qubit).index] for qubit in step.qubits
        )
        if step.is_control_flow():
            for block in step.operation.blocks:
                assert_fits(block, target, on)
        elif step.name not in ("barrier", "store", "break_loop"):
            assert target.instruction_supported(step.name, on), (step.name, on)
            assert step.name != "rzz" or 0 <= step.params[0] <= np.pi / 2
