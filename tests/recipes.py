"""Runs a whole recipe in this process, and checks its certificate."""

from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap

from qutuner import verify
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.devices import load_device, misfit
from qutuner.problem import Problem
from qutuner.steps import Steps

ENTANGLERS = (["cz", "rz", "sx", "x"], ["ecr", "rz", "sx", "x"], ["rxx", "rx", "ry", "rz"])


def device_on(coupling, variant=0, **options):
    gates = ENTANGLERS[variant % len(ENTANGLERS)]
    return load_device(
        GenericBackendV2(coupling.size(), gates, coupling_map=coupling, noise_info=False, **options)
    )


def small_device(variant):
    couplings = CouplingMap.from_line(8), CouplingMap.from_grid(3, 3), CouplingMap.from_full(8)
    return device_on(couplings[variant % 3], variant // 3)


def compiled_and_checked(source, device, router, before=(), compiler="qiskit", from_zero=False, **options):
    runner = get_compiler(compiler).runner(Problem(source, device, from_zero, 0, **options))
    steps = Steps(before, router, 1, ())
    compiled = runner.compile(steps)
    check = verify.check(source, Placed.of(compiled), from_zero=from_zero, trace=lambda: runner.trace(steps))
    assert check.same, check.detail
    assert misfit(compiled, device) is None
    return compiled
