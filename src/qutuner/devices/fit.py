"""Whether a source circuit can be compiled for a device, and whether a compiled one can run on it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from numbers import Real

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.transpiler.passes import GatesInBasis

from qutuner.circuits.cost import tally
from qutuner.circuits.readout import is_measurement, is_readout
from qutuner.circuits.settling import opaque_names
from qutuner.circuits.vocabulary import JUMPS
from qutuner.devices.device import Device
from qutuner.errors import InputError

_ON_EVERY_DEVICE = ("barrier", "store")
_NEVER_REWRITTEN = CONTROL_FLOW_OP_NAMES | {"measure", "reset", "delay", *JUMPS}


def require_room(circuit: QuantumCircuit, device: Device) -> None:
    """Raise `InputError` if no compiler could make the circuit fit the device."""
    width = device.target.num_qubits
    if width is not None and circuit.num_qubits > width:
        raise InputError(
            f"the circuit has {circuit.num_qubits} qubits, but {device.name} has only {width}. "
            "Choose a larger device."
        )
    names = {name for name, _ in tally(circuit)} if circuit.has_control_flow_op() else circuit.count_ops()
    for name in sorted(_NEVER_REWRITTEN.intersection(names)):
        if name not in device.target:
            kind = "control flow" if name in CONTROL_FLOW_OP_NAMES else "instruction"
            example = ", such as fake_fez" if name in ("if_else", "reset", "delay") else ""
            raise InputError(
                f"the circuit needs the {kind} '{name}', which {device.name} lacks. "
                f"Choose a device that has it{example}."
            )
    for name in opaque_names(circuit):
        if name in device.target:
            continue
        if is_readout(name):
            raise InputError(
                f"the circuit needs the instruction '{name}', which {device.name} lacks. "
                f"Choose a device that has it, or use '{'measure' if is_measurement(name) else 'reset'}'."
            )
        raise InputError(f"gate '{name}' is opaque, and {device.name} lacks it. Give it a definition.")


@lru_cache(maxsize=16)
def has_errors(device: Device) -> bool:
    """Whether the device states an error rate for anything."""
    return any(getattr(entry, "error", None) for table in device.target.values() for entry in table.values())


def misfit(circuit: QuantumCircuit | DAGCircuit, device: Device) -> str | None:
    """Why the device cannot run the circuit as it stands, or None if it can."""
    target = device.target
    dag = circuit if isinstance(circuit, DAGCircuit) else circuit_to_dag(circuit, copy_operations=False)
    if target.num_qubits is not None and dag.num_qubits() > target.num_qubits:
        return f"it has {dag.num_qubits()} qubits, but {device.name} has only {target.num_qubits}"
    native_check = GatesInBasis(target=target)
    native_check.run(dag)
    if not native_check.property_set["all_gates_in_basis"]:
        for name, wires in tally(dag_to_circuit(dag, copy_operations=False)):
            if name in _ON_EVERY_DEVICE:
                continue
            if name not in target:
                return f"{device.name} has no '{name}'"
            if not target.instruction_supported(name, wires):
                return f"{device.name} has no '{name}' on qubits {list(wires)}"
    if restricted := _gates_with_restricted_angles(device):
        for node in _named_nodes(dag, restricted):
            if node.is_parameterized() and target.gate_has_angle_bounds(node.name):
                continue  # Whether it fits depends on the values that it is given.
            if not target.instruction_supported(node.name, parameters=node.params):
                return f"{device.name} does not allow the angles {node.params} in '{node.name}'"
    return None


@lru_cache(maxsize=16)
def _gates_with_restricted_angles(device: Device) -> tuple[str, ...]:
    target = device.target
    return tuple(
        name
        for name in target.operation_names
        if name != "delay"
        and not isinstance(operation := target.operation_from_name(name), type)
        and (target.gate_has_angle_bounds(name) or any(isinstance(p, Real) for p in operation.params))
    )


def _named_nodes(dag: DAGCircuit, names: tuple[str, ...]) -> Iterator[DAGOpNode]:
    yield from dag.named_nodes(*names)
    for node in dag.control_flow_op_nodes():
        for block in node.op.blocks:
            yield from _named_nodes(circuit_to_dag(block, copy_operations=False), names)
