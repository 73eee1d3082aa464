"""The process that workers are forked from. It imports the compilers and never compiles.

Forking after Qiskit has compiled anything deadlocks the child, and spawning costs seconds of imports
for every killed worker. `multiprocessing`'s fork server would re-run the caller's script.
"""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import socket
import sys
from importlib import import_module
from multiprocessing.connection import wait

from qutuner.workers.pool import OPTIONAL_MODULES, REQUEST

_PRELOADED = (
    "qiskit.transpiler.preset_passmanagers.builtin_plugins",
    "qiskit_ibm_runtime",
    "qutuner.verify.checker",
    "qutuner.workers.worker",
)


def main(channel: socket.socket, extra_modules: list[str]) -> None:
    for name in (*_PRELOADED, *extra_modules):
        import_module(name)
    worker = sys.modules["qutuner.workers.worker"]
    worker.preload()
    gc.freeze()  # The collector would otherwise copy every shared page into every worker.

    children: dict[int, int] = {}
    dying: list[int] = []
    while True:
        while dying and not wait([channel], 0.1):
            dying = [pid for pid in dying if os.waitpid(pid, os.WNOHANG)[0] == 0]
        request, descriptors, _, _ = socket.recv_fds(channel, REQUEST.size, 1)
        if not request:
            return
        (number,) = REQUEST.unpack(request)
        if number < 0:
            import_module(OPTIONAL_MODULES[~number])
            gc.freeze()
        elif descriptors:
            children[number] = os.fork()
            if children[number] == 0:
                try:
                    channel.close()
                    worker.serve(descriptors[0])
                finally:
                    os._exit(0)
            os.close(descriptors[0])
        elif number in children:
            # Only this process reaps its children, so the id cannot have passed to a stranger.
            dying.append(children.pop(number))
            os.kill(dying[-1], signal.SIGKILL)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os.killpg(os.getpid(), signal.SIGKILL)  # The parent has gone. This group holds only us and the workers.
