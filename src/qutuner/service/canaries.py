"""The circuits that warm a worker, and that a new model version must tune before it serves."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator

from qutuner.models.manifest import Manifest
from qutuner.service.generated import tuner_pb2 as api

CANARY_DEVICE = "fake_guadalupe"
# Under the default preset, the compiler's own starts cover for a useless model at this number.
# At 1, sound models can differ by as much as a useless one trails them.
CANARY_EVALUATIONS = 8


def canary_requests(manifest: Manifest, rollout: api.RolloutRequest) -> Iterator[api.TuneRequest]:
    device = rollout.canary_device if rollout.HasField("canary_device") else api.Device(name=CANARY_DEVICE)
    for circuit in rollout.canaries or default_canaries():
        request = _request(manifest, circuit, device)
        # Half of ours take both freedoms. Without them, a useless `paper` model comes within the tolerance.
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
        max_evaluations=CANARY_EVALUATIONS,
    )
    return api.TuneRequest(circuit=circuit, device=device, options=options)


def warm_up_request(manifest: Manifest) -> api.TuneRequest:
    circuit = _program("warm-up", 3, ["h q[0]", "cx q[0],q[1]", "t q[1]", "cx q[1],q[2]", "cx q[2],q[0]"])
    return _request(manifest, circuit, api.Device(name="fake_manila"))


def default_canaries() -> list[api.Circuit]:
    return [
        _program("fourier", 5, _fourier(5)),
        _program("adder", 6, _adder(), measured=True),
        _program("clifford", 5, _clifford(5)),
        _program("ising", 5, _ising(5), measured=True),
    ]


def _program(name: str, width: int, gates: Iterable[str], *, measured: bool = False) -> api.Circuit:
    lines = ["OPENQASM 2.0", 'include "qelib1.inc"', f"qreg q[{width}]", *gates]
    if measured:
        lines += [f"creg c[{width}]", "measure q -> c"]
    return api.Circuit(name=name, qasm="".join(f"{line};\n" for line in lines))


def _fourier(width: int) -> Iterable[str]:
    for target in range(width):
        yield f"h q[{target}]"
        for control in range(target + 1, width):
            yield f"cu1(pi/{2 ** (control - target)}) q[{control}],q[{target}]"


def _adder() -> Iterable[str]:
    yield from ("x q[1]", "h q[2]", "x q[3]")
    bits = [("q[0]", "q[1]", "q[2]"), ("q[2]", "q[3]", "q[4]")]
    for carry, b, a in bits:
        yield from (f"cx {a},{b}", f"cx {a},{carry}", f"ccx {carry},{b},{a}")
    yield "cx q[4],q[5]"
    for carry, b, a in reversed(bits):
        yield from (f"ccx {carry},{b},{a}", f"cx {a},{carry}", f"cx {carry},{b}")


def _clifford(width: int) -> Iterable[str]:
    choices = random.Random(0)
    for _ in range(6 * width):
        control, target = choices.sample(range(width), 2)
        yield from (f"{choices.choice('hs')} q[{control}]", f"cx q[{control}],q[{target}]")


def _ising(width: int) -> Iterable[str]:
    yield "h q"
    for a, b in itertools.combinations(range(width), 2):
        yield from (f"cx q[{a}],q[{b}]", f"rz({0.3 + 0.1 * a + 0.05 * b:.2f}) q[{b}]", f"cx q[{a}],q[{b}]")
    yield "rx(0.7) q"
