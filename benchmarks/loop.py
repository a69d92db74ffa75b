"""A training step through our loop, beside the same step in a bare PyTorch loop.

The bare loop logs nothing and cannot resume, so it is the floor: the gap is our overhead.
"""

import tempfile
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.harness import row
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch.loop import train

SETTINGS = TrainSettings(steps=20, batch_size=256, warmup=0.0, precision="fp32")
ROUNDS = 3


class Regression(nn.Module):
    """A job that is its own model, and notes when each step asks for its batch."""

    validation_size = 1

    def __init__(self, width: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        layers = [part for _ in range(8) for part in (nn.Linear(width, width), nn.GELU())]
        self.layers, self.inputs = nn.Sequential(*layers), {"width": width}
        self.data = torch.randn(SETTINGS.batch_size, width)
        self.times: list[float] = []

    @property
    def model(self) -> nn.Module:
        return self

    def forward(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        return {"loss": (self.layers(batch["x"]) - batch["x"]).square().mean()}

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": self.parameters()}]

    def batch(self, indices: Sequence[int], validation: bool) -> dict[str, Any]:
        if not validation:
            self.times.append(time.perf_counter())
        return {"x": self.data}

    def export(self, state: dict[str, Tensor], folder: Path, metrics: dict[str, float]) -> None:
        """The trained weights are compared in memory."""


def ours(job: Regression) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train(lambda: job, SETTINGS, Path(folder), device="cpu")


def bare(job: Regression) -> None:
    adam = torch.optim.AdamW(job.parameters(), lr=SETTINGS.lr, weight_decay=0, fused=True)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(adam, SETTINGS.steps)
    for _ in range(SETTINGS.steps):
        job(job.batch((), validation=False))["loss"].backward()
        nn.utils.clip_grad_norm_(job.parameters(), SETTINGS.clip, foreach=True)
        adam.step()
        adam.zero_grad()
        cosine.step()


def run() -> list[dict[str, Any]]:
    rows = []
    for width in (32, 768):
        steps: dict[Any, list[float]] = {ours: [], bare: []}
        for _ in range(ROUNDS):
            jobs = {side: Regression(width) for side in steps}
            for side, job in jobs.items():
                side(job)
                steps[side] += [end - start for start, end in pairwise(job.times)]
            torch.testing.assert_close(
                *(job.state_dict() for job in jobs.values()), atol=1e-3, rtol=0
            )
        times = [1000 * median(taken) for taken in steps.values()]
        rows.append(row(f"a step, width {width}", *times, unit="ms", against="bare PyTorch"))
    return rows
