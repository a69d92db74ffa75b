"""The agent, as a user's own loop drives it."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.mind import Decision, Mind
from omnijarvis.worlds.world import WorldSpec


class Agent:
    """Plays one episode at a time, from the frame, the inventory and its own events alone."""

    def __init__(self, brain: Brain) -> None:
        self.brain = brain
        self.on_thought: Callable[[str], None] | None = None  # told the thought as it grows
        self._mind: Mind | None = None

    @classmethod
    def load(
        cls, name: str | PathLike[str], device: str | None = None, guidance: float | None = None
    ) -> "Agent":
        """`name` is a shipped name, a folder or a Hub id."""
        return cls(Brain(name, device, guidance))

    @property
    def spec(self) -> WorldSpec:
        return self.brain.spec

    @property
    def mind(self) -> Mind:
        if self._mind is None:
            raise UserError("The agent has no task yet. Call `agent.reset(instruction)` first.")
        return self._mind

    @property
    def decision(self) -> Decision | None:
        """The latest one; None before the first."""
        return self._mind.decision if self._mind else None

    def reset(self, instruction: str, seed: int | None = None) -> None:
        """Begin an episode. A seed makes its sampling repeatable."""
        mind = self.brain.mind(instruction, seed)
        if self._mind:
            self.brain.forget(self._mind)
        self._mind = mind

    def instruct(self, text: str) -> None:
        """A new task, or the reply to its question. It takes effect at once; memory is kept."""
        self.mind.instruct(text)

    def act(
        self,
        frame: np.ndarray,
        inventory: Mapping[str, int] | None = None,
        events: Mapping[str, int] | None = None,
    ) -> Any:
        """The game's own action; the no-op while a question is open."""
        mind, tell = self.mind, self.on_thought
        mind.see(frame, inventory or {}, events or {})
        while (action := self.brain.act([mind])[0]) is None:
            self.brain.think([mind], (lambda _, text: tell(text)) if tell else None)
        return action

    def ask(self, question: str, image: np.ndarray | None = None, open_book: bool = True) -> str:
        """Answer a question about the game, about `image` or, during play, about the moment."""
        mind = self._mind
        scene = mind.scene() if mind and mind.seen and image is None else None
        return self.brain.answer([question], [image], open_book, scene)[0]

    def ask_many(
        self,
        questions: Sequence[str],
        images: Sequence[np.ndarray | None] | None = None,
        open_book: bool = True,
    ) -> list[str]:
        return self.brain.answer(questions, images, open_book)
