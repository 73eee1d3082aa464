"""Worker processes that outlive a call and can be killed. It imports nothing heavy, so it starts early."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait

from qutuner.workers.threads import usable_cores, worker_environment

REQUEST = struct.Struct("q")  # A worker's number: with a socket it means "fork", without it "kill".
# They take 50 MB, so the fork server imports them only once they are wanted. Request ~i asks for number i.
OPTIONAL_MODULES = ("sympy", "z3", "pytket", "qutuner.compilers.tket.compiler")
_MODULES_OF = {"pytket": ("sympy", "pytket", "qutuner.compilers.tket.compiler")}
_LOWEST_PRIORITY = 19


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    for end in pair:
        end.setblocking(True)  # Whatever the caller gave to socket.setdefaulttimeout.
    return pair


@dataclass(eq=False)
class Worker:
    number: int
    connection: Connection
    pid: int | None = None  # Known once it has reported that it has started.
    devices: set[str] = field(default_factory=set)

    def lower_priority(self) -> None:
        """The fork server reaps a worker only when told to kill it, so the id is still this one's."""
        if self.pid is None:
            return
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.pid, _LOWEST_PRIORITY)
            for thread in os.listdir(f"/proc/{self.pid}/task"):  # On Linux each has a priority of its own.
                os.setpriority(os.PRIO_PROCESS, int(thread), _LOWEST_PRIORITY)


class Pool:
    """Lends workers to calls, from any thread. `modules` are imported in every worker."""

    def __init__(self, modules: Sequence[str] = ()) -> None:
        self._modules = list(modules)
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        self._idle: list[Worker] = []
        self._warmed = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._start_fork_server()

    @property
    def fork_server_pid(self) -> int:
        return self._fork_server.pid

    @property
    def is_warm(self) -> bool:
        return self._warmed > 0

    def preload(self, modules: Collection[str]) -> bool:
        """Have workers that are forked from now on start with those optional modules. False if they did."""
        with self._lock:
            new = [name for name in OPTIONAL_MODULES if name in modules and name not in self._modules]
            self._modules += new
            for name in new:
                with contextlib.suppress(ConnectionError):  # The next fork server imports it at its start.
                    self._channel.sendall(REQUEST.pack(~OPTIONAL_MODULES.index(name)))
            return bool(new)

    def load_compiler(self, name: str) -> None:
        """On a compiler's first use, drop the workers that would have to import it during a call."""
        with self._lock:
            if self.preload(_MODULES_OF.get(name, ())):
                while self._idle:
                    self._kill(self._idle.pop())
                self._warmed = 0

    def prepare(self, count: int) -> None:
        """Ask for workers without waiting for them."""
        with self._lock:
            if count > self._warmed:
                self._idle += [self._fork() for _ in range(count - len(self._idle))]

    def warm(self, count: int) -> None:
        """Wait for the first start of `count` workers. It returns at once on later calls."""
        with self._lock:
            if count <= self._warmed:
                return
            self.prepare(count)
            for worker in self._idle:
                if worker.pid is None:
                    wait([worker.connection])
            self._warmed = count

    def lease(self, count: int) -> list[Worker]:
        with self._lock:
            return [self._idle.pop(0) if self._idle else self._fork() for _ in range(count)]

    def release(self, workers: Sequence[Worker]) -> None:
        with self._lock:
            self._idle[:0] = workers
            while len(self._idle) > max(self._warmed, usable_cores() + 1):
                self._kill(self._idle.pop())

    def replace(self, worker: Worker) -> Worker:
        with self._lock:
            self._kill(worker)
            return self._fork()

    def error_output(self) -> str:
        """The end of what the fork server wrote to its standard error."""
        self._log.seek(0)
        return self._log.read()[-2000:].decode(errors="replace").strip()

    def close(self) -> None:
        with self._lock:
            self._stop_fork_server()
            self.disown()

    def disown(self) -> None:
        """Close this process's ends of the sockets, and leave the workers alone."""
        self._channel.close()
        self._log.close()
        for worker in self._idle:
            worker.connection.close()
        self._idle.clear()

    def _start_fork_server(self) -> None:
        self._channel, theirs = _socket_pair()
        with theirs:
            self._fork_server = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "qutuner.workers.fork_server",
                    str(theirs.fileno()),
                    *self._modules,
                ],
                pass_fds=[theirs.fileno()],
                env={**os.environ, **worker_environment(), "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                start_new_session=True,  # Ctrl-C is for the caller, who still needs the workers.
            )

    def _stop_fork_server(self) -> None:
        if self._fork_server.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._fork_server.pid, signal.SIGKILL)
            self._fork_server.wait()
        self._channel.close()

    def _fork(self) -> Worker:
        number = next(self._numbers)
        ours, theirs = _socket_pair()
        with theirs:
            try:
                socket.send_fds(self._channel, [REQUEST.pack(number)], [theirs.fileno()])
            except ConnectionError:
                self._stop_fork_server()
                self._start_fork_server()
                socket.send_fds(self._channel, [REQUEST.pack(number)], [theirs.fileno()])
        return Worker(number, Connection(ours.detach()))

    def _kill(self, worker: Worker) -> None:
        worker.connection.close()
        with contextlib.suppress(ConnectionError):
            self._channel.sendall(REQUEST.pack(worker.number))


_shared: Pool | None = None
_shared_lock = threading.Lock()


def shared_pool() -> Pool:
    """This process's pool. The first call starts the fork server's imports, and does not wait for them."""
    global _shared
    with _shared_lock:
        if _shared is None:
            _shared = Pool()
        return _shared


@atexit.register
def _close_shared() -> None:
    if _shared is not None:
        _shared.close()


def _forget_parents_pool() -> None:
    global _shared, _shared_lock
    if _shared is not None:
        _shared.disown()
    _shared, _shared_lock = None, threading.Lock()


os.register_at_fork(after_in_child=_forget_parents_pool)
