import json
import os
import shutil
import signal
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import sole_writer
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch import checkpoints, loop
from omnijarvis.launch.devices import pick_device, pick_dtype
from omnijarvis.launch.record import read_result
from tests.launch import toy

NOISY = {"dropout": 0.3}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("끊기지 않은 run")
    toy.run(folder, job=NOISY, validate_every=3)
    return folder


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "copy")


def saved_steps(folder):
    return checkpoints.Checkpoints(folder, 1).steps()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def crash_at(step):
    def hook(indices):
        if indices[0] // 8 == step - 1:
            raise KeyboardInterrupt

    return {**NOISY, "on_batch": hook}


def assert_same_run(folder, other):
    assert toy.rows(folder) == toy.rows(other)
    ours, theirs = (load_file(path / "model.safetensors") for path in (folder, other))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_it_learns_and_keeps_only_what_training_changes(tmp_path, precision):
    result = toy.run(tmp_path, steps=40, precision=precision, validate_every=2)
    rows = toy.rows(tmp_path)
    assert [row["step"] for row in rows] == list(range(1, 41))
    assert result["loss"] == rows[-1]["val_loss"] < 0.3 * rows[0]["loss"]
    assert read_result(tmp_path) == result
    state = load_file(tmp_path / "model.safetensors")
    assert {name.split(".")[0] for name in state} == {"hidden", "head", "sometimes", "centre"}
    assert {tensor.dtype for tensor in state.values()} == {torch.float32}
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_steps_are_those_of_a_plain_pytorch_loop(tmp_path):
    toy.run(tmp_path, warmup=0.0, clip=0.5)
    loop._seed(0)
    job = toy.Job()
    adam = torch.optim.AdamW(job.parameter_groups(), lr=0.01, weight_decay=0.1)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(adam, 8)
    for step, row in enumerate(toy.rows(tmp_path)):
        loss = job.model(job.batch(range(8 * step, 8 * step + 8), False))["loss"]
        assert row["loss"] == pytest.approx(loss.item(), rel=1e-4)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(job.model.parameters(), 0.5)
        adam.step()
        adam.zero_grad(set_to_none=False)
        cosine.step()


def test_the_rate_warms_up_and_no_step_is_wasted():
    settings = TrainSettings(steps=100, warmup=0.04)
    rates = [loop.schedule(step, settings) for step in range(1, 101)]
    assert rates[:5] == [0.25, 0.5, 0.75, 1, 1]
    assert rates[4:] == sorted(rates[4:], reverse=True) and 0 < rates[-1] < 0.001
    assert loop.schedule(1, replace(settings, steps=1)) == 1


@pytest.mark.parametrize("workers", [0, 2])
def test_a_crashed_run_resumes_exactly(tmp_path, unbroken, workers):
    with pytest.raises(KeyboardInterrupt):
        toy.run(tmp_path, job=crash_at(6), validate_every=3, save_every=4)
    assert (len(toy.rows(tmp_path)), saved_steps(tmp_path)[-1]) == (5, 4)
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write('{"step": 6, "lo')
    toy.run(tmp_path, resume=True, job=NOISY, validate_every=3, workers=workers)
    assert_same_run(tmp_path, unbroken)


def test_muon_resumes_exactly(tmp_path, unbroken):
    muon = {"optimizer": "muon", "validate_every": 3}
    toy.run(tmp_path / "whole", job=NOISY, **muon)
    with pytest.raises(KeyboardInterrupt):
        toy.run(tmp_path / "broken", job=crash_at(6), **muon)
    toy.run(tmp_path / "broken", resume=True, job=NOISY, **muon)
    assert_same_run(tmp_path / "broken", tmp_path / "whole")
    assert toy.rows(tmp_path / "whole")[1:] != toy.rows(unbroken)[1:]


