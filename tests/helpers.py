"""Random circuits of each kind, and a small simulator that says whether two circuits mean the same.

The simulator shares no code with QuTuner's own checks. It follows every measurement outcome exactly.
"""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CASE_DEFAULT, Clbit, Gate, Parameter
from qiskit.circuit.classical import expr
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator, random_statevector

KINDS = ("unitary", "measured", "parameterised", "dynamic")
GATE_POOLS = (
    "h s sdg x z sx cx cx cx cz swap",
    "h t tdg s x cx cx ccx ccz cswap rccx swap",
    "cx cx cx rz t x swap cp rzz",
    "u rx ry rz p h y cx cy ch cp crx cry crz rxx ryy rzz rzx ecr iswap dcx cs csx cu ccx swap",
)
MAX_WIRES = 16
_GATES = get_standard_gate_name_mapping()
_BARRIER = Operator.from_label("H").data @ np.diag([1, np.exp(0.9j)])


def random_circuit(kind, seed, width=4, gates=24, pool=None):
    """A seeded circuit with repeats, special angles and barriers, so that optimisers find work in it."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    names = [n for n in (pool or GATE_POOLS[seed % len(GATE_POOLS)]).split() if _GATES[n].num_qubits <= width]
    circuit = QuantumCircuit(width, width if kind in ("measured", "dynamic") else 0)
    parameters = [Parameter(name) for name in ("theta", "alpha")] if kind == "parameterised" else []

    def add_gate(wires):
        gate = _GATES[rng.choice([name for name in names if _GATES[name].num_qubits <= len(wires)])]
        angles = [
            rng.integers(-4, 5) * np.pi / 4 if rng.random() < 0.4 else rng.uniform(-4, 4) for _ in gate.params
        ]
        gate, on = gate.base_class(*angles), rng.choice(wires, gate.num_qubits, replace=False).tolist()
        circuit.append(gate, on)
        if rng.random() < 0.12:
            circuit.append(gate.inverse(), on)

    for position in range(gates):
        add_gate(range(width))
        first, second = rng.choice(width, 2, replace=width < 2).tolist()
        if rng.random() < 0.04:
            circuit.barrier(*{first, second})
        if rng.random() < 0.04 and width > 1:
            circuit.cx(first, second, ctrl_state=0)
        if parameters and position % 6 == 2:
            angle = rng.choice([1, -1, 2]) * parameters[position // 6 % 2] + rng.choice([0, 0.3])
            (circuit.rz, circuit.ry)[rng.integers(2)](angle, first)
        if kind == "dynamic" and position % 5 == 3:
            circuit.measure(first, bit := int(rng.integers(width)))
            second = first if seed % 3 == 1 else second  # Some routers take only one-qubit blocks.
            match (position // 5 + seed) % 4:
                case 0:
                    circuit.reset(first)
                case 1:
                    with circuit.if_test((circuit.clbits[bit], 1)):
                        add_gate(sorted({first, second}))
                        circuit.reset(second)
                case 2:
                    with circuit.if_test((circuit.cregs[0], 1 << bit)) as otherwise:
                        circuit.swap(first, second) if first != second else circuit.x(first)
                    with otherwise:
                        add_gate([second])
    if circuit.num_clbits:
        measured = rng.permutation(width)[: max(1, width - seed % 2)].tolist()
        circuit.measure(measured, range(len(measured)))
    return circuit


def assert_same_meaning(
    source, compiled, *, from_zero=False, measured_bits_only=False, starts=None, ends=None, tolerance=1e-4
):
    """Equal bits with equal states, on random entangled inputs, and an equal phase if nothing collapses.

    Source qubit `i` enters on `starts[i]` and leaves on `ends[i]`, by default as `compiled.layout` says.
    A barrier acts as a gate, so that moving a gate or knowledge of the state across one shows. Phases may
    cross one that only measurements follow, so in such a circuit that gate is diagonal.
    """
    width = source.num_qubits
    layout = compiled.layout
    if starts is None:
        starts = layout.initial_index_layout(filter_ancillas=True) if layout else range(width)
    if ends is None:
        ends = layout.final_index_layout() if layout else starts
    assert compiled.cregs == source.cregs, "the classical registers changed"
    assert compiled.count_ops().get("barrier", 0) == source.count_ops().get("barrier", 0), "barriers changed"
    assert set(compiled.parameters) <= set(source.parameters), "new parameters appeared"
    kick = np.diag([1, np.exp(1j)]) if _has_closing_barrier(source) else _BARRIER
    for trial in range(1 if from_zero and not source.num_parameters else 2):
        values = {p: 0.37 + 1.1 * trial + 0.71 * index for index, p in enumerate(source.parameters)}
        state = np.eye(1, 2**width)[0] if from_zero else random_statevector(2**width, seed=trial).data
        wanted, got = (
            _simulate(circuit.assign_parameters(values, strict=False), state, *wires, kick=kick)
            for circuit, *wires in ((source, range(width), range(width)), (compiled, starts, ends))
        )
        if measured_bits_only and _uses(source, "measure"):
            first, second = _distribution(wanted), _distribution(got)
            distance = sum(abs(first.get(bits, 0) - second.get(bits, 0)) for bits in {*first, *second})
        elif _uses(source, "measure") or _uses(source, "reset"):
            outcomes = {bits for bits, _ in (*wanted, *got)}
            distance = sum(np.linalg.norm(_density(wanted, bits) - _density(got, bits)) for bits in outcomes)
        else:
            distance = np.linalg.norm(wanted[0][1][:, 0] - got[0][1][:, 0])
        assert distance < tolerance, f"the circuits differ by {distance:.3g}"


def outcomes(circuit):
    """The exact chance of each string of classical bits from |0...0>, with the last bit first."""
    return _distribution(_simulate(circuit, np.ones(1), [], [], kick=np.eye(2)))


def _has_closing_barrier(circuit):
    names = [step.name for step in circuit.data]
    return "measure" in names and [name for name in names if name != "measure"][-1:] == ["barrier"]


def _uses(circuit, name):
    blocks = (block for step in circuit.data if step.is_control_flow() for block in step.operation.blocks)
    return name in circuit.count_ops() or any(_uses(block, name) for block in blocks)


def _distribution(branches):
    chances = {}
    for bits, state in branches:
        key = "".join(map(str, reversed(bits)))
        chances[key] = chances.get(key, 0) + np.vdot(state, state).real
    return chances


def _density(branches, outcome):
    return sum(state @ state.conj().T for bits, state in branches if bits == outcome)


def _simulate(circuit, state, starts, ends, kick):
    """Pairs of classical bits and an unnormalised state, as a matrix with a row for each value of `ends`."""
    used = {circuit.find_bit(qubit).index for step in circuit.data for qubit in step.qubits}
    wires = list(dict.fromkeys([*starts, *ends, *sorted(used)]))
    assert len(wires) <= MAX_WIRES, f"{len(wires)} wires are too many to simulate"
    axes = {wire: axis for axis, wire in enumerate(wires)}
    full = np.zeros((len(state), 2 ** (len(wires) - len(starts))), complex)
    full[:, 0] = state
    qubits = {qubit: axes.get(wire) for wire, qubit in enumerate(circuit.qubits)}
    clbits = {clbit: index for index, clbit in enumerate(circuit.clbits)}
    branches = _run(circuit, [((0,) * len(clbits), full.reshape([2] * len(wires)))], qubits, clbits, kick)
    outputs = [axes[wire] for wire in ends]
    return [
        (bits, np.moveaxis(tensor, outputs, range(len(outputs))).reshape(2 ** len(outputs), -1))
        for bits, tensor in branches
    ]


def _run(circuit, branches, qubits, clbits, kick):
    branches = [(bits, state * np.exp(1j * float(circuit.global_phase))) for bits, state in branches]
    for step in circuit.data:
        operation, axes = step.operation, [qubits[qubit] for qubit in step.qubits]
        written = [clbits[clbit] for clbit in step.clbits]

        def inside(block, chosen, axes=axes, written=written):
            wires = dict(zip(block.qubits, axes, strict=True))
            return _run(block, chosen, wires, dict(zip(block.clbits, written, strict=True)), kick)

        if step.name == "barrier":
            for axis in axes:
                branches = [(bits, _apply(kick, state, [axis])) for bits, state in branches]
        elif step.name in ("measure", "reset"):
            branches = [new for branch in branches for new in _collapse(*branch, axes[0], written)]
        elif step.name == "if_else":
            taken = [_holds(operation.condition, bits, clbits) for bits, _ in branches]
            yes, no = (
                [b for b, t in zip(branches, taken, strict=True) if t == side] for side in (True, False)
            )
            true_body, false_body = operation.params
            branches = inside(true_body, yes) + (no if false_body is None else inside(false_body, no))
        elif step.name == "while_loop":
            done = []
            while branches:
                done += [b for b in branches if not _holds(operation.condition, b[0], clbits)]
                going = [b for b in branches if _holds(operation.condition, b[0], clbits)]
                branches = inside(operation.blocks[0], going)
            branches = done
        elif step.name == "switch_case":
            done = []
            for values, body in operation.cases_specifier():
                conditions = [(operation.target, value) for value in values]
                taken = [
                    CASE_DEFAULT in values or any(_holds(each, bits, clbits) for each in conditions)
                    for bits, _ in branches
                ]
                done += inside(body, [b for b, t in zip(branches, taken, strict=True) if t])
                branches = [b for b, t in zip(branches, taken, strict=True) if not t]
            branches += done
        elif step.name == "for_loop":
            indices, counter, body = operation.params
            for index in indices:
                branches = inside(
                    body.assign_parameters({counter: index} if counter else {}, strict=False), branches
                )
        elif step.name == "box":
            branches = inside(operation.blocks[0], branches)
        elif isinstance(operation, Gate) or step.name in ("clifford", "annotated"):
            matrix = Operator(operation).data if step.matrix is None else step.matrix
            branches = [(bits, _apply(matrix, state, axes)) for bits, state in branches]
        elif step.name != "delay":
            assert getattr(operation, "definition", None) is not None, f"cannot simulate {step.name}"
            branches = inside(operation.definition, branches)
    return branches


def _apply(matrix, state, axes):
    count, axes = len(axes), axes[::-1]  # Qiskit's matrices have their first qubit last.
    moved = np.tensordot(matrix.reshape([2] * 2 * count), state, (range(count, 2 * count), axes))
    return np.moveaxis(moved, range(count), axes)


def _collapse(bits, state, axis, written):
    for value in (0, 1):
        jump = np.zeros((2, 2))
        jump[value if written else 0, value] = 1
        after = _apply(jump, state, [axis])
        if np.vdot(after, after).real > 1e-14:
            yield tuple(value if index in written else bit for index, bit in enumerate(bits)), after


def _holds(condition, bits, clbits):
    def read(source):
        register = [source] if isinstance(source, Clbit) else source
        return sum(bits[clbits[clbit]] << place for place, clbit in enumerate(register))

    def value(node):
        if isinstance(node, expr.Var):
            return read(node.var)
        if isinstance(node, expr.Value):
            return node.value
        if isinstance(node, expr.Unary):
            assert node.op.name == "LOGIC_NOT", f"cannot evaluate {node}"
            return not value(node.operand)
        if isinstance(node, expr.Cast):
            return value(node.operand)
        left, right = value(node.left), value(node.right)
        results = {"EQUAL": left == right, "NOT_EQUAL": left != right, "BIT_XOR": left ^ right}
        return (results | {"LOGIC_AND": left and right, "LOGIC_OR": left or right})[node.op.name]

    return bool(value(condition)) if isinstance(condition, expr.Expr) else read(condition[0]) == condition[1]
