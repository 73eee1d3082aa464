"""How large a QPY file's circuit is, read from its headers, since Qiskit builds whatever they declare."""

from __future__ import annotations

from contextlib import suppress
from struct import Struct
from struct import error as ShortRead
from typing import Any

from qutuner.circuits import limits

MAGIC = b"QISKIT"
MAX_CIRCUITS = 10_000

# The layouts are those published in the documentation of `qiskit.qpy`.
_NEWEST_KNOWN = 18
_FILE = Struct("!6xB3xQ")
_CIRCUIT_V1 = Struct("!H8xIIQIQ")
_CIRCUIT = Struct("!HxHIIQIQ")
_REGISTER = Struct("!2xIHx")
_VARIABLE = Struct("!17xHc")
_NAMESPACE = Struct("!IQ")
_VECTOR = Struct("!HQ16x")
_DEFINITION = Struct("!H9x?Q8xQ")
_INSTRUCTION = Struct("!HHHIIBH16x")
_ANNOTATION = Struct("!4xQ")
_VALUE = Struct("!cQ")
_RANGE = Struct("!qqq")
_U8, _U16, _U32, _U64 = (Struct(f"!{code}") for code in "BHIQ")
_OPERAND_BYTES = 5
_CONDITION_BITS, _EXPRESSION_CONDITION, _HAS_ANNOTATIONS = 0b11, 2, 0x80


def circuits_in(data: bytes) -> int:
    """By the header. 1 for anything that is not QPY."""
    return _FILE.unpack_from(data)[1] if data.startswith(MAGIC) and len(data) >= _FILE.size else 1


def require_loadable(data: bytes, name: str) -> None:
    """Refuse a file that is past the limits. Damage is left to the loader."""
    with suppress(ShortRead, OverflowError, RecursionError):
        version, circuits = _FILE.unpack_from(data)
        limits.require_within(f"{name}: QPY header", circuits, MAX_CIRCUITS, "circuits")
        if version > _NEWEST_KNOWN:
            return
        # An encoding, a type key and a table of offsets joined the file's header in turn.
        start = _FILE.size + (version >= 10) + (version >= 5)
        if version >= 16 and circuits > 1:
            starts = [_U64.unpack_from(data, start + _U64.size * index)[0] for index in range(circuits)]
        else:
            starts = [start + _U64.size * (version >= 16)]
        for start in starts:
            _Scan(data, version, name).circuit(start, 0)


class _Scan:
    def __init__(self, data: bytes, version: int, name: str) -> None:
        self._data, self._version = data, version
        self._place = f"{name}: QPY header"
        self._at = 0

    def circuit(self, start: int, depth: int) -> int:
        """The operations of the circuit that starts here, with its loops and gates unrolled."""
        limits.require_nesting(self._place, depth)
        self._at = start
        header = self._take(_CIRCUIT if self._version > 1 else _CIRCUIT_V1)
        qubits, clbits, metadata, registers, instructions = header[-5:]
        limits.require_bits(self._place, qubits, clbits)
        limits.require_operations(self._place, instructions)
        if self._version < 5:
            return instructions
        (variables,) = self._take(_U32) if self._version >= 12 else (0,)
        self._at += sum(header[:-5]) + metadata
        self._skip_registers(registers)
        self._skip_tables(variables)
        return self._instructions(instructions, self._definitions(depth), depth)

    def _take(self, layout: Struct) -> tuple[Any, ...]:
        self._at += layout.size
        return layout.unpack_from(self._data, self._at - layout.size)

    def _skip_registers(self, count: int) -> None:
        for _ in range(count):
            size, name = self._take(_REGISTER)
            limits.require_within(self._place, size, limits.MAX_CLBITS, "bits in one register")
            if self._version < 18:
                indices = 8 * size
            else:
                (contiguous,) = self._take(_U8)
                indices = 4 * (1 if contiguous else size)
            self._at += name + indices

    def _skip_tables(self, variables: int) -> None:
        for _ in range(variables):
            name, kind = self._take(_VARIABLE)
            self._at += name + 4 * (kind == b"u")
        for _ in range(self._take(_U32)[0] if self._version >= 15 else 0):
            sizes = self._take(_NAMESPACE)
            self._at += sum(sizes)
        for _ in range(self._take(_U16)[0] if self._version >= 18 else 0):
            name, size = self._take(_VECTOR)
            self._require_vector(size)
            self._at += name

    def _require_vector(self, size: int) -> None:
        limits.require_within(self._place, size, limits.MAX_OPERATIONS, "parameters in one vector")

    def _definitions(self, depth: int) -> dict[bytes, int]:
        sizes = {}
        for _ in range(self._take(_U64)[0]):
            name_size, is_defined, size, base_size = self._take(_DEFINITION)
            start = self._at + name_size
            name = self._data[self._at : start]
            if is_defined and not name.startswith(b"###PauliEvolutionGate"):
                sizes[name] = max(self.circuit(start, depth + 1), 1)
            self._at = start + size + base_size
        return sizes

    def _instructions(self, count: int, sizes: dict[bytes, int], depth: int) -> int:
        """This loop runs for every gate, so it reads in place."""
        data, at, total = self._data, self._at, count
        for _ in range(count):
            name_size, label, values, qubits, clbits, extras, condition = _INSTRUCTION.unpack_from(data, at)
            at += _INSTRUCTION.size + name_size
            name = data[at - name_size : at]
            at += label + condition
            if extras & _CONDITION_BITS == _EXPRESSION_CONDITION:
                at += _VALUE.size + _VALUE.unpack_from(data, at)[1]
            at += _OPERAND_BYTES * (qubits + clbits)
            size, turns = sizes.get(name, 0), 1
            for index in range(values):
                kind, length = _VALUE.unpack_from(data, at)
                at += _VALUE.size + length
                if name == b"ForLoopOp" and not index:
                    turns = self._turns(kind, at - length)
                elif kind != b"f":
                    size += turns * self._value(kind, at - length, depth)
            if extras & _HAS_ANNOTATIONS:
                self._at = at
                for _ in range(self._take(_U32)[0]):
                    (length,) = self._take(_ANNOTATION)
                    self._at += length
                at = self._at
            if size:
                total += size - 1
                limits.require_operations(self._place, total)
        return total

    def _turns(self, kind: bytes, start: int) -> int:
        if kind == b"r":
            first, stop, step = _RANGE.unpack_from(self._data, start)
            return len(range(first, stop, step or 1))
        return _U64.unpack_from(self._data, start)[0] if kind == b"t" else 1

    def _value(self, kind: bytes, start: int, depth: int) -> int:
        """The operations in a parameter: a block is one, and so is a tuple of a switch's cases."""
        if kind == b"q":
            return self.circuit(start, depth + 1)
        if kind == b"v" and self._version < 18:
            self._require_vector(_VECTOR.unpack_from(self._data, start)[1])
        total = 0
        if kind == b"t":
            at = start + _U64.size
            for _ in range(_U64.unpack_from(self._data, start)[0]):
                inner, length = _VALUE.unpack_from(self._data, at)
                total += self._value(inner, at + _VALUE.size, depth)
                at += _VALUE.size + length
        return total
