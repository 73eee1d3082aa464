"""How large a circuit may be. Anything past a limit is refused before it is built."""

from qutuner.errors import InputError

MAX_FILE_BYTES = 32 * 2**20
MAX_QUBITS = 4096
MAX_CLBITS = 100_000
MAX_OPERATIONS = 500_000
MAX_IN_ONE_EVOLUTION = 1_500_000  # Operations, which is 20,000 terms on about 30 qubits each.
MAX_NESTING = 32
MAX_TABULATED_BITS = 20  # Of the input to a gate that Qiskit builds from a truth table.
MAX_DEFINITIONS = 10_000
MAX_EXPRESSION_CHARACTERS = 5000  # Qiskit's parser overflows its stack on a far longer one in a gate.
BARRIER_QUBITS_PER_OPERATION = 4  # A wide barrier takes the memory of many gates.


def require_within(place: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{place}: the circuit has more than {limit:,} {what}, which is the limit.")


def require_bits(place: str, qubits: int, clbits: int) -> None:
    require_within(place, qubits, MAX_QUBITS, "qubits")
    require_within(place, clbits, MAX_CLBITS, "classical bits")


def require_operations(place: str, count: int) -> None:
    require_within(place, count, MAX_OPERATIONS, "operations once its loops and gates are unrolled")


def require_nesting(place: str, depth: int) -> None:
    require_within(place, depth, MAX_NESTING, "levels of nesting")