def test_a_crash_before_any_checkpoint_starts_again(tmp_path, unbroken):
    with pytest.raises(KeyboardInterrupt):
        toy.run(tmp_path, job=crash_at(3))
    toy.run(tmp_path, resume=True, job=NOISY, validate_every=3)
    assert_same_run(tmp_path, unbroken)


def test_a_crash_in_the_export_is_not_taken_for_a_finished_run(tmp_path, unbroken, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(toy.Job, "export", lambda *_: 1 / 0)
        toy.run(tmp_path, job=NOISY, validate_every=3)
    assert read_result(tmp_path) is None
    assert toy.run(tmp_path, resume=True, job=NOISY) == read_result(unbroken)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot catch SIGTERM")
def test_sigterm_saves_first(tmp_path, unbroken):
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(UserError, match="saved step 5"):
        toy.run(tmp_path, job={**NOISY, "on_batch": toy.terminate_at(5)}, validate_every=3)
    assert saved_steps(tmp_path)[-1] == 5 and signal.getsignal(signal.SIGTERM) == handler
    toy.run(tmp_path, resume=True, job=NOISY, validate_every=3)
    assert_same_run(tmp_path, unbroken)


def test_a_finished_run_is_left_alone(finished):
    before = contents(finished)
    with pytest.raises(UserError, match="--resume"):
        toy.run(finished, job=NOISY)
    assert toy.run(finished, resume=True, job=NOISY, save_every=7) == read_result(finished)
    assert contents(finished) == before


def test_steps_may_rise(finished, unbroken):
    toy.run(finished, resume=True, job=NOISY, steps=10)
    rows = toy.rows(finished)
    assert rows[:8] == toy.rows(unbroken) and [row["step"] for row in rows[8:]] == [9, 10]
    assert read_result(finished)["loss"] == rows[-1]["val_loss"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"lr": 0.02}, "train.lr was 0.01 and is now 0.02"),
        ({"steps": 7}, "train.steps was 8"),
        ({"steps": 9, "precision": "bf16"}, "train.precision"),
        ({"job": {**NOISY, "data": "b"}}, 'data.name was "a" and is now "b"'),
    ],
)
def test_a_changed_run_is_refused_by_name(finished, change, named):
    before = contents(finished)
    with pytest.raises(UserError, match=named):
        toy.run(finished, resume=True, **{"job": NOISY} | change)
    assert contents(finished) == before


def test_pruning_keeps_the_best_and_files_that_are_not_ours(tmp_path, monkeypatch):
    losses = iter([5, 1, 4, 3, 2, 6, 7, 8])

    def validate(*_):
        (tmp_path / "checkpoints/step-of-mine").mkdir(parents=True, exist_ok=True)
        return {"loss": next(losses)}

    monkeypatch.setattr(loop, "validate", validate)
    toy.run(tmp_path, save_every=1, validate_every=1)
    assert saved_steps(tmp_path) == [2, 7, 8]
    assert len(list((tmp_path / "checkpoints").iterdir())) == 4


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    def poison(indices):
        return {"y": torch.full([8], torch.nan)} if indices[0] == 24 else {}

    with pytest.raises(UserError, match="loss is not finite at step 4"):
        toy.run(tmp_path, job={"on_batch": poison}, save_every=1, keep=1)
    assert saved_steps(tmp_path) == [3] and len(toy.rows(tmp_path)) == 3


def test_weights_spoilt_by_a_gradient_are_not_saved(tmp_path):
    job = toy.Job()
    factors = iter([1, 1, torch.inf])
    job.model.head.bias.register_hook(lambda gradient: gradient * next(factors))
    settings = TrainSettings(**toy.SETTINGS, save_every=1, keep=1)
    with pytest.raises(UserError, match="weight is not finite at step 3"):
        loop.train(lambda: job, settings, tmp_path, device="cpu")
    assert saved_steps(tmp_path) == [2]


