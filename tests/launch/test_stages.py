"""Both real stages on two CPU ranks, under launch/deepspeed.sh, against one process."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from omnijarvis.configs.data import CollectSettings
from omnijarvis.configs.settings import load_settings
from omnijarvis.data_pipeline.collect import collect
from omnijarvis.launch.checkpoints import Checkpoints
from omnijarvis.tokenizer.stage import train_tokenizer
from omnijarvis.vla.saved import ADAPTER
from omnijarvis.vla.stage import train_vla
from tests.launch.launchers import deepspeed_sh, launch, needs_linux, started
from tests.launch.toy import rows

pytestmark = needs_linux

TOLERANCE = 1e-3  # relative, on every step's loss
COMMON = ["train.precision=fp32", "train.accumulation=2", "train.batch_size=4"]
SETTINGS = {
    "tokenizer": [*COMMON, "train.steps=24"],
    "vla": [*COMMON, "train.steps=24", "train.save_every=13"],
}
PLAY = """
import sys
sys.modules["deepspeed"] = None
from omnijarvis import Agent, make_world

agent, world = Agent.load(sys.argv[1], device="cpu"), make_world("crafter")
frame, info = world.reset(seed=0)
agent.reset("collect wood")
for _ in range(20):
    action = agent.act(frame, info["inventory"], info["events"])
    assert world.action_space.contains(action)
    frame, _, _, _, info = world.step(action)
print(len(agent.decision.tokens), "tokens")
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("두 stages")
    collect("crafter", root / "data", CollectSettings(episodes=6, max_steps=60), 0)
    return root


def command(root, stage, out, *more):
    paths = ["--data", root / "data", "--out", root / out]
    return [*deepspeed_sh(), stage, "smoke", *paths, *SETTINGS[stage], *more]


def train(*arguments):
    status, output = launch(*command(*arguments))
    assert status == 0, output
    return output


def train_alone(root, stage):
    run = {"tokenizer": train_tokenizer, "vla": train_vla}[stage]
    run(load_settings("smoke", SETTINGS[stage]), [root / "data"], root / "alone", device="cpu")
    return root / "alone" / stage


def await_step(process, folder, step):
    log = folder / "metrics.jsonl"
    while not log.exists() or log.read_bytes().count(b"\n") < step:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def assert_follows(folder, alone):
    for row, expected in zip(rows(folder), rows(alone), strict=True):
        for name in ("step", "loss", "val_loss"):
            assert row.get(name, 0) == pytest.approx(expected.get(name, 0), rel=TOLERANCE)
    last = Checkpoints(folder, 1).path(row["step"])
    assert (last / "optimizer-1.safetensors").exists()  # there really were two ranks


@pytest.fixture(scope="module")
def tokenizer(root):
    """One process's tokenizer, which every LM here shares so that their losses compare."""
    return train_alone(root, "tokenizer")


@pytest.fixture(scope="module")
def lm(root, tokenizer):
    """Two ranks go first, so that it is they who annotate and tokenize."""
    shutil.copytree(tokenizer, root / "zero2-lm/tokenizer")
    train(root, "vla", "zero2-lm", "train.deepspeed=zero2")
    return train_alone(root, "vla")


def test_the_tokenizer_under_zero2_saves_on_sigterm_and_goes_on(root, tokenizer):
    folder = root / "zero2/tokenizer"
    with started(*command(root, "tokenizer", "zero2")) as process:
        await_step(process, folder, 1)
        process.terminate()
        output, _ = process.communicate(timeout=120)
    stopped = rows(folder)[-1]["step"]
    assert process.returncode != 0 and Checkpoints(folder, 1).steps() == [stopped], output
    train(root, "tokenizer", "zero2", "--resume")
    assert_follows(folder, tokenizer)


def test_the_tokenizer_under_zero3(root, tokenizer):
    train(root, "tokenizer", "zero3", "train.deepspeed=zero3")
    assert_follows(root / "zero3/tokenizer", tokenizer)
    ours, alone = (
        load_file(f / "decoder.safetensors") for f in (root / "zero3/tokenizer", tokenizer)
    )
    torch.testing.assert_close(ours, alone, rtol=0, atol=5e-3)


def test_the_lm_under_zero2(root, lm):
    assert_follows(root / "zero2-lm/vla", lm)


def test_the_lm_under_zero3_survives_a_kill_and_plays_without_deepspeed(root, tokenizer, lm):
    agent, arguments = root / "zero3-lm", (root, "vla", "zero3-lm", "train.deepspeed=zero3")
    shutil.copytree(tokenizer, agent / "tokenizer")
    with started(*command(*arguments)) as process:
        await_step(process, agent / "vla", 16)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate(timeout=120)
    unbroken = rows(agent / "vla")

    assert "after step 13" in train(*arguments, "--resume")
    assert rows(agent / "vla")[: len(unbroken)] == unbroken  # from step 14, computed a second time
    assert_follows(agent / "vla", lm)
    ours, alone = (load_file(f / ADAPTER) for f in (agent / "vla", lm))
    torch.testing.assert_close(ours, alone, rtol=0.01, atol=5e-3)
    assert "5 tokens" in subprocess.check_output([sys.executable, "-c", PLAY, agent], text=True)
