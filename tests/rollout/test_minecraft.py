"""From contractor recordings, and from VPT's files, to play through the real MineStudio client."""

import json
from contextlib import closing
from dataclasses import replace

import psutil
import pytest
import torch
from typer.testing import CliRunner

from benchmarks.policy import peer
from omnijarvis import Agent, make_world, open_dataset
from omnijarvis.cli import build_app
from omnijarvis.configs.errors import UserError
from omnijarvis.rollout.evaluate import evaluate, make_trials
from omnijarvis.rollout.players import load_player
from omnijarvis.rollout.vpt_baseline import find_pair
from omnijarvis.tokenizer.tokens import read_tokens
from tests.contractor import write_play
from tests.minecraft_stand_in import FAULTS, install, received


@pytest.fixture
def pair(tmp_path):
    """A tiny VPT, written by MineStudio's network, that all but always attacks."""
    with closing(peer()) as game:
        game.call("create", 600, scale=1 / 16, stem=str(tmp_path / "vpt"), threads=1)
    weights = torch.load(tmp_path / "vpt.weights")
    weights["pi_head.buttons.linear_layer.bias"][4] = 60
    torch.save(weights, tmp_path / "vpt.weights")
    return tmp_path / "vpt.model", tmp_path / "vpt.weights"


def run(*arguments):
    result = CliRunner().invoke(
        build_app(), [*map(str, arguments), "--json"], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_contractor_recordings_become_an_agent_that_plays(pair, tmp_path, monkeypatch):
    recordings, data, out = tmp_path / "recordings", tmp_path / "data", tmp_path / "agent"
    for seed in range(6):
        write_play(recordings, 100, 2, player=f"player-{seed:012x}", seed=seed)
    assert run("import", recordings, "--out", data, "--workers", 1)["steps"] == 1200
    assert run("annotate", data, "--preset", "smoke")["added"] == 6
    vpt = ["decoder.kind=vpt", f"decoder.vpt_model={pair[0]}", f"decoder.vpt_weights={pair[1]}"]
    run("train", "tokenizer", "smoke", "--data", data, "--out", out, "train.steps=3", *vpt)
    for path in pair:
        path.unlink()
    tokenized = run("tokenize", data, "--agent", out)
    assert all(read_tokens(episode, tokenized["tokenizer"]) for episode in open_dataset(data))
    run("train", "vla", "smoke", "--data", data, "--out", out, "train.steps=2")

    log = install(tmp_path / "stand-in", monkeypatch)
    agent, actions = Agent.load(out), []
    with make_world("minestudio") as world:
        frame, info = world.reset(seed=3)
        agent.reset("make a wooden pickaxe", seed=0)
        for _ in range(20):  # more than one chunk
            actions.append(agent.act(frame, info["inventory"], info["events"]))
            frame, _, _, _, info = world.step(actions[-1])
    assert agent.mind.decisions > 1 and len(agent.decision.tokens) == 5
    for action, sent in zip(actions, received(log, "action")[-20:], strict=True):
        assert [float(x) for x in sent["camera"].split()] == pytest.approx(action["camera"])
        assert (int(sent["attack"]), int(sent["forward"])) == (action["attack"], action["forward"])
    assert info["inventory"] == {"oak_log": 20}  # three steps of training left VPT's habit alone
    assert not psutil.pid_exists(received(log, "pid")[0])


def test_vpt_is_a_baseline_and_its_crashes_are_counted_apart(pair, tmp_path, monkeypatch):
    install(tmp_path / "stand-in", monkeypatch)
    player, world = load_player(str(pair[1]), "minestudio")
    trials = make_trials(world, [replace(world.suites["atomic"][0], steps=7)], 2)

    def crash(env, progress):
        fault = {"camera": [FAULTS["disconnect"], 0]}
        env.step = lambda action: type(env).step(env, fault)

    trials[1] = replace(trials[1], meddle=crash)
    result = evaluate(world, player, trials, tmp_path / "eval", parallel=1)
    logs = result["tasks"]["logs"]
    assert (logs["mean"], logs["success"], logs["published"], result["crashes"]) == (7, 1, 10.8, 1)
    assert "3,000 steps" in result["remark"]
    with pytest.raises(UserError, match="is for minecraft"):
        load_player(str(pair[0]), "crafter")


def test_a_pair_is_named_by_either_file_or_by_both(tmp_path):
    model, weights = tmp_path / "a,b" / "2x.model", tmp_path / "a,b" / "rl-2x.weights"
    weights.parent.mkdir()
    weights.touch()
    assert find_pair(str(weights)) == (weights.with_suffix(".model"), weights)
    assert find_pair(f"{model},{weights}") == (model, weights)
    with pytest.raises(UserError, match=r"A\.model,B\.weights"):
        find_pair(f"{weights},{model}")
