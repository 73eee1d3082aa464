"""A worker's side of the conversation with a `Crew`."""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import resource
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any

from qiskit import QuantumCircuit, transpile
from qiskit.transpiler.passes.synthesis.plugin import (
    HighLevelSynthesisPluginManager,
    UnitarySynthesisPluginManager,
)
from qiskit.transpiler.preset_passmanagers.plugin import PassManagerStagePluginManager

from qutuner.circuits.equivalences import install_rules
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.devices import Device
from qutuner.workers.jobs import Evaluate, Job

CANDIDATE_MEMORY_BYTES = 7 * 2**30
_PR_SET_PDEATHSIG = 1


class Say(Enum):
    """What a worker says. Each message is one of these and a payload."""

    HELLO = auto()
    READY = auto()
    STEP = auto()
    DONE = auto()
    RAISED = auto()


@dataclass(frozen=True)
class Setup:
    """The problem of one call. `device` is None if this worker already holds it."""

    compiler: str
    problem: bytes
    fingerprint: str
    device: bytes | None
    keep_devices: frozenset[str]
    import_path: tuple[str, ...]
    rules: bytes | None  # The caller's equivalence rules, if they are not Qiskit's own.


def preload() -> None:
    """Load in the nursery whatever can be loaded without starting a thread."""
    PassManagerStagePluginManager()
    HighLevelSynthesisPluginManager()
    UnitarySynthesisPluginManager()
    for name in COMPILER_NAMES:
        get_compiler(name)


def serve(descriptor: int) -> None:
    _settle_in()
    _Desk(Connection(descriptor)).serve()


def _settle_in() -> None:
    if sys.platform == "linux":  # Die with the nursery, even inside a pass that never returns.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    warm_up_qiskit()
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # Which is the null device: panics are noisy.


def warm_up_qiskit() -> None:
    """Qiskit builds its tables on first use. Do it now, so that no timed work is charged for it."""
    circuit = QuantumCircuit(3)
    circuit.ccx(0, 1, 2)
    transpile(circuit, basis_gates=["cx", "rz", "sx"], coupling_map=[[0, 1], [1, 2]], optimization_level=3)


@contextlib.contextmanager
def _memory_cap() -> Iterator[None]:
    """Make a runaway pass fail before it takes the machine's memory."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (CANDIDATE_MEMORY_BYTES, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


class _Desk:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._devices: dict[str, Device] = {}
        self._rules: bytes | None = None
        self._problem: Any = None
        self._runner: Any = None

    def serve(self) -> None:
        self._say(Say.HELLO)
        while True:
            message = self._connection.recv()
            try:
                if message is None:
                    self._problem = self._runner = None
                elif isinstance(message, Setup):
                    self._set_up(message)
                    self._say(Say.READY)
                else:
                    self._say(Say.DONE, self._run(*message))
            except BaseException as error:  # A Rust panic is not an Exception.
                self._say(Say.RAISED, f"{type(error).__name__}: {error}")

    def _say(self, word: Say, payload: Any = None) -> None:
        self._connection.send((word, payload, time.monotonic()))

    def _set_up(self, setup: Setup) -> None:
        sys.path += [folder for folder in setup.import_path if folder not in sys.path]
        self._devices = {key: self._devices[key] for key in setup.keep_devices}
        if setup.device is not None:
            self._devices[setup.fingerprint] = pickle.loads(setup.device)
        self._problem = replace(pickle.loads(setup.problem), device=self._devices[setup.fingerprint])
        if setup.rules or self._rules:  # Last, since unpickling can import a provider that adds rules.
            self._rules = setup.rules
            install_rules(setup.rules)
        self._runner = get_compiler(setup.compiler).runner(self._problem)
        self._runner.on_step = lambda name: self._say(Say.STEP, name)

    def _run(self, job: Job, prefix: bytes | None) -> Any:
        if prefix is not None:
            self._runner.import_prefix(pickle.loads(prefix))
        with _memory_cap() if isinstance(job, Evaluate) else contextlib.nullcontext():
            return job.run(self._problem, self._runner)
