"""Each way of tuning on two ZeRO-3 ranks, one of which sometimes has no picture."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch.loop import train
from omnijarvis.vla import cpu
from omnijarvis.vla.engine import Engine
from tests.launch.launchers import launch, needs_linux, torchrun
from tests.launch.toy import rows
from tests.vla.conftest import DIALOGUES, make_job, unanswered

CASES = {
    "tiny-qwen": ("fp32", {"tuning": "full", "gradient_checkpointing": True}),
    "tiny-llava": ("bf16", {"tuning": "full"}),
    "tiny-smolvlm": ("bf16", {"gradient_checkpointing": True, "int8": False}),
}


def train_all(folder, deepspeed):
    settings = TrainSettings(steps=4, batch_size=2, lr=3e-3, deepspeed=deepspeed)
    for name, (precision, options) in CASES.items():
        own = replace(settings, precision=precision)
        train(lambda n=name, o=options: make_job(n, **o), own, folder / name, device="cpu")


@needs_linux
def test_zero3_follows_one_process(tmp_path, kernels):
    train_all(tmp_path / "alone", None)
    status, output = launch(*torchrun(), "-m", __name__, tmp_path / "zero3")
    assert status == 0, output
    for name, (precision, _) in CASES.items():
        alone, sharded = (
            [r["loss"] for r in rows(tmp_path / k / name)] for k in ("alone", "zero3")
        )
        assert sharded == pytest.approx(alone, rel=1e-3 if precision == "fp32" else 2e-2)
        engine = Engine.load(tmp_path / "zero3" / name, "cpu", "fp32")
        assert engine.generate([unanswered(DIALOGUES[0])], thought=[""])[0].code


if __name__ == "__main__":
    cpu.SMALLEST = 0
    train_all(Path(sys.argv[1]), "zero3")