def test_a_checkpoint_that_cannot_be_written_loses_nothing(finished):
    resource = pytest.importorskip("resource")
    before, limits = contents(finished / "checkpoints"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # the weights fit, not AdamW's
    try:
        with pytest.raises(UserError, match="Free some space"):
            toy.run(finished, resume=True, job=NOISY, steps=9)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(finished / "checkpoints") == before


def test_a_damaged_checkpoint_is_named_and_the_one_before_serves(finished):
    latest = finished / "checkpoints/step-0000008"
    (latest / "optimizer-0.safetensors").write_bytes(b"half")
    with pytest.raises(UserError, match=r"Delete .*step-0000008"):
        toy.run(finished, resume=True, job=NOISY, steps=9)
    shutil.rmtree(latest)
    toy.run(finished, resume=True, job=NOISY, steps=9)
    assert [row["step"] for row in toy.rows(finished)] == list(range(1, 10))


def test_a_refusal_in_a_worker_arrives_as_it_was_worded(tmp_path):
    with pytest.raises(UserError, match=r"^A shard is damaged\.$"):
        toy.run(tmp_path, job={"on_batch": refuse}, workers=1)


def refuse(_):
    raise UserError("A shard is damaged.")


def test_a_job_that_could_not_be_made_leaves_no_run(tmp_path):
    with pytest.raises(UserError, match="shard"):
        loop.train(lambda: refuse(0), TrainSettings(), tmp_path)
    assert "loss" in toy.run(tmp_path, steps=1)


def test_other_files_and_other_writers_are_respected(tmp_path):
    with sole_writer(tmp_path), pytest.raises(UserError, match="Another process"):
        toy.run(tmp_path)
    (tmp_path / "model.safetensors").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        toy.run(tmp_path, resume=True)
    assert (tmp_path / "model.safetensors").read_text() == "mine"


def test_tensorboard_gets_every_loss(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    toy.run(tmp_path, tracker="tensorboard")
    logged = events.EventAccumulator(str(tmp_path / "omnijarvis")).Reload().Scalars("loss")
    assert [e.value for e in logged] == pytest.approx([row["loss"] for row in toy.rows(tmp_path)])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"steps": 0}, "train.steps"),
        ({"lr": float("nan")}, "train.lr"),
        ({"warmup": 100}, "train.warmup"),
        ({"precision": "fp16"}, "train.precision"),
        ({"accumulation": 3}, "multiple of 3"),
        ({"tracker": "abacus"}, "tensorboard, wandb"),
        ({"deepspeed": "zero9"}, "offload, zero2, zero3"),
        ({"deepspeed": "zero2"}, "launch/deepspeed.sh"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, change, named):
    with pytest.raises(UserError, match=named):
        toy.run(tmp_path, **change)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        ({"train_batch_size": 64}, "train.batch_size makes it 8"),
        ({"gradient_accumulation_steps": 2}, "train.accumulation"),
        ({"gradient_clipping": 5}, "train.clip"),
        ({"fp16": {"enabled": True}}, "train.precision"),
        ({"optimizer": {"type": "AdamW", "params": {"lr": 0.1}}}, "train.lr"),
        ({"zero_optimization": {"stage": 3, "offload_param": {"device": "nvme"}}}, "NVMe"),
        ({"zero_optimization": None}, "zero_optimization"),
    ],
)
def test_a_deepspeed_file_cannot_disagree(tmp_path, extra, named):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps({"zero_optimization": {"stage": 2}} | extra), "utf-8-sig")
    with pytest.raises(UserError, match=named):
        toy.run(tmp_path / "run", deepspeed=str(path))


def test_devices():
    cpu = pick_device("CPU")
    assert cpu == torch.device("cpu")
    assert (pick_dtype(cpu, "fp32"), pick_dtype(cpu, "bf16")) == (torch.float32, torch.bfloat16)
    for name in ("abacus", "cuda:99", "cpu:x"):
        with pytest.raises(UserError, match="no device"):
            pick_device(name)
