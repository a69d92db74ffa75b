"""Keeping up with the game: a clock, and an agent whose LM thinks while its decoder plays."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, wait
from contextlib import contextmanager
from typing import Any

import torch

from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.mind import Mind


def use_threads(count: int) -> None:
    """Set how many cores the calling thread's tensor operations take."""
    torch.get_num_threads()  # a thread's first call into torch would undo the setting
    torch.set_num_threads(count)


class Clock:
    """A step meets its tick if it is over before the next is due. Lost time is not made up."""

    def __init__(self, rate: float) -> None:
        self.period = 1 / rate
        self.ticks = self.met = 0
        self._ends: deque[float] = deque(maxlen=20)
        self.restart()

    def restart(self) -> None:
        """After the world has stood still on purpose."""
        self._due = time.perf_counter()
        self._ends.clear()

    @property
    def left(self) -> float:
        """Seconds until the next step is due."""
        return max(self._due - time.perf_counter(), 0)

    @property
    def speed(self) -> float:
        """Steps a second, lately."""
        ends = list(self._ends)
        return (len(ends) - 1) / (ends[-1] - ends[0]) if len(ends) > 1 else 0

    @contextmanager
    def tick(self) -> Iterator[float]:
        """Wait for a step's turn, and yield the seconds that it can spare for a decision."""
        time.sleep(self.left)
        yield max(self._due + self.period / 3 - time.perf_counter(), 0)
        self._due += self.period
        self._ends.append(now := time.perf_counter())
        self.ticks, self.met = self.ticks + 1, self.met + (now <= self._due)
        self._due = max(self._due, now)


class _Thinking:
    """One decision being made in another thread."""

    def __init__(self, brain: Brain, mind: Mind, thought: str | None, thinker: Executor) -> None:
        self.draft, self.dropped = "", False
        (self.situation,), write = brain.prepare([mind], thought)
        self.replies = thinker.submit(write, on_text=self._on_text)

    def _on_text(self, _: int, text: str) -> None:
        if self.dropped:
            raise CancelledError  # frees the LM for the decision that replaced this one
        self.draft = text


class Pilot:
    """Drives one mind. With no `thinker` every decision is made on the spot, as in evaluation."""

    def __init__(
        self, brain: Brain, mind: Mind, thinker: Executor | None, decided: Callable[[], None]
    ) -> None:
        self.brain, self.mind, self._thinker, self._decided = brain, mind, thinker, decided
        self._thinking: _Thinking | None = None

    def decide(self, thought: str | None = None) -> None:
        """Begin a decision, in place of any that is under way."""
        self.drop()
        if self._thinker is None or self.mind.script:
            self.brain.think([self.mind], thought=thought)
            self._decided()
        else:
            self._thinking = _Thinking(self.brain, self.mind, thought, self._thinker)

    @property
    def draft(self) -> str | None:
        """The thought that is being written."""
        return thinking.draft if (thinking := self._thinking) else None

    @property
    def thinking(self) -> bool:
        return self._thinking is not None

    def drop(self) -> None:
        if self._thinking:
            self._thinking.dropped = True
            self._thinking.replies.cancel()
        self._thinking = None

    def collect(self, patience: float | None = 0) -> None:
        """Take the decision under way, if it is ready within `patience` seconds."""
        if (thinking := self._thinking) and wait([thinking.replies], patience).done:
            self._thinking = None
            self.mind.accept(thinking.situation, thinking.replies.result()[0])
            self._decided()

    def act(self, patience: float | None = None) -> Any:
        """The next action, or None if the decoder has nothing to play until the LM has spoken."""
        mind, window = self.mind, self.brain.motor.tokenizer.chunk.window
        self.collect()
        was_due = mind.due
        if (action := self.brain.act([mind])[0]) is not None:
            return action
        # A chunk that only ran out of steps can go on meanwhile. One that is finished cannot:
        # its code would craft or place the same thing again.
        unfinished = mind.body.age >= window and not (was_due or mind.may_ask)
        # If the decoder has just finished, a decision begun before that is out of date.
        if not self.thinking or not (was_due or unfinished):
            self.decide()
        self.collect(patience)
        if self.thinking and unfinished and mind.decision:
            mind.body.command(mind.decision.tokens)
            mind.due = False
        return self.brain.act([mind])[0]
