"""Changing the passes inside one of Qiskit's flows, without changing the flow that others share."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

from qiskit.passmanager import BaseController, Task


def with_each_pass(task: Task, change: Callable[[Task], Task]) -> Task:
    if not isinstance(task, BaseController):
        return change(task)
    flow: Any = copy(task)
    flow.tasks = tuple(with_each_pass(part, change) for part in flow.tasks)
    return flow
