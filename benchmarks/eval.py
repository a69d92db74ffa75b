"""Evaluation with its episodes side by side, against the same episodes one at a time."""

from dataclasses import replace
from typing import Any

from benchmarks.harness import compare
from omnijarvis.rollout import runner
from omnijarvis.rollout.evaluate import make_trials, suite_tasks
from omnijarvis.rollout.players import load_player


def run(agent: str = "crafter", sizes: tuple[int, ...] = (10, 50)) -> list[dict[str, Any]]:
    return [_compare(agent, episodes) for episodes in sizes]


def _compare(agent: str, episodes: int) -> dict[str, Any]:
    player, world = load_player(agent, None)
    players = {64: player, 1: load_player(agent, None)[0]}
    (task,) = suite_tasks(world, "programmatic", ["stone_pickaxe"])
    trials = make_trials(world, [replace(task, steps=200)], episodes)
    warm_up = make_trials(world, [replace(task, steps=200)], 2, episodes)
    won: dict[int, float] = {}

    # Other worlds to warm up in: drafting would know a repeated episode's thoughts by heart.
    turns = {parallel: iter([warm_up, trials]) for parallel in players}

    def play(parallel: int) -> None:
        results = runner.run(world, players[parallel], next(turns[parallel]), parallel)
        won[parallel] = sum(result["success"] for _, result in results) / episodes

    row = compare(f"eval, {episodes} episodes", lambda: play(64), lambda: play(1), rounds=1)
    # Batching changes rounding, and with it an action now and then, so rates are compared.
    if abs(won[64] - won[1]) > 0.2:
        raise AssertionError(f"success differs: {won[64]} side by side, {won[1]} one at a time")
    return row | {"success": won[64], "peer_success": won[1]}
