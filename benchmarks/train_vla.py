"""Optimiser steps of the LM, against transformers' Trainer and PEFT on the same examples."""

import statistics
import tempfile
import time
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from benchmarks._dialogues import LEVELS, Decisions
from benchmarks._stock_lm import pixel_values, stock_model
from benchmarks.harness import row
from omnijarvis.configs.lm import LmSettings
from omnijarvis.launch.devices import pick_dtype
from omnijarvis.vla.job import LmJob
from omnijarvis.vla.vocabulary import Encoded

LR = 5e-4
STEPS = 4  # the first warms up
clock = time.perf_counter


class Ours:
    def __init__(self, int8: bool, size: int, half: bool) -> None:
        torch.manual_seed(0)
        self.job = LmJob(LmSettings(int8=int8), LEVELS, Decisions(), {})
        self.optimizer = torch.optim.AdamW(self.job.parameter_groups(), lr=LR, fused=True)
        self.starts, self.size, self.half = count(0, size), size, half
        self.times: list[float] = []
        self.losses: list[float] = []

    def step(self) -> None:
        began, start = clock(), next(self.starts)
        batch = self.job.batch(range(start, start + self.size), validation=False)
        with torch.autocast("cpu", enabled=self.half):
            outputs = self.job.model(batch)
        outputs["loss"].backward()
        torch.nn.utils.clip_grad_norm_(self.job.model.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.times.append(clock() - began)
        self.losses.append(outputs["loss"].item())


class Alternation(TrainerCallback):
    """Times each of the Trainer's steps, and takes ours between them."""

    def __init__(self, sides: list[Ours]) -> None:
        self.sides, self.times = sides, list[float]()

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.began = clock()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.times.append(clock() - self.began)
        for side in self.sides:
            side.step()


def _collate(encoded: list[Encoded], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    ids = [torch.tensor(each.ids) for each in encoded]
    labels = pad_sequence(ids, batch_first=True, padding_value=-100)
    mask = labels >= 0
    for line, each in zip(labels, encoded, strict=True):
        line[: each.replies[0][0]] = -100
    return {
        "input_ids": pad_sequence(ids, batch_first=True),
        "attention_mask": mask.long(),
        "labels": labels,
        "pixel_values": pixel_values(encoded, dtype),
    }


@torch.no_grad()
def _stock_loss(model: Any, encoded: list[Encoded], starts: list[int], dtype: torch.dtype) -> float:
    """Our loss, in which a digit competes only with its own level, from the peer's logits."""
    losses = []
    all_logits = model(**_collate(encoded, dtype) | {"labels": None}).logits
    for logits, each in zip(all_logits, encoded, strict=True):
        start, written = each.replies[0]
        lines, first = logits[start - 1 :].float(), len(written) - len(LEVELS)
        spans = [(0, starts[1])] * (first + 1) + list(pairwise(starts[1:]))
        terms = zip(lines, written, spans, strict=False)
        total = sum(line[a:b].logsumexp(0) - line[token] for line, token, (a, b) in terms)
        losses.append(float(total) / (len(written) + 1))
    return statistics.mean(losses)


def _measure(size: int, folder: Path) -> list[dict[str, Any]]:
    dtype = pick_dtype(torch.device("cpu"))
    half = dtype == torch.bfloat16
    sides = {"train-vla": Ours(True, size, half), "train-vla-same-dtype": Ours(False, size, half)}
    job = sides["train-vla"].job
    job.export(dict(job.model.named_parameters()), folder, {})
    vocabulary = job.model.vocabulary
    examples = [vocabulary.encode(Decisions().example(i, False)) for i in range(size * STEPS)]
    model = stock_model(folder, dtype, is_trainable=True)
    first_loss = _stock_loss(model, examples[:size], vocabulary.level_starts, dtype)

    alternation = Alternation(list(sides.values()))
    arguments = TrainingArguments(
        str(folder),
        max_steps=STEPS,
        per_device_train_batch_size=size,
        learning_rate=LR,
        bf16=half,
        use_cpu=True,
        train_sampling_strategy="sequential",
        remove_unused_columns=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = Trainer(
        model, arguments, lambda batch: _collate(batch, dtype), examples, callbacks=[alternation]
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()

    rows = []
    for name, side in sides.items():
        if abs(side.losses[0] - first_loss) > 0.03 * first_loss:
            raise AssertionError(f"our first loss is {side.losses[0]}, the peer's {first_loss}")
        ours, peer = (statistics.median(t[1:]) / size for t in (side.times, alternation.times))
        details = {"examples_a_second": 1 / ours, "loss": side.losses[0], "peer_loss": first_loss}
        rows.append(row(name, ours, peer, "s/example", size=f"batch {size}", **details))
    return rows


def run() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        return [result for size in (4, 16) for result in _measure(size, Path(folder))]
