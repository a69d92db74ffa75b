"""What a scripted teacher offers. Teachers make training data; no agent ever holds one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from omnijarvis.worlds.tasks import Progress, Task


@dataclass(frozen=True)
class Goal:
    """What one chunk is for: an event to bring about `count` times, or a named activity."""

    name: str
    count: int = 1

    @property
    def label(self) -> str:
        return f"{self.name} {self.count}"


class Teacher(Protocol):
    """Plays one episode on two levels, as the agent does: it picks goals, and acts towards one.

    Whoever is in control, `observe` is told of every step, so the teacher can advise a student.
    """

    def choose(self, progress: Progress) -> Goal:
        """Begin a chunk, and return its goal."""

    def act(self, goal: Goal) -> Any:
        """The best action towards the goal. Asking changes nothing."""

    def observe(self, action: Any, events: Mapping[str, int]) -> None:
        """Learn of the step that was just taken."""

    def finished(self, goal: Goal) -> bool:
        """Whether the chunk should end now: the goal is met or hopeless, or danger has come."""


@dataclass
class Pursuit:
    """A teacher at work on one task, who keeps to a goal until it ends or `patience` steps pass."""

    teacher: Teacher
    progress: Progress
    patience: int
    goal: Goal | None = None
    age: int = 0

    def advise(self) -> tuple[Goal | None, Any]:
        """The goal, if one begins at this step, and the teacher's action. Call it once a step."""
        fresh = None
        if self.goal is None or self.age >= self.patience or self.teacher.finished(self.goal):
            self.goal = fresh = self.teacher.choose(self.progress)
            self.age = 0
        self.age += 1
        return fresh, self.teacher.act(self.goal)


class Curriculum(Protocol):
    """What a teacher is asked to do while data is collected, and what goes wrong for it."""

    def start(self, rng: np.random.Generator) -> dict[str, Any]:
        """Options for the environment's `reset`."""

    def tasks(self, rng: np.random.Generator) -> list[Task]:
        """An episode's tasks. Each gives way to the next when it is done or its steps run out."""

    def mishap(self, env: Any, rng: np.random.Generator) -> None:
        """Called before each step; now and then takes items away or the like."""
