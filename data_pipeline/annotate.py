"""Writing each chunk's task, memory and thought, beside the episode."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import groupby
from typing import Protocol

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint, read_json, write_json
from omnijarvis.configs.models import ChunkSettings
from omnijarvis.configs.progress import track
from omnijarvis.data_pipeline.chunks import Chunk, cut
from omnijarvis.data_pipeline.memory import Memory, inventory_text
from omnijarvis.data_pipeline.store import Episode, Log
from omnijarvis.data_pipeline.thoughts import Thinker
from omnijarvis.data_pipeline.unclear import clarified, unclear
from omnijarvis.worlds.registry import world_of
from omnijarvis.worlds.tasks import Objective, Progress, Task
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.wording import FRAMES, Wording
from omnijarvis.worlds.world import WorldSpec

KIND = "annotations"
VERSION = 1  # raise it when the same log would be annotated differently
LONGEST_TASK = 24  # chunks in a task that is named in hindsight
CLARIFIED = 0.04  # share of tasks that are worded as the reply to a question


@dataclass(frozen=True)
class Note:
    """What is said of one chunk."""

    start: int
    first: bool  # the task has just been given
    task: str
    memory: str
    inventory: str
    thought: str
    deed: str  # what is done next, in a few words
    goal: str | None  # the stated goal's label
    kind: str  # the goal or main event; "" if nothing happened
    caption: str = ""


class Annotator(Protocol):
    @property
    def name(self) -> str:
        """A fingerprint of all that decides its notes."""

    def notes(self, episode: Episode) -> list[Note]: ...


class Hindsight:
    """Annotates from events, inventory and the game's facts, which any recording has.

    Where the player's goals were recorded too, they say what a fruitless chunk was for.
    """

    def __init__(self, spec: WorldSpec, chunk: ChunkSettings) -> None:
        self.spec, self.chunk = spec, chunk
        self.wording = Wording(world_of(spec))
        self.thinker = Thinker(self.wording)
        self._understand = cache(self.wording.understand)
        facts = self.wording.facts
        words = repr((facts.phrases, facts.needs, facts.reasons, len(facts.recipes), FRAMES))
        self.name = f"hindsight-{fingerprint([VERSION, asdict(chunk), words])}"

    def notes(self, episode: Episode) -> list[Note]:
        log, memory, notes = episode.log(), Memory(self.spec), []
        rng = np.random.default_rng(int(episode.digest, 16))
        memory.observe({}, log.inventory[0])
        for instruction, task, chunks in self._stretches(log):
            memory.instruct()
            progress = Progress(task) if task else None
            for chunk in chunks:
                recalled, intent = memory.recall(), self._intent(chunk)
                held = log.inventory[chunk.start]
                notes.append(
                    Note(
                        start=chunk.start,
                        first=chunk is chunks[0],
                        task=self._word(instruction, task, rng),
                        memory=recalled,
                        inventory=inventory_text(held, self.spec),
                        thought=self.thinker.think(progress, intent, held, memory, rng),
                        deed=self.thinker.deed(intent),
                        goal=chunk.goal.label if chunk.goal else None,
                        kind=intent.name if intent else "",
                    )
                )
                memory.end_chunk()
                for t in range(chunk.start, chunk.stop):
                    memory.acted()
                    memory.observe(log.events[t], log.inventory[t + 1])
                    if progress:
                        progress.update(log.events[t], log.inventory[t + 1])
        return notes

    def _stretches(self, log: Log) -> Iterator[tuple[str | None, Task | None, list[Chunk]]]:
        """Runs of chunks that serve one task: the one given, or the furthest thing achieved."""
        for instruction, run in groupby(cut(log, self.chunk), lambda c: log.instructions[c.start]):
            chunks = list(run)
            if instruction:
                yield instruction, self._understand(instruction), chunks
                continue
            start = 0
            while start < len(chunks):
                ahead = chunks[start : start + LONGEST_TASK]
                totals = sum((Counter(chunk.events) for chunk in ahead), Counter[str]())
                task = None
                if totals:
                    event = self._furthest(totals)
                    last = max(i for i, chunk in enumerate(ahead) if event in chunk.events)
                    ahead, task = (
                        ahead[: last + 1],
                        Task("", "", (Objective(event, totals[event]),)),
                    )
                yield None, task, ahead
                start += len(ahead)

    def _furthest(self, events: Counter[str]) -> str:
        return max(events, key=lambda event: (self.thinker.depth(event), events[event]))

    def _intent(self, chunk: Chunk) -> Goal | None:
        if chunk.goal or not chunk.events:
            return chunk.goal
        event = self._furthest(Counter(chunk.events))
        return Goal(event, chunk.events[event])

    def _word(self, instruction: str | None, task: Task | None, rng: np.random.Generator) -> str:
        """A person's own words are kept. Only the plainest wording stands for all the others."""
        if task is None or (instruction and instruction != self.wording.plain(task)):
            return instruction or "explore"
        words = self.wording.vary(task, rng)
        if rng.random() >= CLARIFIED:
            return words
        if len(task.objectives) == 1 and rng.random() < 0.6:
            words = self.wording.name(task.objectives[0], rng) or words
        return clarified(*unclear(self.wording.facts, rng), words)


def annotate(episodes: Sequence[Episode], annotator: Annotator) -> int:
    """Annotate the episodes that this annotator has not yet. Returns how many."""
    missing = [e for e in episodes if not e.beside(KIND, annotator.name).exists()]
    for episode in track(missing, "annotating"):
        notes = annotator.notes(episode)
        write_json(episode.beside(KIND, annotator.name), [vars(note) for note in notes])
    return len(missing)


def read_notes(episode: Episode, name: str) -> list[Note]:
    path = episode.beside(KIND, name)
    if not path.exists():
        raise UserError(f"{episode.path} has no annotations {name!r}. Run `omnijarvis annotate`.")
    return [Note(**note) for note in read_json(path)]
