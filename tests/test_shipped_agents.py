"""The agents in the package, on the real base model, which the first run downloads."""

import pytest

from omnijarvis import Agent, UserError, make_world
from omnijarvis.rollout.evaluate import make_trials, suite_tasks
from omnijarvis.rollout.folders import SHIPPED, shipped_agents
from omnijarvis.rollout.players import load_player
from omnijarvis.rollout.runner import run
from tests.games import needs_minetest


def test_they_stay_within_their_size():
    sizes = [
        sum(path.stat().st_size for path in (SHIPPED / name).rglob("*.*"))
        for name in shipped_agents()
    ]
    assert max(sizes) <= 25e6
    assert sum(sizes) <= 55e6


def test_crafter_makes_a_stone_pickaxe_in_unseen_worlds():
    player, world = load_player("crafter", None)
    trials = make_trials(world, suite_tasks(world, "programmatic", ["stone_pickaxe"]), 6)
    assert sum(result["success"] for _, result in run(world, player, trials)) >= 4


def test_crafter_asks_back_and_acts_on_the_reply():
    agent, world = Agent.load("crafter"), make_world("crafter")
    frame, info = world.reset(seed=0)
    agent.reset("get me some", seed=0)
    assert agent.act(frame, info["inventory"], info["events"]) == 0
    assert agent.decision.question == "What should I get?"
    agent.instruct("wood")
    for _ in range(60):
        frame, *_, info = world.step(agent.act(frame, info["inventory"], info["events"]))
    assert info["inventory"]["wood"] >= 3


@needs_minetest
def test_minetest_crafts_a_pickaxe_with_the_mouse():
    player, world = load_player("minetest", None)
    trials = make_trials(world, suite_tasks(world, "programmatic", ["wooden_pickaxe"]), 3)
    assert sum(result.get("success", 0) for _, result in run(world, player, trials)) >= 2


def test_minecraft_answers_and_says_that_it_does_not_play():
    agent = Agent.load("minecraft")
    answer = agent.ask("How do I make a torch?")
    assert "coal" in answer
    assert "stick" in answer
    with pytest.raises(UserError, match="does not play"):
        agent.reset("chop a tree")
