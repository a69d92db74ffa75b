"""The LM as transformers and PEFT run it, given the same token ids and pictures as ours."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import PeftModel

from omnijarvis.vla.base import find_base, quietly
from omnijarvis.vla.saved import Record
from omnijarvis.vla.vocabulary import Encoded


def stock_model(folder: Path, dtype: torch.dtype, **options: Any) -> Any:
    """The base model under the adapter in `folder`, which holds lm.json."""
    record = Record.read(folder)
    base = find_base(record.base, record.revision, fingerprint=record.base_fingerprint)
    model = base.load()
    for weight in model.parameters():  # the rotary frequencies, a buffer, stay in float32
        weight.data = weight.data.to(dtype)
    with quietly():
        size = base.config.get_text_config().vocab_size + sum(record.levels)
        model.resize_token_embeddings(size, mean_resizing=False)
    return PeftModel.from_pretrained(model, folder / "adapter", **options)


def pixel_values(encoded: list[Encoded], dtype: torch.dtype) -> torch.Tensor:
    """SmolVLM's input (B, P, 3, S, S) for dialogues with P pictures each."""
    pictures = torch.from_numpy(np.array([list(each.pictures.values()) for each in encoded]))
    return (pictures.permute(0, 1, 4, 2, 3) / 127.5 - 1).to(dtype).contiguous()
