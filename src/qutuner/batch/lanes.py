"""Runs searches side by side, each with its share of the time and of the workers."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass

_TICK_S = 0.05


@dataclass(frozen=True)
class Turn:
    """What one search may use. `share_s` is infinite if there is no budget."""

    index: int
    workers: int
    share_s: float
    on_tick: Callable[[float, int, float], None]  # Raises once the batch has been given up.


def run_in_lanes(
    work: Callable[[Turn], None],
    weights: Mapping[int, float],
    workers: int,
    ends: float,
    on_tick: Callable[[], None],
) -> None:
    """One turn for each index, heaviest first, to finish at `ends`. Time that one leaves goes to the rest.

    `on_tick` runs on the caller's thread. An exception from it or from a turn stops them all.
    """
    if not weights:
        return
    lanes = min(workers, len(weights))
    waiting = sorted(weights, key=weights.__getitem__)
    waiting_weight, busy_until = sum(weights.values()), [0.0] * lanes
    lock, stopped = threading.Lock(), threading.Event()

    def unless_stopped(*_: object) -> None:
        if stopped.is_set():
            raise CancelledError

    def next_turn(lane: int) -> Turn | None:
        nonlocal waiting_weight
        with lock:
            if not waiting or stopped.is_set():
                return None
            index, now, share_s = waiting.pop(), time.monotonic(), math.inf
            if ends < math.inf:
                busy_until[lane] = now
                free_s = sum(max(ends - max(until, now), 0.0) for until in busy_until)
                share_s = max(min(free_s * weights[index] / waiting_weight, ends - now), 0.0)
                busy_until[lane] = now + share_s
            waiting_weight -= weights[index]
            return Turn(index, workers // lanes + (lane < workers % lanes), share_s, unless_stopped)

    def run_lane(lane: int) -> None:
        while turn := next_turn(lane):
            work(turn)

    with ThreadPoolExecutor(lanes, "qutuner-batch") as threads:
        try:
            running = {threads.submit(run_lane, lane) for lane in range(lanes)}
            while running:
                finished, running = wait(running, _TICK_S, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                on_tick()
        finally:
            stopped.set()
