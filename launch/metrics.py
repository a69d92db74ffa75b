"""Averaging a model's outputs over passes and ranks, and keeping them in `metrics.jsonl`."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from torch import Tensor

from omnijarvis.configs.files import atomic

NAME = "metrics.jsonl"
Sums = dict[str, list[float]]  # name -> [sum, count]


def sums_of(outputs: dict[str, Tensor], examples: int) -> Sums:
    sums = {name: value.tolist() for name, value in outputs.items() if name != "loss"}
    return {"loss": [outputs["loss"].item() * examples, examples], **sums}


def means(parts: Iterable[Sums]) -> dict[str, float]:
    """Each metric's mean over all `parts`. One that counted nothing is left out."""
    totals: Sums = {}
    for part in parts:
        for name, (amount, count) in part.items():
            total = totals.setdefault(name, [0.0, 0.0])
            total[0] += amount
            total[1] += count
    return {name: amount / count for name, (amount, count) in totals.items() if count}


class MetricsLog:
    """One line a step. Opening it drops the lines after `step`, which a resumed run writes anew."""

    def __init__(self, folder: Path, step: int) -> None:
        self.path = folder / NAME
        self.file = self.path.open("ab")
        with self.path.open("rb") as lines:
            self.file.truncate(sum(len(line) for _, line in zip(range(step), lines, strict=False)))

    def add(self, row: dict[str, float]) -> None:
        self.file.write(json.dumps(row).encode() + b"\n")
        self.file.flush()

    def sync(self) -> None:
        """Reach the disk, so that no checkpoint is ahead of the log after a power cut."""
        os.fsync(self.file.fileno())

    def close(self) -> None:
        self.file.close()


def plot_losses(folder: Path) -> None:
    from matplotlib.figure import Figure

    rows = [json.loads(line) for line in (folder / NAME).read_bytes().splitlines()]
    figure = Figure(figsize=(7, 4))
    axes = figure.subplots()
    for name, label, style in (("loss", "training", "-"), ("val_loss", "validation", "o-")):
        steps = [row["step"] for row in rows if name in row]
        axes.plot(steps, [row[name] for row in rows if name in row], style, label=label, lw=1)
    axes.set(xlabel="step", ylabel="loss")
    axes.legend()
    with atomic(folder / "loss.png") as draft:
        figure.savefig(draft, format="png")
