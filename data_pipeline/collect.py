"""Recording a world's teacher, or a student that the teacher advises, on all cores."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from omnijarvis.configs.data import CollectSettings
from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.configs.progress import say, track
from omnijarvis.data_pipeline.parallel import cores, in_parallel
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.tasks import Progress, Task
from omnijarvis.worlds.teacher import Goal, Pursuit
from omnijarvis.worlds.wording import Wording, pick
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED, World, WorldCrashError

LINGER = 6  # steps spent on a finished task, so that the data shows what comes after one


@dataclass(frozen=True)
class Moment:
    """One step of a lesson, before it is taken."""

    frame: np.ndarray
    info: dict[str, Any]
    goal: Goal | None  # set when a chunk begins
    advice: Any  # the teacher's action


@dataclass(frozen=True)
class Move:
    action: Any
    controller: str
    code: Sequence[int] | None = None


def lesson(
    world: World, env: Any, writer: DatasetWriter, seed: int, max_steps: int, **source: Any
) -> Generator[Moment, Move, None]:
    """Record one episode of the curriculum. The teacher sets the goals; the caller moves."""
    # Not the stream of `seed` alone, which the environment draws its layout from.
    rng, wording = np.random.default_rng([seed, 2]), Wording(world)
    curriculum = world.curriculum
    frame, info = env.reset(seed=seed, options=curriculum.start(rng) if curriculum else None)
    teacher = world.need("teacher")(env)
    tasks = curriculum.tasks(rng) if curriculum else [_any_task(world, rng)]
    with writer.episode(f"seed-{seed:09d}", seed=seed, source=source) as episode:
        over, instruction = False, ""
        for task in tasks:
            if wording.plain(task) == instruction:
                continue  # the log could not show that it was given again
            instruction, progress = wording.plain(task), Progress(task)
            left, pursuit = task.steps, Pursuit(teacher, progress, world.patience)
            while left and not over:
                goal, advice = pursuit.advise()
                move = yield Moment(frame, info, goal, advice)
                if curriculum:
                    curriculum.mishap(env, rng)
                after, _, terminated, truncated, result = env.step(move.action)
                episode.add(
                    frame,
                    move.action,
                    inventory=info["inventory"],
                    events=result["events"],
                    instruction=instruction,
                    controller=move.controller,
                    teacher_action=advice,
                    goal=goal,
                    code=move.code,
                )
                frame, info, left = after, result, left - 1
                teacher.observe(move.action, info["events"])
                progress.update(info["events"], info["inventory"])
                left = min(left, LINGER) if progress.done else left
                over = terminated or truncated or episode.steps >= max_steps
        episode.end(frame, info["inventory"])


def collect(world: str, out: Path, settings: CollectSettings, seed: int = 0) -> list[int]:
    """Add the teacher's episodes to a dataset, on the first unused seeds from `seed` on."""
    loaded = load_world(world)
    for part in ("make", "teacher", "curriculum" if loaded.curriculum else "suites"):
        loaded.need(part)
    DatasetWriter(out, loaded.spec)
    with sole_writer(out):
        seeds = unused_seeds(out, seed, settings.episodes)
        size = max(len(seeds) // (8 * cores()), 8)  # each share starts a game, which can be slow
        shares = [seeds[i : i + size] for i in range(0, len(seeds), size)]
        work = partial(_record, world, out, settings)
        for _ in track(in_parallel(work, shares), "collecting", len(shares)):
            pass
    return seeds


def unused_seeds(out: Path, first: int, episodes: int) -> list[int]:
    used = {episode.seed for episode in open_dataset(out)}
    seeds = list(islice((seed for seed in count(first) if seed not in used), max(episodes, 0)))
    if first < 0 or (seeds and seeds[-1] >= FIRST_EVALUATION_SEED):
        raise UserError(
            f"Seeds for training run from 0 to {FIRST_EVALUATION_SEED - 1:,}; "
            "the rest are kept for evaluation. Choose another --seed."
        )
    return seeds


def _record(name: str, out: Path, settings: CollectSettings, seeds: list[int]) -> None:
    world = load_world(name)
    writer, actions = DatasetWriter(out, world.spec), world.spec.actions
    with world.need("make")() as env:
        for seed in seeds:
            rng = np.random.default_rng([seed, 1])
            noise = settings.noise * (seed % 2)
            steps = lesson(world, env, writer, seed, settings.max_steps)
            try:
                moment = next(steps)
                while True:
                    move = Move(moment.advice, "teacher")
                    if rng.random() < noise:
                        move = Move(actions.decode(rng.integers(actions.heads)), "noise")
                    moment = steps.send(move)
            except StopIteration:
                continue
            except WorldCrashError as error:
                say(f"Seed {seed} was not recorded: {error}")


def _any_task(world: World, rng: np.random.Generator) -> Task:
    return pick(rng, [task for suite in world.need("suites").values() for task in suite])
