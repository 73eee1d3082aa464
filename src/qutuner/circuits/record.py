"""What OpenQASM cannot say about a compiled circuit, kept in comments such as `// qutuner key: JSON`."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from qutuner.circuits.limits import MAX_QUBITS
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

COMMENT = re.compile(r"//[ \t]*qutuner[ \t]+(\w+):(.*)")
FREEDOMS = ("qubits_initially_zero", "measured_bits_only")


@dataclass(frozen=True)
class Record:
    """`registers` and `parameters` map a name in the file to the source's. None marks bits of no register."""

    initial_layout: list[int] | None = None
    final_layout: list[int] | None = None
    global_phase: float | None = None
    registers: Mapping[str, str | None] = field(default_factory=dict)
    bit_order: list[int] | None = None  # The source's index of each classical bit, where the order changed.
    parameters: Mapping[str, str] = field(default_factory=dict)
    freedoms: list[str] = field(default_factory=list)

    def comments(self) -> list[str]:
        """JSON escapes line ends and all that is not ASCII, so no name can leave its comment."""
        values = {key.name: getattr(self, key.name) for key in fields(self)}
        return [
            f"// qutuner {key}: {json.dumps(value)}"
            for key, value in values.items()
            if value not in (None, [], {})
        ]

    @classmethod
    def read(cls, comments: Iterable[re.Match[str]], place: Callable[[re.Match[str]], str]) -> Record:
        """From matches of `COMMENT`. A key that a later release adds is passed over."""
        found: dict[str, Any] = {}
        for comment in comments:
            if (key := comment[1]) not in _VALID:
                continue
            try:
                value = json.loads(comment[2])
                fault = "repeated" if key in found else None if _VALID[key](value) else "damaged"
            except (ValueError, OverflowError, RecursionError):
                fault = "damaged"
            if fault:
                raise InputError(
                    f"{place(comment)}: the comment that gives '{key}' is {fault}. Restore or delete it."
                )
            found[key] = value
        return cls(**found)

    def restored(self, circuit: QuantumCircuit, name: str) -> QuantumCircuit:
        """The file's circuit with the registers and parameters of its source."""
        from qiskit import QiskitError

        try:
            return self._with_parameters(self._with_registers(circuit))
        except (QiskitError, ValueError):
            raise InputError(
                f"{name}: the 'qutuner' comments about names no longer fit the file. Correct or delete them."
            ) from None

    def _with_registers(self, circuit: QuantumCircuit) -> QuantumCircuit:
        from qiskit.circuit import ClassicalRegister, QuantumCircuit

        if not self.registers and self.bit_order is None:
            return circuit
        places = dict(zip(circuit.clbits, self.bit_order or range(circuit.num_clbits), strict=True))
        result = QuantumCircuit(circuit.qubits, sorted(places, key=places.__getitem__))
        for register in circuit.cregs:
            if (original := self.registers.get(register.name, register.name)) is not None:
                result.add_register(ClassicalRegister(name=original, bits=list(register)))
        result.compose(circuit, circuit.qubits, circuit.clbits, inplace=True)
        return result

    def _with_parameters(self, circuit: QuantumCircuit) -> QuantumCircuit:
        from qiskit.circuit import Parameter

        renamed = [parameter for parameter in circuit.parameters if parameter.name in self.parameters]
        if not renamed:
            return circuit
        # In two steps, since one parameter's old name may be another's new one.
        interim = {parameter: Parameter(str(parameter.uuid)) for parameter in renamed}
        originals = {interim[parameter]: Parameter(self.parameters[parameter.name]) for parameter in renamed}
        return circuit.assign_parameters(interim).assign_parameters(originals)


def _is_list(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def _is_layout(value: Any) -> bool:
    return _is_list(value, int) and 0 < len(value) == len({wire for wire in value if 0 <= wire < MAX_QUBITS})


_VALID: dict[str, Callable[[Any], bool]] = {
    "initial_layout": _is_layout,
    "final_layout": _is_layout,
    "global_phase": lambda value: type(value) in (int, float) and math.isfinite(value),
    "registers": lambda value: (
        isinstance(value, dict) and all(isinstance(name, str | None) for name in value.values())
    ),
    "bit_order": lambda value: _is_list(value, int) and sorted(value) == list(range(len(value))),
    "parameters": lambda value: isinstance(value, dict) and _is_list(list(value.values()), str),
    "freedoms": lambda value: _is_list(value, str),
}
