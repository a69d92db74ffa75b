"""Settings of the multimodal language model and its tuning."""

from dataclasses import dataclass

from omnijarvis.configs.errors import UserError


@dataclass(frozen=True)
class LmSettings:
    base: str = "HuggingFaceTB/SmolVLM-256M-Instruct"  # a Hub id or a folder
    revision: str | None = None
    image_size: int = 128  # rounded to a whole number of image tokens
    tuning: str = "lora"  # lora or full
    rank: int = 16
    token_lr: float = 5e-3  # for the behaviour tokens' rows
    gradient_checkpointing: bool = False
    code_weight: float = 1.0  # of a behaviour token in the loss, against a token of text
    int8: bool = True  # multiply by frozen weights in int8 where the CPU can, unless told fp32

    def __post_init__(self) -> None:
        if self.tuning not in ("lora", "full"):
            raise UserError(f"lm.tuning is {self.tuning!r}. Choose lora or full.")
        for name in ("image_size", "rank", "token_lr", "code_weight"):
            if not getattr(self, name) > 0:
                raise UserError(f"lm.{name} is {getattr(self, name)}. Give a number above 0.")
