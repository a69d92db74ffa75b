"""How a world describes itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.actions import ActionSpace, actions_from_json
from omnijarvis.worlds.facts import Facts
from omnijarvis.worlds.tasks import Task
from omnijarvis.worlds.teacher import Curriculum, Teacher

FIRST_EVALUATION_SEED = 1_000_000_000  # collection stays below it


class WorldCrashError(RuntimeError):
    """The game crashed or hung. The episode is void; the next `reset` starts the game again."""


@dataclass(frozen=True, eq=False)
class WorldSpec:
    """The part of a world that is stored with its datasets and agents."""

    name: str  # the game; several worlds may be ways to run the same one
    frame_size: tuple[int, int]  # (height, width) as stored and as the models see it
    actions: ActionSpace
    tick_rate: float = 20.0
    lossless: bool = True  # store frames exactly, not as video
    items: tuple[str, ...] = ()  # the inventory's names, where they are few and fixed
    events: tuple[str, ...] = ()  # likewise the events'
    vitals: tuple[str, ...] = ()  # items that rise and fall by themselves, such as "health"
    labels: Mapping[str, str] = field(default_factory=dict)  # short names of events, for memory

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "frame_size": list(self.frame_size),
            "actions": self.actions.to_json(),
            "tick_rate": self.tick_rate,
            "lossless": self.lossless,
            "items": list(self.items),
            "events": list(self.events),
            "vitals": list(self.vitals),
            "labels": dict(self.labels),
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "WorldSpec":
        tuples = {key: tuple(record[key]) for key in ("frame_size", "items", "events", "vitals")}
        return cls(**{**record, **tuples, "actions": actions_from_json(record["actions"])})

    def require_same(self, other: "WorldSpec", what: str) -> None:
        """Refuse `other`, which belongs to `what`, unless it is this game with these controls."""
        ours, theirs = self.to_json(), other.to_json()
        if self.name != other.name:
            raise UserError(f"{what} is for {other.name}, not {self.name}. Use one that matches.")
        for key in ("frame_size", "actions"):
            if ours[key] != theirs[key]:
                raise UserError(f"{what} has another {key}: {theirs[key]}, not {ours[key]}.")


@dataclass(frozen=True)
class World:
    """A game and whatever comes with it.

    Its environment's `info` holds "inventory" (item -> count) and "events" (what the last step
    did -> count), and `reset` takes `options={"inventory": {...}}` where tasks have a `start`.
    """

    spec: WorldSpec
    make: Callable[[], gymnasium.Env] | None = None
    facts: Facts | None = None
    suites: Mapping[str, Sequence[Task]] = field(default_factory=dict)
    teacher: Callable[[Any], Teacher] | None = None  # given the environment, just reset
    curriculum: Curriculum | None = None
    patience: int = 48  # steps after which the teacher chooses its goal again
    keys: Mapping[str, Any] = field(default_factory=dict)  # a key's name -> action, for /manual
    max_parallel: int = 64  # how many of its environments may be open at once
    remark: str = ""  # printed under evaluation results

    def need(self, part: str) -> Any:
        """Return an optional part, or say that the world lacks it."""
        if not (value := getattr(self, part)):
            missing = {"make": "environment to play in", "suites": "tasks"}.get(part, part)
            raise UserError(
                f"The world {self.spec.name!r} has no {missing}, which this command needs. "
                "Choose another with --world."
            )
        return value
