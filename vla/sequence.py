"""The sequence that the language model reads. Training and acting both build it here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omnijarvis.configs.data import SequenceSettings
from omnijarvis.vla.pieces import Code, Dialogue, Picture, Reply, Text, Turn


@dataclass(frozen=True, eq=False)
class Situation:
    """What the agent knows as a chunk begins."""

    memory: str
    inventory: str
    frame: np.ndarray


def dialogue(
    task: str, decisions: Sequence[tuple[Situation, Reply | None]], settings: SequenceSettings
) -> Dialogue:
    """The task, and the latest decisions, of which the last may be still to make."""
    turns = []
    for number, (situation, reply) in enumerate(decisions[-settings.history - 1 :]):
        lines = [] if number else [f"Task: {one_line(task)}"]
        lines += [f"Memory: {situation.memory}"] * settings.memory
        lines += [f"Inventory: {situation.inventory}"]
        lines += ["Observation:"] * settings.image
        pictures = [Picture(situation.frame)] * settings.image
        turns.append(Turn((Text("\n".join(lines)), *pictures), reply))
    return tuple(turns)


def decision_reply(caption: str, thought: str, code: Code, settings: SequenceSettings) -> Reply:
    parts = [caption] * settings.caption + [thought] * settings.thought
    return Reply(" ".join(filter(None, parts)), code)


def one_line(text: str) -> str:
    """So that nothing a user writes can pass for another field."""
    return " ".join(text.split())
