import subprocess
import sys

import crafter
import numpy as np
import pytest
from crafter import constants
from gymnasium.utils.env_checker import check_env

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.crafter import rules, world
from omnijarvis.worlds.crafter.env import CrafterEnv
from omnijarvis.worlds.crafter.tasks import ACHIEVEMENTS
from omnijarvis.worlds.crafter.teacher import CrafterTeacher
from omnijarvis.worlds.tasks import Progress


class Upstream(crafter.Env):
    def _balance_chunk(self, chunk, objs):
        super()._balance_chunk(chunk, sorted(objs, key=lambda obj: tuple(obj.pos)))


@pytest.mark.parametrize("seed", [0, 7])
def test_a_day_and_a_night_are_identical_to_the_upstream_game(seed):
    ours, theirs = CrafterEnv(), Upstream(seed=seed)
    frame, _ = ours.reset(seed=seed)
    assert np.array_equal(frame, theirs.reset())
    assert np.array_equal(ours.game.map._mat_map, theirs._world._mat_map)
    teacher, progress, rng = CrafterTeacher(ours), Progress(ACHIEVEMENTS), np.random.default_rng(0)
    totals = dict.fromkeys(rules.EVENTS, 0)
    for _ in range(400):
        action = teacher.act(teacher.choose(progress)) if rng.random() < 0.97 else rng.integers(17)
        frame, reward, dead, _, info = ours.step(action)
        expected, their_reward, done, their_info = theirs.step(action)
        teacher.observe(action, info["events"])
        progress.update(info["events"], info["inventory"])
        for event, count in info["events"].items():
            totals[event] += count
        assert np.array_equal(frame, expected)
        assert (reward, dead) == (their_reward, done)
        assert (info["inventory"], totals) == (their_info["inventory"], their_info["achievements"])
    assert totals["wake_up"] and totals["collect_stone"]


def test_the_seed_fixes_the_episode_whatever_came_before():
    env = CrafterEnv()

    def play(seed, render):
        frames = [env.reset(seed=seed)[0]]
        for action in np.random.default_rng(1).integers(6, size=200):
            frames.append(env.step(action)[0])
            if render:
                env.render()
        return np.stack(frames)

    first, other, again = play(0, False), play(1, False), play(0, True)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_it_is_a_gymnasium_environment_that_ends_at_death_or_the_limit():
    env = CrafterEnv()
    check_env(env, skip_render_check=True)
    _, info = env.reset(seed=0, options={"inventory": {"health": 1, "drink": 0, "wood": 3}})
    assert (info["inventory"]["wood"], info["events"]) == (3, {})
    assert [env.step(0)[2:4] for _ in range(16)][-2:] == [(False, False), (True, False)]
    env.reset(seed=0)
    env.game._step = rules.LIFE - 2
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]


@pytest.mark.parametrize("inventory", [{"gold": 1}, {"wood": 10}, {"wood": 1.5}, {"health": 0}])
def test_a_bad_starting_inventory_is_refused(inventory):
    with pytest.raises(UserError, match=next(iter(inventory))):
        CrafterEnv().reset(seed=0, options={"inventory": inventory})


def test_a_bad_or_early_action_is_refused():
    env = CrafterEnv()
    with pytest.raises(UserError, match="reset"):
        env.step(0)
    env.reset(seed=0)
    for action in (-1, 17, "do"):
        with pytest.raises(UserError, match="0 to 16"):
            env.step(action)


def test_the_restated_rules_are_the_games():
    spec = world().spec
    assert list(rules.ACTIONS) == constants.actions
    assert list(spec.events) == constants.achievements
    assert list(spec.items) == list(constants.items)
    assert len(set(spec.labels.values())) == 22
    for event, uses in rules.USES.items():
        verb, _, name = event.partition("_")
        assert getattr(constants, verb)[name]["uses"] == uses
    for event, tool in rules.TOOL.items():
        assert constants.collect[event.removeprefix("collect_")]["require"] == {tool: 1}


def test_describing_the_world_does_not_import_the_game():
    code = (
        "import sys; from omnijarvis.worlds.crafter import world; world();"
        "print({'crafter', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
