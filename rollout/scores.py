"""Summing up episodes: means and rates with 95% intervals, and the achievement score."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from omnijarvis.rollout.runner import Trial
from omnijarvis.worlds.tasks import Task

Result = Mapping[str, Any]
Z = 1.959964
RESAMPLES = 2000


def summarise(results: Sequence[tuple[Trial, Result]]) -> dict[str, Any]:
    """Crashed episodes are counted, and left out of every figure."""
    tasks = {trial.task.name: trial.task for trial, _ in results}
    played: dict[str, list[Result]] = defaultdict(list)
    for trial, result in results:
        if "crash" not in result:
            played[trial.task.name].append(result)
    rows = {name: _task(tasks[name], played[name]) for name in tasks if name in played}
    gathering = [name for name in rows if _endless(tasks[name])]
    for name in gathering if len(gathering) > 1 else ():
        aim = tasks[name].objectives[0]
        rows[name]["told_otherwise"] = max(
            float(np.mean([sum(r["events"].get(e, 0) for e in (aim.event, *aim.also)) for r in rs]))
            for other, rs in played.items()
            if other != name and other in gathering
        )
    groups: dict[str, Any] = {}
    for group in dict.fromkeys(filter(None, (tasks[name].group for name in rows))):
        members = [name for name in rows if tasks[name].group == group]
        wins = [result["success"] for name in members for result in played[name]]
        groups[group] = _success(wins) | {"published": tasks[members[0]].published}
    return {"tasks": rows, "groups": groups, "crashes": sum("crash" in r for _, r in results)}


def achievement_score(unlocked: np.ndarray) -> float:
    """Crafter's score from (episodes, achievements) flags: a geometric mean of the percentages."""
    return float(np.expm1(np.log1p(100 * unlocked.mean(0)).mean()))


def bootstrap(values: np.ndarray, statistic: Callable[[np.ndarray], Any]) -> list[float]:
    rng = np.random.default_rng(0)
    drawn = [statistic(rng.choice(values, len(values))) for _ in range(RESAMPLES)]
    return np.percentile(drawn, [2.5, 97.5]).tolist()


def wilson(rate: float, n: float) -> list[float]:
    """A 95% interval for a rate seen in `n` trials, which stays honest at 0 and at 1."""
    centre, half = rate + Z**2 / (2 * n), Z * (rate * (1 - rate) / n + (Z / (2 * n)) ** 2) ** 0.5
    return [min(max(edge / (1 + Z**2 / n), 0.0), 1.0) for edge in (centre - half, centre + half)]


def _success(wins: Sequence[bool]) -> dict[str, Any]:
    rate = float(np.mean(wins))
    return {"success": rate, "success_interval": wilson(rate, len(wins))}


def _endless(task: Task) -> bool:
    return any(objective.count is None and not objective.until for objective in task.objectives)


def _task(task: Task, results: Sequence[Result]) -> dict[str, Any]:
    counts, wins = np.array([r["count"] for r in results]), [r["success"] for r in results]
    if not task.ordered:
        unlocked = np.array(
            [
                [r["events"].get(o.event, 0) >= (o.count or 1) for o in task.objectives]
                for r in results
            ]
        )
        counts = unlocked.sum(1)
    row = {
        "episodes": len(results),
        "mean": float(counts.mean()),
        "mean_interval": bootstrap(counts, np.mean),
        **_success(wins),
        "steps": float(np.mean([r["steps"] for r in results])),
        "decisions": float(np.mean([r.get("decisions", 0) for r in results])),
        "idle": sum(r["idle"] for r in results) / sum(r["steps"] for r in results),
        "asked_back": float(np.mean([bool(r.get("question")) for r in results])),
        "published": None if task.group else task.published,
    }
    if task.ordered:
        return row
    rates = zip(task.objectives, unlocked.mean(0).tolist(), strict=True)
    return row | {
        "score": achievement_score(unlocked),
        "score_interval": bootstrap(unlocked, achievement_score),
        "achievements": {objective.event: rate for objective, rate in rates},
    }
