"""A worker's side of the conversation with a `Dispatcher`."""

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

from qutuner.circuits.copying import pickled
from qutuner.circuits.equivalences import install_rules
from qutuner.compilers import get_compiler
from qutuner.devices import Device
from qutuner.problem import Problem
from qutuner.workers.jobs import Evaluate, Job
from qutuner.workers.packing import pack, unpack
from qutuner.workers.pool import OPTIONAL_MODULES

CANDIDATE_MEMORY_BYTES = 7 * 2**30
_PR_SET_PDEATHSIG = 1


class Message(Enum):
    """What a worker sends, each with a payload and the time."""

    STARTED = auto()
    IMPORTING = auto()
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


def pack_problem(problem: Problem) -> bytes:
    """Without its device, which a worker keeps from call to call."""
    return pickled(replace(problem, circuit=pack(problem.circuit), device=None))  # type: ignore[arg-type]


def preload() -> None:
    """Load in the fork server whatever can be loaded without starting a thread."""
    PassManagerStagePluginManager()
    HighLevelSynthesisPluginManager()
    UnitarySynthesisPluginManager()
    get_compiler("qiskit")


def serve(descriptor: int) -> None:
    _prepare_process()
    _JobServer(Connection(descriptor)).serve()


def _prepare_process() -> None:
    if sys.platform == "linux":  # Die with the fork server, even inside a pass that never returns.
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


class _JobServer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._devices: dict[str, Device] = {}
        self._rules: bytes | None = None
        self._problem: Any = None
        self._runner: Any = None

    def serve(self) -> None:
        self._send(Message.STARTED, os.getpid())
        sys.meta_path.insert(0, self)
        while True:
            message = self._connection.recv()
            try:
                if message is None:
                    self._problem = self._runner = None
                elif isinstance(message, Setup):
                    self._set_up(message)
                    self._send(Message.READY)
                else:
                    self._send(Message.DONE, self._run(*message))
            except BaseException as error:  # A Rust panic is not an Exception.
                self._send(Message.RAISED, f"{type(error).__name__}: {error}")

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        """As an import hook that finds nothing, report which optional modules the passes want."""
        if name in OPTIONAL_MODULES and self._problem is not None:
            self._send(Message.IMPORTING, name)

    def _send(self, message: Message, payload: Any = None) -> None:
        self._connection.send((message, payload, time.monotonic()))

    def _set_up(self, setup: Setup) -> None:
        sys.path += [folder for folder in setup.import_path if folder not in sys.path]
        self._devices = {key: self._devices[key] for key in setup.keep_devices}
        if setup.device is not None:
            self._devices[setup.fingerprint] = pickle.loads(setup.device)
        packed = pickle.loads(setup.problem)
        self._problem = replace(
            packed, circuit=unpack(packed.circuit), device=self._devices[setup.fingerprint]
        )
        if setup.rules or self._rules:  # Last, since unpickling can import a provider that adds rules.
            self._rules = setup.rules
            install_rules(setup.rules)
        self._runner = get_compiler(setup.compiler).runner(self._problem)
        self._runner.on_step = lambda name: self._send(Message.STEP, name)

    def _run(self, job: Job, prefix: bytes | None) -> Any:
        if prefix is not None:
            self._runner.import_prefix(pickle.loads(prefix))
        with _memory_cap() if isinstance(job, Evaluate) else contextlib.nullcontext():
            return job.run(self._problem, self._runner)
