from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from omnijarvis.worlds.crafter import world
from omnijarvis.worlds.crafter.camp import sealed
from omnijarvis.worlds.crafter.rules import ACTIONS, EVENTS, ITEMS, VITALS
from omnijarvis.worlds.crafter.skills import next_action
from omnijarvis.worlds.crafter.strategy import next_goal
from omnijarvis.worlds.crafter.view import MOVES, THINGS, View
from omnijarvis.worlds.tasks import Objective, Progress, Task
from omnijarvis.worlds.teacher import Goal

WORLD = world()
TASKS = {task.name: task for suite in WORLD.suites.values() for task in suite}
GOALS = (*EVENTS, "shelter", "wait")
FRESH = dict.fromkeys(ITEMS, 0) | dict.fromkeys(VITALS, 9)


@pytest.fixture(scope="module")
def env():
    return WORLD.make()


def play(env, task, seed):
    env.reset(seed=seed, options={"inventory": task.start})
    teacher, progress, totals, left = WORLD.teacher(env), Progress(task), Counter(), 0
    for _ in range(task.steps):
        if not left:
            goal, left = teacher.choose(progress), 48
        action = teacher.act(goal)
        _, _, dead, _, info = env.step(action)
        teacher.observe(action, info["events"])
        progress.update(info["events"], info["inventory"])
        totals.update(info["events"])
        if dead or progress.done:
            break
        left = 0 if teacher.finished(goal) else left - 1
    return progress, totals


def asking(*objectives):
    return Progress(Task("", "", objectives))


def test_it_unlocks_every_achievement_in_some_world(env):
    task = replace(TASKS["achievements"], steps=1500)
    unlocked = [len(play(env, task, seed)[1]) for seed in range(8)]
    assert max(unlocked) == 22
    assert np.mean(unlocked) >= 17
    assert sorted(objective.event for objective in task.objectives) == list(EVENTS)


@pytest.mark.parametrize("name", ["drink", "wood_sword", "stone_pickaxe", "food"])
def test_it_does_the_short_tasks(env, name):
    assert sum(play(env, TASKS[name], seed)[0].done for seed in range(10, 15)) >= 4


def test_it_gathers_mostly_what_it_is_told_to(env):
    totals = {
        task.objectives[0].event: sum((play(env, task, s)[1] for s in range(4)), Counter())
        for task in WORLD.suites["atomic"][:4]
    }
    for event, told in totals.items():
        assert all(2 * other[event] < told[event] for other in totals.values() if other is not told)


def test_it_walls_itself_in_on_open_ground(env):
    env.reset(seed=0, options={"inventory": {"wood_pickaxe": 1, "stone": 8}})
    teacher = WORLD.teacher(env)
    assert not sealed(View.of(env.game))
    for _ in range(20):
        env.step(teacher.act(Goal("shelter")))
    assert sealed(View.of(env.game))


def test_it_answers_from_any_screen_and_never_steps_into_lava():
    rng = np.random.default_rng(0)
    for _ in range(150):
        things = rng.choice(len(THINGS), (9, 7), p=rng.dirichlet(np.full(len(THINGS), 0.3)))
        things[4, 3] = THINGS.index("path")
        inventory = {item: int(rng.integers(10) * (rng.random() < 0.7)) for item in ITEMS}
        arrows = [(x, y, 1, 0) for x, y in np.argwhere(things == THINGS.index("arrow")).tolist()]
        view = View(
            things.astype(np.uint8), arrows, rng.integers(4), inventory, rng.random(), False
        )
        for goal in GOALS:
            action = next_action(view, goal)
            assert action in ACTIONS
            assert action not in MOVES or view.at(MOVES.index(action)) != "lava"


def test_asking_changes_nothing_and_what_is_off_the_screen_does_not_matter(env):
    env.reset(seed=3, options={"inventory": dict.fromkeys(ITEMS, 5)})
    teacher = WORLD.teacher(env)
    for _ in range(30):
        env.step(teacher.act(Goal("collect_iron")))
    before = [teacher.act(Goal(goal)) for goal in GOALS]
    (x, y), tiles = env.game.player.pos, env.game.map._mat_map
    seen = tiles[x - 4 : x + 5, y - 3 : y + 4].copy()
    tiles[:] = THINGS.index("diamond")
    tiles[x - 4 : x + 5, y - 3 : y + 4] = seen
    assert [teacher.act(Goal(goal)) for goal in GOALS] == before


@pytest.mark.parametrize(
    ("event", "held", "dark", "recent", "expected"),
    [
        ("make_stone_pickaxe", {}, False, (), Goal("collect_wood", 4)),
        ("make_stone_pickaxe", {"wood": 4}, False, (), Goal("make_wood_pickaxe")),
        ("make_wood_sword", {"wood": 1}, False, (), Goal("collect_wood", 4)),
        ("make_wood_sword", {"wood": 1}, False, ("place_table",), Goal("make_wood_sword")),
        ("collect_wood", {"drink": 3}, False, (), Goal("collect_drink")),
        ("collect_wood", {"health": 6, "wood_pickaxe": 1}, True, (), Goal("shelter")),
        ("collect_wood", {"health": 6, "wood_pickaxe": 1}, False, (), Goal("collect_wood")),
        ("eat_cow", {"wood": 3}, True, (), Goal("make_wood_sword")),
    ],
)
def test_the_decision_list(event, held, dark, recent, expected):
    assert next_goal(asking(Objective(event)), FRESH | held, dark, recent) == expected


def test_counts_and_order_are_followed_to_the_end():
    progress, goals = asking(Objective("collect_wood", 6), Objective("eat_cow")), []
    for _ in range(4):
        goals.append(goal := next_goal(progress, FRESH, False, ()))
        progress.update({goal.name: goal.count}, FRESH)
    assert goals == [
        Goal("collect_wood", 4),
        Goal("collect_wood", 2),
        Goal("eat_cow"),
        Goal("wait"),
    ]


def test_a_chunk_ends_when_its_goal_is_hopeless_or_a_new_danger_comes(env):
    env.reset(seed=0)
    teacher = WORLD.teacher(env)
    goal = teacher.choose(asking(Objective("collect_wood")))
    assert not teacher.finished(goal)
    assert teacher.finished(Goal("collect_stone"))
    env.game.player.inventory["drink"] = 3
    assert teacher.finished(goal)
    assert not teacher.finished(teacher.choose(asking(Objective("collect_wood"))))


def test_the_curriculum_asks_for_everything_and_takes_items_away(env):
    curriculum, rng = WORLD.curriculum, np.random.default_rng(0)
    short = [task for _ in range(200) for task in curriculum.tasks(rng) if not task.name]
    assert {objective.event for task in short for objective in task.objectives} == set(EVENTS)
    for seed in range(10):
        options = curriculum.start(rng)
        assert (
            options["inventory"].items()
            <= env.reset(seed=seed, options=options)[1]["inventory"].items()
        )
    env.reset(seed=0, options={"inventory": {"wood": 9}})
    for _ in range(5000):
        curriculum.mishap(env, rng)
    assert env.game.player.inventory["wood"] < 9
