"""The CPU's fast path: int8 matrix products, and Numba kernels for what lies between them."""

from typing import Any

import torch

WIDTH = 64  # every size that the kernels meet is a multiple of this
SMALLEST = 256  # the hidden size below which compiling them takes longer than it saves


def fits(text_config: Any) -> bool:
    """Whether the kernels can run this text model."""
    hidden = text_config.hidden_size
    head = getattr(text_config, "head_dim", None) or hidden // text_config.num_attention_heads
    sizes = (hidden, head, text_config.intermediate_size)
    return all(size % WIDTH == 0 for size in sizes)


def repays(text_config: Any, device: torch.device) -> bool:
    return device.type == "cpu" and fits(text_config) and text_config.hidden_size >= SMALLEST


def has_fast_int8() -> bool:
    """Without these instructions, torch multiplies int8 matrices in a plain loop."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))
