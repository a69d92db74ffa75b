"""Two real ranks train the toy job: torchrun starts every run, accelerate resumes the stopped."""

import json
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from omnijarvis.configs.errors import UserError
from omnijarvis.launch import batches, ranks
from tests.launch import toy
from tests.launch.launchers import accelerate_launch, launch, needs_linux, torchrun

WAYS = ["ddp", "zero2", "zero3", "offload", "own"]
COMMON = {"accumulation": 2, "validate_every": 3, "clip": 0.5}
OWN = {  # as the Hugging Face guides write them
    "train_batch_size": "auto",
    "gradient_accumulation_steps": 2,
    "bf16": {"enabled": "auto"},
    "optimizer": {"type": "AdamW", "params": {"lr": "auto"}},
    "zero_optimization": {"stage": 1, "reduce_bucket_size": "auto"},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("두 ranks")
    (root / "own.json").write_text(json.dumps(OWN))

    def run(name, way, **more):
        deepspeed = {"ddp": None, "own": str(root / "own.json")}.get(way, way)
        return {"folder": str(root / name / way), "deepspeed": deepspeed, **COMMON, **more}

    noisy = {"job": {"dropout": 0.3}, "precision": "bf16", "save_every": 2}
    first = [run("plain", way) for way in WAYS]
    first += [run("plain", "ddp"), run("uneven", "ddp", batch_size=6)]
    first += [run("muon", "ddp", optimizer="muon")]
    first += [run("unbroken", way, **noisy) for way in WAYS]
    first += [run("stopped", way, **noisy, terminate_at=5) for way in WAYS]
    first += [run("killed", "zero3", **noisy, die_while_saving=4)]
    status, output = launch(*torchrun(), "-m", "tests.launch.toy", json.dumps(first))
    leftovers = sorted(path.name for path in (root / "killed/zero3/checkpoints").glob("*"))
    assert status != 0 and "SIGKILL" in output and leftovers, output
    with pytest.raises(UserError) as alone:
        toy.run(**run("stopped", "ddp", **noisy, resume=True))

    second = [run("stopped", way, **noisy, resume=True) for way in WAYS]
    second += [run("killed", "zero3", **noisy, resume=True)]
    status, more = launch(*accelerate_launch(), "-m", "tests.launch.toy", json.dumps(second))
    assert status == 0 and "refused" not in more, more
    toy.run(root / "alone", **COMMON)
    return {"root": root, "output": output, "leftovers": leftovers, "alone": str(alone.value)}


def model(folder):
    return load_file(folder / "model.safetensors")


@needs_linux
@pytest.mark.parametrize("way", WAYS)
def test_two_ranks_follow_one_process(runs, way):
    folder, alone = runs["root"] / "plain" / way, runs["root"] / "alone"
    for row, expected in zip(toy.rows(folder), toy.rows(alone), strict=True):
        assert row == pytest.approx(expected, rel=1e-4)
    torch.testing.assert_close(model(folder), model(alone), rtol=0, atol=1e-4)
    last = toy.rows(folder)[-1]
    assert (last["val_index"], last["val_square"]) == (36 / 9, 204 / 9)  # 0 to 8, once each
    shards = list((folder / "checkpoints/step-0000008").glob("optimizer-*"))
    assert len(shards) == (1 if way == "ddp" else 2)


@needs_linux
@pytest.mark.parametrize(("name", "way"), [*(("stopped", w) for w in WAYS), ("killed", "zero3")])
def test_a_broken_run_resumes_exactly(runs, name, way):
    folder, unbroken = runs["root"] / name / way, runs["root"] / "unbroken" / way
    assert toy.rows(folder) == toy.rows(unbroken)
    torch.testing.assert_close(model(folder), model(unbroken), rtol=0, atol=0)
    assert not list(folder.rglob("*.partial"))


@needs_linux
def test_muon_on_two_ranks_follows_one_process(runs, tmp_path):
    toy.run(tmp_path, **COMMON, optimizer="muon")
    for row, alone in zip(toy.rows(runs["root"] / "muon/ddp"), toy.rows(tmp_path), strict=True):
        assert row == pytest.approx(alone, rel=0.02)  # it orthogonalises in bfloat16


@needs_linux
def test_a_checkpoint_that_lacks_a_shard_never_appears(runs):
    assert "step-0000002" in runs["leftovers"] and "step-0000004" not in runs["leftovers"]


@needs_linux
def test_every_rank_hears_of_a_stop_or_a_refusal(runs):
    assert runs["output"].count("saved step 5") == 2 * len(WAYS)
    assert runs["output"].count("already holds a run") == 2
    assert runs["output"].count("multiple of 4") == 2
    assert "the number of ranks was 2 and is now 1" in runs["alone"]


@pytest.mark.parametrize("size", [1, 2, 3, 8])
@pytest.mark.parametrize("count", [0, 1, 7, 24])
def test_shares_and_parts_cover_everything_once(monkeypatch, size, count):
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", str(size))
    shares, parts = [], []
    for rank in range(size):
        monkeypatch.setenv("RANK", str(rank))
        shares += ranks.share(range(count))
        parts.append(list(batches.parts(0, count, 3)))
    assert sorted(shares) == list(range(count))
    assert [i for turn in zip(*parts, strict=True) for part in turn for i in part] == sorted(shares)


@pytest.mark.parametrize(("ending", "status"), [("pass", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_a_rank_keeps_its_status_and_output_whatever_the_teardown_would_do(ending, status):
    script = f"""
import atexit, os, sys
from omnijarvis.launch import ranks

class Bomb:
    def __del__(self, abort=os.abort): abort()

with ranks.safe_exit():
    bomb = Bomb()
    atexit.register(print, "tidied", end="")
    {ending}
"""
    environment = os.environ | {"LOCAL_RANK": "0"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert (done.returncode, done.stdout) == (status, b"tidied")
