"""The circuits that warm a worker, and that a new model version must tune before it serves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from qutuner.models.manifest import Manifest
from qutuner.service import canary_gates
from qutuner.service.generated import tuner_pb2 as api

CANARY_DEVICE = "fake_guadalupe"
# So few that the search cannot cover for a useless model. The paper's first start may fail to compile.
CANARY_EVALUATIONS = {"default": 2, "paper": 8}


def canary_requests(manifest: Manifest, rollout: api.RolloutRequest) -> Iterator[api.TuneRequest]:
    device = rollout.canary_device if rollout.HasField("canary_device") else api.Device(name=CANARY_DEVICE)
    for circuit in rollout.canaries or default_canaries(manifest.preset):
        request = _request(manifest, circuit, device)
        # Some of ours take both freedoms. Without them, a useless `paper` model comes within the tolerance.
        free = not rollout.canaries and "measure" in circuit.qasm
        request.options.qubits_initially_zero = free or rollout.qubits_initially_zero
        request.options.measured_bits_only = free or rollout.measured_bits_only
        yield request


def _request(manifest: Manifest, circuit: api.Circuit, device: api.Device) -> api.TuneRequest:
    """It has no time budget, so both versions' scores are repeatable, however busy the server is."""
    options = api.Options(
        compiler=manifest.compiler,
        objective=manifest.objective,
        preset=manifest.preset,
        max_evaluations=CANARY_EVALUATIONS.get(manifest.preset, 1),
    )
    return api.TuneRequest(circuit=circuit, device=device, options=options)


def warm_up_request(manifest: Manifest) -> api.TuneRequest:
    circuit = _program("warm-up", 3, ["h q[0]", "cx q[0],q[1]", "t q[1]", "cx q[1],q[2]", "cx q[2],q[0]"])
    return _request(manifest, circuit, api.Device(name="fake_manila"))


def default_canaries(preset: str) -> list[api.Circuit]:
    if preset == "paper":  # Its passes are slow on longer ones.
        return [
            _program("fourier", 5, canary_gates.fourier(5)),
            _program("adder", 6, canary_gates.adder(), measured=True),
            _program("clifford", 5, canary_gates.clifford(5)),
            _program("ising", 5, canary_gates.ising(5), measured=True),
        ]
    # On a few qubits any recipe does well. These are wide enough to need different ones.
    return [
        _program("fourier", 16, canary_gates.fourier(16)),
        _program("clifford", 16, canary_gates.clifford(16)),
        _program("molecule", 10, canary_gates.molecule(10)),
        _program("lattice", 16, canary_gates.lattice(4)),
        _program("multiplier", 15, canary_gates.multiplier(5), measured=True),
        _program("ising", 14, canary_gates.ising(14), measured=True),
    ]


def _program(name: str, width: int, gates: Iterable[str], *, measured: bool = False) -> api.Circuit:
    lines = ["OPENQASM 2.0", 'include "qelib1.inc"', f"qreg q[{width}]", *gates]
    if measured:
        lines += [f"creg c[{width}]", "measure q -> c"]
    return api.Circuit(name=name, qasm="".join(f"{line};\n" for line in lines))
