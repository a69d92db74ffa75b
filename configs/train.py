"""Settings of the training loop, the same for every stage."""

import math
from dataclasses import dataclass

from omnijarvis.configs.errors import UserError

PRECISIONS = ("auto", "bf16", "fp32")


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 1000
    batch_size: int = 16  # examples an optimiser step, over all ranks and accumulated passes
    accumulation: int = 1
    optimizer: str = "adamw"  # or muon, which takes the weight matrices and leaves AdamW the rest
    lr: float = 1e-3
    weight_decay: float = 0.0
    warmup: float = 0.03  # share of the steps
    clip: float = 1.0  # the gradient's largest norm; 0 for no limit
    precision: str = "auto"  # auto, bf16 or fp32
    save_every: int = 500
    validate_every: int = 500
    seed: int = 0
    deepspeed: str | None = None  # zero2, zero3, offload or a JSON file
    keep: int = 2  # latest checkpoints kept, besides the best
    workers: int | None = None  # processes a rank that build batches; by default 4 for a GPU
    tracker: str | None = None  # tensorboard, wandb or both, with a comma between

    def __post_init__(self) -> None:
        counts = ("steps", "batch_size", "accumulation", "save_every", "validate_every", "keep")
        for name in (*counts, "lr", "weight_decay", "warmup", "clip", "seed", "workers"):
            value, least = getattr(self, name), int(name in counts)
            if value is not None and not least <= value < math.inf:
                raise UserError(f"train.{name} is {value}. Give a finite number, {least} or more.")
        if self.warmup > 1:
            raise UserError(f"train.warmup is {self.warmup}. Give a share of the steps, 0 to 1.")
        if self.optimizer not in ("adamw", "muon"):
            raise UserError(f"train.optimizer is {self.optimizer!r}. Choose adamw or muon.")
        if self.precision not in PRECISIONS:
            raise UserError(f"train.precision is {self.precision!r}. Choose auto, bf16 or fp32.")
