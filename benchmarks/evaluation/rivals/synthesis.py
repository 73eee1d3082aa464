"""BQSKit, which rebuilds blocks of a circuit by numerical synthesis."""

from __future__ import annotations

import socket
import time

import bqskit
from bqskit.compiler import Compiler
from bqskit.ext import bqskit_to_qiskit, qiskit_to_bqskit
from bqskit.ir import gates
from bqskit.runtime import default_server_port, default_worker_port
from qiskit import QuantumCircuit, transpile
from qiskit.transpiler.passes import Optimize1qGatesDecomposition, RemoveBarriers

from benchmarks.evaluation.terms import SEED, Attempt, Inapplicable, Means
from qutuner.circuits.placed import Placed
from qutuner.devices.live import live_target
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores

LEVEL = 3
_GATES = {
    "cx": gates.CXGate,
    "cz": gates.CZGate,
    "rz": gates.RZGate,
    "sx": gates.SXGate,
    "x": gates.XGate,
    "u": gates.U3Gate,
}


def compile_unitary(problem: Problem, compiler: str, means: Means) -> Attempt:
    source, target = problem.circuit, live_target(problem.device)
    if source.num_parameters or source.has_control_flow_op():
        raise Inapplicable
    unitary, readings = _split(RemoveBarriers()(source))
    plain = transpile(unitary, basis_gates=["cx", "u3"], optimization_level=0, qubits_initially_zero=False)
    gate_set = {gate() for name, gate in _GATES.items() if name in target}
    coupling = target.build_coupling_map()
    couplers = coupling and sorted({tuple(sorted(pair)) for pair in coupling.get_edges()})
    model = bqskit.MachineModel(target.num_qubits or source.num_qubits, couplers, gate_set)

    # Attached mode listens on loopback, at fixed ports. If one is taken, its client would reach a stranger.
    for port in (default_server_port, default_worker_port):
        socket.create_server(("127.0.0.1", port)).close()
    with Compiler(num_workers=usable_cores()) as runtime:
        started = time.monotonic()
        compiled, starts, ends = bqskit.compile(
            qiskit_to_bqskit(plain), model, LEVEL, compiler=runtime, seed=SEED, with_mapping=True
        )
        seconds = time.monotonic() - started

    # It writes every one-qubit gate as five, which any user would have Qiskit merge.
    circuit = Optimize1qGatesDecomposition(target=target)(bqskit_to_qiskit(compiled))
    circuit.add_bits(source.clbits)
    circuit.add_register(*source.cregs)
    for qubit, clbit in readings:
        circuit.measure(ends[qubit], clbit)
    width = source.num_qubits
    return Attempt(Placed(circuit, tuple(starts[:width]), tuple(ends[:width])), {"seconds": seconds})


def _split(circuit: QuantumCircuit) -> tuple[QuantumCircuit, list[tuple[int, int]]]:
    """The gates, and the qubit and bit of each measurement after them."""
    unitary, readings = QuantumCircuit(circuit.num_qubits), []
    for step in circuit.data:
        wires = [circuit.find_bit(qubit).index for qubit in step.qubits]
        if step.name == "measure":
            readings.append((wires[0], circuit.find_bit(step.clbits[0]).index))
        elif step.name == "reset" or step.clbits or any(qubit in wires for qubit, _ in readings):
            raise ValueError("the circuit is not a unitary followed by measurements")
        else:
            unitary.append(step.operation, wires)
    return unitary, readings
