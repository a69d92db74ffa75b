"""Running many episodes side by side, so that their decisions share the LM's passes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from omnijarvis.worlds.tasks import Progress, Task
from omnijarvis.worlds.world import World, WorldCrashError


@dataclass(frozen=True)
class Trial:
    task: Task
    instruction: str
    seed: int
    # For studies of recovery: called with the environment and progress before each step.
    meddle: Callable[[Any, Progress], None] | None = None


@dataclass(eq=False)
class Seat:
    """One episode under way. Only a teacher may look at `env` or `progress`."""

    trial: Trial
    env: Any
    progress: Progress
    frame: np.ndarray
    info: dict[str, Any]
    steps: int = 0
    idle: int = 0
    events: Counter[str] = field(default_factory=Counter)


class Player(Protocol):
    @property
    def identity(self) -> dict[str, Any]:
        """All that decides how it plays, as JSON, so that old results are never taken for its."""

    def join(self, seat: Seat) -> None: ...

    def act(self, seats: Sequence[Seat]) -> list[Any]:
        """Each seat's action on its new frame, or None if that takes a slow decision."""

    def think(self, seats: Sequence[Seat]) -> list[Any]:
        """The actions that `act` put off."""

    def leave(self, seat: Seat) -> dict[str, Any]:
        """Forget the seat, and return what to add to its result."""


def run(
    world: World,
    player: Player,
    trials: Sequence[Trial],
    parallel: int = 64,
    watch: Callable[[Seat], None] | None = None,
) -> Iterator[tuple[Trial, dict[str, Any]]]:
    """Yield each trial's result as it ends. A crashed one is just {"crash": cause}.

    `watch` is shown each seat before its step.
    """
    queue, actions = list(reversed(trials)), world.spec.actions
    idle = actions.flatten(actions.noop())
    with ExitStack() as stack:
        places = range(min(parallel, world.max_parallel, len(trials)))
        free = [stack.enter_context(world.need("make")()) for _ in places]
        moving: list[Seat] = []
        waiting: list[Seat] = []
        while queue or moving or waiting:
            while queue and free:
                trial = queue.pop()
                try:
                    moving.append(_seat(trial, free[-1]))
                except WorldCrashError as error:
                    yield trial, {"crash": str(error)}
                else:
                    free.pop()
                    player.join(moving[-1])
            if moving and len(waiting) < 2 * len(moving):
                seats, chosen, moving = moving, player.act(moving), []
            else:
                seats, chosen, waiting = waiting, player.think(waiting), []
            for seat, action in zip(seats, chosen, strict=True):
                if action is None:
                    waiting.append(seat)
                    continue
                if watch:
                    watch(seat)
                seat.idle += np.array_equal(actions.flatten(action), idle)
                if (result := _step(seat, action)) is None:
                    moving.append(seat)
                    continue
                free.append(seat.env)
                yield seat.trial, result | player.leave(seat)


def _seat(trial: Trial, env: Any) -> Seat:
    start = trial.task.start
    frame, info = env.reset(seed=trial.seed, options={"inventory": dict(start)} if start else None)
    return Seat(trial, env, Progress(trial.task), frame, info)


def _step(seat: Seat, action: Any) -> dict[str, Any] | None:
    """Play the action, and return the result if that ends the episode."""
    if seat.trial.meddle:
        seat.trial.meddle(seat.env, seat.progress)
    try:
        seat.frame, _, terminated, truncated, seat.info = seat.env.step(action)
    except WorldCrashError as error:
        return {"crash": str(error)}
    seat.steps += 1
    events, progress = seat.info["events"], seat.progress
    if events:
        seat.events.update(events)
    progress.update(events, seat.info["inventory"])
    if not (progress.done or terminated or truncated or seat.steps >= seat.trial.task.steps):
        return None
    return {
        "success": progress.success,
        "count": progress.count,
        "steps": seat.steps,
        "idle": seat.idle,
        "terminated": bool(terminated),
        "events": {name: int(count) for name, count in seat.events.items()},
        "inventory": {item: int(n) for item, n in seat.info["inventory"].items() if n},
    }
