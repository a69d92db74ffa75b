"""Settings of the training loop, the same for every stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 1000
    batch_size: int = 16  # examples an optimiser step, over all ranks and accumulated passes
    accumulation: int = 1
    lr: float = 1e-3
    weight_decay: float = 0.0
    warmup: float = 0.03  # share of the steps
    clip: float = 1.0
    precision: str = "auto"  # auto, bf16 or fp32
    save_every: int = 500
    validate_every: int = 500
    seed: int = 0
    deepspeed: str | None = None
