"""The whole search as one pass of Qiskit's, and which of Qiskit's arguments can go with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import TransformationPass

from qutuner.circuits.dags import as_written
from qutuner.circuits.read import Source, read_circuit
from qutuner.devices import Device
from qutuner.errors import InputError
from qutuner.tuner import tune

# In the property set.
CALL = "qutuner_call"
RESULT = "qutuner_result"

_NO_PLUGIN = (None, "default", "qutuner")
_SYNTHESISE_FIRST = "Run {} on the circuit first, or in the pass manager's pre_init stage."
# The values that ask nothing of the search, and what to do about any other.
_REFUSED: dict[str, tuple[tuple[Any, ...], str]] = {
    "init_method": (_NO_PLUGIN, "Put passes of your own in the pass manager's init stage."),
    "layout_method": (_NO_PLUGIN, "To choose the qubits yourself, give initial_layout or qubits."),
    "routing_method": (_NO_PLUGIN, "Leave it out: the search tries several routers."),
    "optimization_method": (_NO_PLUGIN, "Put passes of your own in the post_optimization stage."),
    "approximation_degree": ((1.0,), "Use tolerance, which bounds the error of the whole circuit."),
    "unitary_synthesis_method": ((None, "default"), _SYNTHESISE_FIRST.format("UnitarySynthesis")),
    "unitary_synthesis_plugin_config": ((None, {}), _SYNTHESISE_FIRST.format("UnitarySynthesis")),
    "hls_config": ((None,), _SYNTHESISE_FIRST.format("HighLevelSynthesis")),
}
REFUSABLE = tuple(_REFUSED)


def require_honourable(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        allowed, way_out = _REFUSED[name]
        if value not in allowed:
            raise InputError(f"QuTuner's search cannot honour {name}={value!r}. {way_out}")


class Call(NamedTuple):
    """What a pass manager knows of a run that a graph cannot hold."""

    source: Source
    is_untouched: bool  # No pass runs before the search.
    workers: int | None


class Tune(TransformationPass):
    """From a circuit on virtual qubits to a checked one on the device, with its layout.

    `options` are those of `tune`. The `Result` is left in the property set.
    """

    def __init__(self, device: Device, options: Mapping[str, Any]) -> None:
        super().__init__()
        self.device = device
        self.options = dict(options)

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        properties = self.property_set
        if properties["layout"] is not None or properties["final_layout"] is not None:
            raise InputError("a stage before the search has placed qubits. Give initial_layout instead.")
        call: Call | None = properties[CALL]
        if call and call.is_untouched:
            source = call.source
        else:
            source = read_circuit(as_written(dag))
            source = replace(call.source, circuit=source.circuit, native=None) if call else source
        options: dict[str, Any] = {"workers": call.workers if call else None} | self.options
        result = properties[RESULT] = tune(source, self.device, **options)
        if result.interrupted:
            raise KeyboardInterrupt
        if result.compiled.layout is not None:
            elided = properties["virtual_permutation_layout"]  # Swaps that an earlier pass took out.
            result.compiled.layout.write_into_property_set(properties)
            properties["virtual_permutation_layout"] = elided
        return circuit_to_dag(result.compiled)
