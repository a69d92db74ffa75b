"""The real game, which launch/minetest.sh installs."""

import os
import time
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.rollout.evaluate import make_trials
from omnijarvis.rollout.players import TeacherPlayer
from omnijarvis.rollout.runner import run
from omnijarvis.worlds.minetest import blocks, install, sight, skills, window
from omnijarvis.worlds.minetest.env import MinetestEnv
from omnijarvis.worlds.minetest.maps import make_map, standing_place
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.tasks import Objective, Task
from omnijarvis.worlds.world import WorldCrashError
from tests.games import needs_minetest


@pytest.fixture(scope="module")
def env():
    with MinetestEnv() as game:
        yield game


def play(env, action, steps=1):
    events = Counter()
    for _ in range(steps):
        frame, *_, info = env.step(action)
        events.update(info["events"])
    return frame, events


def teach(env, goal, limit=300):
    """Step until the goal's event, which must come."""
    for _ in range(limit):
        if goal in play(env, skills.next_action(env, goal))[1]:
            return
    pytest.fail(f"no {goal}; the inventory is {env.lists}")


def games():
    return [p for p in psutil.Process().children(recursive=True) if p.name() == "minetest"]


def test_a_missing_game_is_named_with_its_packages(monkeypatch):
    monkeypatch.setattr(install, "BINARY", Path("no such game"))
    with pytest.raises(UserError, match=r"lacks minetest|needs Linux"):
        MinetestEnv()
    script = Path(__file__).parents[2] / "launch" / "minetest.sh"
    assert f"({install.PACKAGES})" in script.read_text()


@pytest.mark.parametrize("seed", range(20))
def test_each_map_has_everything_and_room_to_stand(seed):
    rng = np.random.default_rng(seed)
    nodes = make_map(rng)
    open_to_the_air = nodes[:, :-1][nodes[:, 1:] == blocks.AIR]
    assert (nodes == blocks.LOG).sum() >= 40
    for kind in (blocks.GRASS, blocks.SAND, blocks.STONE):
        assert (open_to_the_air == kind).sum() >= 20
    x, y, z = standing_place(nodes, rng)["position"]
    assert (nodes[x, int(y) + 1 : int(y) + 3, z] == blocks.AIR).all()


@needs_minetest
def test_a_seed_brings_back_its_map_whatever_was_done(env):
    first, info = env.reset(seed=3, options={"inventory": {"iron_pickaxe": 1, "dirt": 120}})
    assert info == {"inventory": {"iron_pickaxe": 1, "dirt": 120}, "events": {}}
    teach(env, "mine_block:dirt")
    play(env, {"hotbar.3": 1})
    play(env, {"inventory": 1}, 2)
    other, _ = env.reset(seed=4)
    again, info = env.reset(seed=3)
    assert (info["inventory"], env.wielded, env.window_open) == ({}, 0, False)
    assert (first[:80, :90] == again[:80, :90]).mean() > 0.97 > (first == other).mean() + 0.4


@needs_minetest
def test_digging_straight_down_ends_at_the_floor(env):
    env.reset(seed=0, options={"inventory": {"iron_pickaxe": 1}})
    play(env, {"camera": [10, 0]}, 12)
    _, events = play(env, {"attack": 1}, 400)
    assert events["mine_block:stone"] and not events["mine_block:obsidian"]
    assert env.position[1] > 0


@needs_minetest
def test_a_step_is_50_ms_however_slow_the_player(env):
    env.reset(seed=0)
    began = env.clock
    for pause in (0, 0.4, 0, 0.2) * 2:
        time.sleep(pause)
        play(env, {}, 5)
    assert env.clock - began == pytest.approx(40 * 0.05, abs=0.051)


@needs_minetest
def test_the_camera_turns_by_degrees_down_and_right(env):
    env.reset(seed=0)
    yaw = env.yaw
    play(env, {"camera": [2, 5]}, 4)
    play(env, {"camera": [0, 40]})  # more than the screen's width allows in one step
    play(env, {}, 10)
    assert (env.pitch, (yaw - env.yaw) % 360) == pytest.approx((8, 60), abs=0.5)


@needs_minetest
@pytest.mark.parametrize("seed", range(3))
def test_the_teacher_sees_what_is_on_the_screen(env, seed):
    frame, _ = env.reset(seed=seed)
    seen = sight.look(env)
    rows, columns = np.meshgrid(*[np.linspace(0, 127, 33).round().astype(int)] * 2, indexing="ij")
    red, green, _ = frame[rows, columns].reshape(-1, 3)[: len(seen.kinds)].astype(int).T
    near = seen.distances < 10
    grassy = (green > 1.3 * red)[near & np.isin(seen.kinds, (blocks.GRASS, blocks.LEAVES))]
    bare = (green > 1.3 * red)[near & np.isin(seen.kinds, (blocks.STONE, blocks.SAND, blocks.LOG))]
    assert grassy.mean() > 0.6 and bare.sum() <= 0.2 * len(bare)


@needs_minetest
@pytest.mark.parametrize("seed", range(4))
def test_the_teacher_crafts_from_whatever_random_clicks_have_left(env, seed):
    start = {"dirt": 5, "oak_planks": 9, "sand": 2, "stick": 7}
    env.reset(seed=0, options={"inventory": start})
    rng, slots = np.random.default_rng(seed), [s for s in window.CENTRES if s[1] < 8][1:]
    play(env, {"inventory": 1}, 2)
    for slot in rng.integers(len(slots), size=25):
        play(env, {"camera": np.subtract(window.CENTRES[slots[slot]], env.pointer)[::-1] / 2})
        play(env, {str(rng.choice(["attack", "use"])): 1})
        play(env, {}, 3)
    teach(env, "craft_item:wooden_pickaxe")
    play(env, {}, 3)
    assert env.inventory == start | {"oak_planks": 6, "stick": 5, "wooden_pickaxe": 1}


@needs_minetest
def test_games_run_side_by_side_and_the_teacher_works_up_from_nothing():
    world = load_world("minetest")
    wanted = (Objective("mine_block:sand", 2), Objective("craft_item:stone_pickaxe"))
    trials = make_trials(world, [Task("tools", "", wanted, steps=1200)], 2)
    for _, result in run(world, TeacherPlayer(world), trials):
        assert result["success"]
        assert result["events"]["craft_item:wooden_pickaxe"] == 1
        assert result["events"]["mine_block:stone"] >= 3


@needs_minetest
@pytest.mark.parametrize("fault", ["kill", "suspend"])
def test_a_crash_or_hang_is_reported_and_leaves_nothing(fault):
    before = games()
    with MinetestEnv(step_timeout=2) as env:
        env.reset(seed=0)
        (game,) = set(games()) - set(before)
        family, folder = game.parent().children(), Path(game.cwd())
        addresses = {c.laddr.ip for p in family for c in p.net_connections()}
        assert addresses == {"127.0.0.1"}
        getattr(game, fault)()
        with pytest.raises(WorldCrashError, match=r"exited|no answer"):
            play(env, {}, 2)
        assert not any(p.is_running() for p in family) and not os.path.lexists(folder)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step({})
        assert env.reset(seed=0)[0].any()
    assert games() == before


@needs_minetest
def test_a_bad_start_is_refused(env):
    with pytest.raises(UserError, match="Choose from"):
        env.reset(options={"inventory": {"diamond": 1}})
    with pytest.raises(UserError, match="do not fit"):
        env.reset(options={"inventory": {"iron_pickaxe": 33}})
