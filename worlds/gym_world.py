"""Describing a world in a few lines, from any Gymnasium environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.facts import Facts, Phrase
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.gym_env import Check, Framed
from omnijarvis.worlds.tasks import Objective, Progress, Task
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.world import World, WorldSpec

SUITE = "atomic"
LONGEST_SIDE = 128  # a larger frame is shrunk to this, unless a size is given
WAIT = Goal("wait")


def gym_world(
    make: Callable[[], gymnasium.Env],
    *,
    name: str | None = None,
    tasks: Mapping[str, Check] | Sequence[Task] = (),
    teacher: Callable[[Any, str], Any] | None = None,
    steps: int = 200,
    camera: str | None = None,
    frame_size: tuple[int, int] | None = None,
    action_names: Sequence[str] = (),
    idle: Any = None,
    bins: int = 21,
    items: Sequence[str] = (),
    events: Sequence[str] = (),
    facts: Facts | None = None,
) -> World:
    """A world whose environments come from `make`. Everything else is optional.

    `tasks` maps an instruction to `done(env)`, which has `steps` steps to come true; or it lists
    `Task`s, which are judged by the environment's own events. `teacher(env, instruction)` returns
    the best action, from any state.
    """
    if not callable(make):
        raise UserError("gym_world needs a function that makes a new environment on each call.")
    checks = (
        {text.strip(): done for text, done in tasks.items()} if isinstance(tasks, Mapping) else {}
    )
    listed = [] if isinstance(tasks, Mapping) else list(tasks)
    if not all(text and callable(done) for text, done in checks.items()) or not all(
        isinstance(task, Task) for task in listed
    ):
        raise UserError("Give tasks as {instruction: function of the environment}, or as Tasks.")
    if checks:
        listed = [Task(text, text, (Objective(text),), steps=steps) for text in checks]
        # As phrases, instructions are worded in many ways for training, and in others for tests.
        phrases = {t: Phrase((t.replace("{", "{{").replace("}", "}}"),)) for t in checks}
        facts = facts or Facts(recipes=())
        facts = replace(facts, phrases={**phrases, **facts.phrases})
    with Framed(make(), camera) as env:
        spec = describe(env, frame_size, GymActions(env.action_space, action_names, bins, idle))
    spec = replace(spec, name=name or spec.name, items=tuple(items), events=tuple(events))
    return World(
        spec,
        make=lambda: Framed(make(), camera, checks),
        facts=facts,
        suites={SUITE: listed} if listed else {},
        teacher=partial(FunctionTeacher, teacher, spec) if teacher else None,
    )


def describe(
    env: Framed, frame_size: tuple[int, int] | None = None, actions: GymActions | None = None
) -> WorldSpec:
    """Named by the environment's registered id, or else its class."""
    if frame_size is None:
        height, width = env.frame_size()
        scale = min(LONGEST_SIDE / max(height, width), 1)
        frame_size = max(round(height * scale), 1), max(round(width * scale), 1)
    registered = env.unwrapped.spec
    return WorldSpec(
        registered.id if registered else type(env.unwrapped).__name__,
        (int(frame_size[0]), int(frame_size[1])),
        actions or GymActions(env.action_space),
        tick_rate=float(env.metadata.get("render_fps") or WorldSpec.tick_rate),
    )


class FunctionTeacher:
    """Pursues each objective of its task in turn, and waits once they are all met."""

    def __init__(self, advise: Callable[[Any, str], Any], spec: WorldSpec, env: Framed) -> None:
        self._advise, self._actions, self._env = advise, spec.actions, env.env
        self._progress, self._open = Progress(Task("", "", ())), 0

    def choose(self, progress: Progress) -> Goal:
        self._progress, self._open = progress, len(progress.open)
        return WAIT if progress.done else Goal(progress.open[0].event)

    def act(self, goal: Goal) -> Any:
        if goal == WAIT:
            return self._actions.noop()
        action = self._advise(self._env, self._progress.task.instruction)
        try:
            self._actions.flatten(action)
        except UserError as error:
            raise UserError(f"The world's teacher gave a wrong action. {error}") from None
        return action

    def observe(self, action: Any, events: Mapping[str, int]) -> None:
        """It reads all that it needs from the environment."""

    def finished(self, goal: Goal) -> bool:
        return len(self._progress.open) < self._open
