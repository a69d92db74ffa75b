"""Evaluating a player on a suite of tasks. Each episode is saved as it ends, so a run resumes."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint, read_json, write_json
from omnijarvis.configs.progress import track
from omnijarvis.launch import ranks
from omnijarvis.rollout.runner import Player, Trial, run
from omnijarvis.rollout.scores import summarise
from omnijarvis.worlds.tasks import Task
from omnijarvis.worlds.wording import Wording
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED, World

WORDINGS = ("unseen", "seen", "plain")


def suite_tasks(world: World, suite: str, only: Sequence[str] = ()) -> list[Task]:
    suites = world.need("suites")
    if suite not in suites:
        raise UserError(
            f"{world.spec.name} has no suite {suite!r}. Choose from {', '.join(suites)}."
        )
    names = [task.name for task in suites[suite]]
    if unknown := set(only) - set(names):
        raise UserError(f"{suite} has no task {unknown.pop()!r}. Choose from {', '.join(names)}.")
    return [task for task in suites[suite] if not only or task.name in only]


def make_trials(
    world: World, tasks: Sequence[Task], episodes: int, seed: int = 0, wording: str = "unseen"
) -> list[Trial]:
    """Each task on the same worlds, none of which training can have seen."""
    if wording not in WORDINGS or episodes < 1 or seed < 0:
        raise UserError(f"Give 1 episode or more, a seed from 0 and one of {', '.join(WORDINGS)}.")
    words, trials = Wording(world), []
    for task in tasks:
        for number in range(FIRST_EVALUATION_SEED + seed, FIRST_EVALUATION_SEED + seed + episodes):
            rng = np.random.default_rng([number, *task.name.encode()])
            # A benchmark of many objectives prescribes its instruction.
            plain = wording == "plain" or not task.ordered
            said = words.plain(task) if plain else words.vary(task, rng, wording == "unseen")
            trials.append(Trial(task, said, number))
    return trials


def evaluate(
    world: World, player: Player, trials: Sequence[Trial], out: Path, parallel: int = 64
) -> dict[str, Any]:
    """Play the trials that `out` has no result for, shared among the ranks, and sum up all."""
    common = {"version": version("omnijarvis"), "world": world.spec.name, "player": player.identity}

    def settings(trial: Trial) -> dict[str, Any]:
        given = {"instruction": trial.instruction, "seed": trial.seed, "task": asdict(trial.task)}
        return common | given | {"meddled": bool(trial.meddle)}

    def path(trial: Trial) -> Path:
        name = re.sub(r"\W", "_", trial.task.name)
        return out / "episodes" / f"{name}-{trial.seed}-{fingerprint(settings(trial))}.json"

    missing = [trial for trial in ranks.share(trials) if not _finished(path(trial))]
    missing.sort(key=lambda trial: -trial.task.steps)  # so that no long one is left playing alone
    for trial, result in track(run(world, player, missing, parallel), "episodes", len(missing)):
        write_json(path(trial), {"settings": settings(trial), "result": result})
    ranks.barrier()
    results = [(trial, read_json(path(trial))["result"]) for trial in trials]
    seeds = sorted({trial.seed for trial in trials})
    return common | summarise(results) | {"seeds": seeds, "remark": world.remark}


def _finished(path: Path) -> bool:
    return path.exists() and "crash" not in read_json(path)["result"]
