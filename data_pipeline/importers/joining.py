"""Joining contractor segments into episodes, wherever play ran on from one to the next.

An episode's `source["segments"]` lists what it was made from. That is how a later import knows
what to skip, and how it adds a neighbour or a better copy without the earlier files.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from omnijarvis.data_pipeline.importers.contractor_log import Counters
from omnijarvis.data_pipeline.importers.job import Context
from omnijarvis.data_pipeline.store import Episode, read_episode
from omnijarvis.data_pipeline.writer import EpisodeWriter
from omnijarvis.worlds.minecraft.spec import MINECRAFT

STEM = re.compile(r"(?P<stretch>.+-[0-9a-f]{12})-(?P<time>\d{8}-\d{6})")
LONGEST_HANDOVER = 5.0  # seconds that the recorder may take between two segments


def stretch_of(stem: str) -> str:
    """The player and the play id together, as one id recurs across players."""
    return match["stretch"] if (match := STEM.fullmatch(stem)) else stem


@dataclass
class Record:
    """What an episode remembers of one of its segments."""

    stem: str
    sizes: list[int | None]  # of the log and the video
    first_milli: float | None
    last_milli: float | None
    unreadable: list[int]  # steps that are no-ops only because their line was damaged
    steps: int = 0
    cut: bool = False

    def runs_on_to(self, later: "Record") -> bool:
        if self.cut:
            return False
        seconds = self.steps / MINECRAFT.tick_rate
        # Under half a segment's length, so that a missing one is never taken for a handover.
        allowed = min(LONGEST_HANDOVER, seconds / 2)
        if self.last_milli and later.first_milli and later.first_milli > self.last_milli:
            return (later.first_milli - self.last_milli) / 1000 <= allowed
        try:  # without a clock in the lines, the names tell the time to the second
            return abs(_named_time(later.stem) - _named_time(self.stem) - seconds) <= allowed
        except ValueError:
            return False


def _named_time(stem: str) -> float:
    return datetime.strptime(stem[-15:], "%Y%m%d-%H%M%S").replace(tzinfo=UTC).timestamp()


class Step(NamedTuple):
    frame: np.ndarray
    action: Mapping[str, Any]
    inventory: Mapping[str, int]
    totals: Mapping[str, int] | None  # counters as this step begins, from a log
    events: Mapping[str, int]  # or the events that it caused, from a shard


@dataclass
class Part:
    record: Record
    steps: Iterator[Step]
    stored: bool = False  # its steps come from the dataset


@dataclass
class Joiner:
    """Takes a stretch's parts in order, and writes each unbroken run that has something new."""

    context: Context
    written: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._stack = ExitStack()
        self._begin()

    def _begin(self) -> None:
        self._run: list[Part] = []
        self._episode: EpisodeWriter | None = None
        self._segments: list[dict[str, Any]] = []
        self._counters = Counters()
        self._last: Step | None = None

    def __enter__(self) -> "Joiner":
        return self

    def __exit__(self, *fault: Any) -> None:
        if fault[0] is None:
            self._finish()
        else:
            self._stack.__exit__(*fault)

    def add(self, part: Part, follows: bool = False) -> None:
        """Add the next part. One that `follows` the last in a stored episode stays with it."""
        if self._run and not (follows or self._run[-1].record.runs_on_to(part.record)):
            self._finish()
        self._run.append(part)
        if self._episode is None:
            if part.stored:
                return  # it stays where it is, unless a new part joins it
            name, writer = self._run[0].record.stem, self.context.writer
            taken = writer.shard(name)
            ours = taken.exists() and "segments" in read_episode(taken, writer.spec).source
            # The list is filled as the parts are read; the writer saves it on closing.
            source = {"format": "contractor", "segments": self._segments}
            self._episode = self._stack.enter_context(
                writer.episode(name, group=stretch_of(name), source=source, replace=ours)
            )
            self.written.append(taken)
        for waiting in self._run[len(self._segments) :]:
            if waiting.stored:
                self._counters = Counters()  # a shard keeps no totals to count on from
            for step in waiting.steps:
                self._write(self._counters.rises(step.totals))
                self._last = step
            self._segments.append(asdict(waiting.record))

    def _write(self, rises: Mapping[str, int]) -> None:
        """Write the step before the current one: a counter's rise shows a line after its cause."""
        if self._episode and (step := self._last):
            events = step.events or rises
            self._episode.add(step.frame, step.action, inventory=step.inventory, events=events)
            self.context.tick(1)

    def _finish(self) -> None:
        with self._stack:
            self._write({})
        for part in self._run:
            if not part.stored:
                self.context.report.count(part.record.steps)
        self._begin()


def drop_superseded(shards: Iterable[Path], context: Context) -> list[Episode]:
    """Delete each episode whose segments are all in a longer one, and return the rest."""
    episodes = [read_episode(path, context.writer.spec) for path in shards]
    episodes = [episode for episode in episodes if "segments" in episode.source]
    covered: set[str] = set()
    kept = []
    for episode in sorted(episodes, key=lambda episode: -len(episode.source["segments"])):
        stems = {segment["stem"] for segment in episode.source["segments"]}
        if stems <= covered:
            episode.path.unlink()
        else:
            covered |= stems
            kept.append(episode)
    return kept
