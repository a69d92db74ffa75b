"""Cutting an episode into chunks, each of which becomes one behaviour code."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from omnijarvis.configs.models import ChunkSettings
from omnijarvis.data_pipeline.store import Log
from omnijarvis.worlds.teacher import Goal


@dataclass(frozen=True, slots=True)
class Chunk:
    start: int
    stop: int
    events: Mapping[str, int]
    goal: Goal | None  # as the player stated it
    finished: bool  # it ended by itself; it was not cut by the window or a new instruction

    @property
    def achieved(self) -> bool:
        return self.goal is not None and self.events.get(self.goal.name, 0) >= self.goal.count


def cut(log: Log, settings: ChunkSettings) -> list[Chunk]:
    """Chunks that cover every step once. None spans two instructions."""
    changes = [t for t in range(1, len(log)) if log.instructions[t] != log.instructions[t - 1]]
    chunks = []
    for first, last in pairwise([0, *changes, len(log)]):
        goal = None
        for start, stop, finished in _bounds(log, first, last, settings):
            events: Counter[str] = Counter()
            for happened in filter(None, log.events[start:stop]):
                events.update(happened)
            goal = log.goals.get(start, goal) if settings.end_early else None
            chunks.append(Chunk(start, stop, dict(events), goal, finished))
    return chunks


def _bounds(
    log: Log, start: int, last: int, settings: ChunkSettings
) -> Iterator[tuple[int, int, bool]]:
    while start < last:
        limit = min(start + settings.window, last)
        stop = None
        if settings.end_early and log.goals:
            stop = next((t for t in range(start + 1, limit) if t in log.goals), None)
        elif settings.end_early:
            stop = _end_of_run(log, start, limit, settings.repeats)
        yield start, stop or limit, stop is not None
        start = stop or limit


def _end_of_run(log: Log, start: int, limit: int, repeats: int) -> int | None:
    """The step after the last of the first events of one kind, so the walk to the next is its."""
    kinds: set[str] = set()
    end, seen = None, 0
    for t in range(start, limit):
        if not log.events[t]:
            continue
        if kinds and kinds.isdisjoint(log.events[t]):
            break
        kinds.update(log.events[t])
        end, seen = t + 1, seen + 1
        if seen == repeats:
            break
    return end
