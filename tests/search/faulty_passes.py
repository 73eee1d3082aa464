"""Catalogue entries that misbehave on purpose."""

import os
import signal
import tempfile
import time
from pathlib import Path

from qiskit.transpiler import TransformationPass

from qutuner.passes.entry import CatalogueEntry, Stage


class Rewrite(TransformationPass):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def run(self, dag):
        self.change(dag)
        return dag


def drop_a_gate(dag):
    dag.remove_op_node(dag.two_qubit_ops()[0])


def fail(dag):
    raise ZeroDivisionError("on purpose")


def crash_once(dag):
    mark = Path(tempfile.gettempdir(), f"qutuner-crashed-{os.getppid()}")
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    mark.unlink()


def entry(name, change, **options):
    return CatalogueEntry(name, lambda context: Rewrite(change), frozenset({Stage.AFTER}), **options)


FAULTY = {
    entry.name: entry
    for entry in (
        entry("Wrong", drop_a_gate),
        entry("WrongAndUntrusted", drop_a_gate, trusted_for=frozenset()),
        entry("Raises", fail),
        entry("Hangs", lambda dag: time.sleep(3600)),
        entry("Crashes", lambda dag: os.kill(os.getpid(), signal.SIGSEGV)),
        entry("CrashesOnce", crash_once),
        entry("Dawdles", lambda dag: time.sleep(2)),
    )
}
