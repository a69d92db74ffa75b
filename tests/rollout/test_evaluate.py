import json
from dataclasses import replace

import numpy as np
import pytest

from omnijarvis.rollout.evaluate import evaluate, make_trials, suite_tasks
from omnijarvis.rollout.players import load_player
from omnijarvis.rollout.runner import run
from omnijarvis.rollout.scores import achievement_score, wilson
from omnijarvis.worlds.world import FIRST_EVALUATION_SEED


def trials(world, episodes):
    tasks = [replace(t, steps=80) for t in suite_tasks(world, "atomic", ["wood", "stone"])]
    return make_trials(world, tasks, episodes)


def test_the_teacher_beats_chance_and_does_what_it_is_told(tmp_path):
    reports = {}
    for name in ("teacher", "random"):
        player, world = load_player(name, None)
        reports[name] = evaluate(world, player, trials(world, 3), tmp_path)
    wood = reports["teacher"]["tasks"]["wood"]
    assert wood["mean"] > 2 * max(
        reports["random"]["tasks"]["wood"]["mean"], wood["told_otherwise"]
    )
    assert wood["mean_interval"][0] <= wood["mean"] <= wood["mean_interval"][1]
    assert reports["teacher"]["seeds"] == [FIRST_EVALUATION_SEED + i for i in range(3)]


def test_a_run_resumes_from_its_saved_episodes(tmp_path):
    player, world = load_player("random", None)
    evaluate(world, player, trials(world, 1), tmp_path)
    (saved,) = tmp_path.glob("episodes/wood-*")
    record = json.loads(saved.read_text())
    assert record["settings"]["instruction"] == trials(world, 1)[0].instruction
    record["result"]["count"] = 1000
    saved.write_text(json.dumps(record))
    assert evaluate(world, player, trials(world, 2), tmp_path)["tasks"]["wood"]["mean"] >= 500


def test_batching_changes_no_result():
    player, world = load_player("teacher", None)
    alone, together = (
        {(t.task.name, t.seed): result for t, result in run(world, player, trials(world, 2), width)}
        for width in (1, 3)
    )
    assert alone == together


def test_the_score_is_crafters_geometric_mean():
    assert achievement_score(np.array([[1, 1, 0], [1, 0, 0]])) == pytest.approx(16.27, abs=0.01)
    assert wilson(1.0, 10) == pytest.approx([0.7225, 1.0], abs=1e-4)
