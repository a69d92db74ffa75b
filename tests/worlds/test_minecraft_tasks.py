from collections import Counter

import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.minecraft.recipes import ITEMS
from omnijarvis.worlds.planner import plan
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.tasks import Progress


def test_the_suites_have_the_papers_groups_limits_and_figures():
    suites = load_world("minecraft").suites
    atomic = {task.name: task.published for task in suites["atomic"]}
    assert atomic == {"logs": 10.8, "dirt": 20.3, "stone": 25.8, "seeds": 8.2}
    assert Counter((t.group, t.steps, t.published) for t in suites["programmatic"]) == {
        ("wood", 3000, 0.95): 10,
        ("food", 6000, 0.44): 5,
        ("stone", 3000, 0.82): 5,
        ("iron", 6000, 0.32): 5,
        ("diamond", 12000, 0.08): 5,
    }


def test_every_task_counts_real_items_that_can_be_got():
    world = load_world("minecraft")
    for task in (*world.suites["atomic"], *world.suites["programmatic"]):
        (objective,) = task.objectives
        items = [event.split(":")[1] for event in (objective.event, *objective.also)]
        assert set(items) <= set(ITEMS) and plan(world.facts.recipes, items[0]), task.name


def test_any_wood_counts_and_other_items_do_not():
    tasks = {task.name: task for suite in load_world("minerl").suites.values() for task in suite}
    logs, door = Progress(tasks["logs"]), Progress(tasks["wooden_door"])
    for progress in (logs, door):
        progress.update({"pickup:birch_log": 2, "pickup:oak_log": 1, "craft_item:iron_door": 3}, {})
    assert logs.count == 3 and not logs.done and not door.success
    door.update({"craft_item:spruce_door": 3}, {})
    assert door.success


def test_only_the_clients_can_be_played_and_their_keys_are_actions():
    with pytest.raises(UserError, match="--world"):
        load_world("minecraft").need("make")
    world = load_world("minestudio")
    actions = world.spec.actions
    said = {key: actions.describe(actions.flatten(action)) for key, action in world.keys.items()}
    assert (said["w"], said["3"], said["up"]) == ("forward", "hotbar.3", "look up 5.0")
