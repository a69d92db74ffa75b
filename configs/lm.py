"""Settings of the multimodal language model and its tuning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LmSettings:
    base: str = "HuggingFaceTB/SmolVLM-256M-Instruct"  # a Hub id or a folder
    revision: str | None = None
    image_size: int = 128
    tuning: str = "lora"  # lora or full
    rank: int = 16
    token_lr: float = 5e-3  # for the behaviour tokens' rows
    gradient_checkpointing: bool = False
