"""Timing our code and a peer's in alternation, so that a change in load falls on both."""

import statistics
import time
from collections.abc import Callable
from typing import Any


def alternate(
    *sides: Callable[[], Any], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The median seconds a call of each side, after one call of each to warm up."""
    for side in sides:
        side()
    times: list[list[float]] = [[] for _ in sides]
    turns = list(zip(sides, times, strict=True))
    for _ in range(rounds):
        for side, taken in turns:
            start = clock()
            side()
            taken.append(clock() - start)
        turns.reverse()  # whoever goes second finds the caches as the first left them
    return [statistics.median(taken) for taken in times]


def row(name: str, ours: float, peer: float, unit: str = "s", **details: Any) -> dict[str, Any]:
    """A result from two costs, such as seconds or bytes. A ratio above 1 is in our favour."""
    return {"name": name, "ours": ours, "peer": peer, "ratio": peer / ours, "unit": unit, **details}


def compare(
    name: str,
    ours: Callable[[], Any],
    peer: Callable[[], Any],
    *,
    rounds: int = 5,
    clock: Callable[[], float] = time.perf_counter,
    **details: Any,
) -> dict[str, Any]:
    """Time both in alternation and return their row."""
    our_time, peer_time = alternate(ours, peer, rounds=rounds, clock=clock)
    return row(name, our_time, peer_time, **details)
