"""Choosing the device and the precision to compute in."""

import os

import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.train import PRECISIONS


def usable_devices() -> list[str]:
    """The kinds of device on this machine, best first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*filter(present.get, present), "cpu"]


def pick_device(name: str | None) -> torch.device:
    """The named device or the best at hand. Under a launcher, each rank gets a GPU of its own."""
    usable = usable_devices()
    kind, _, index = (name or usable[0]).lower().partition(":")
    if kind not in usable or (index and not index.isdecimal()):
        raise UserError(f"There is no device {name!r} here. Choose from {', '.join(usable)}.")
    if kind != "cuda":
        return torch.device(kind)
    count = torch.cuda.device_count()
    number = int(index) if index else int(os.environ.get("LOCAL_RANK", 0)) % count
    if number >= count:
        raise UserError(f"There is no device {name!r} here. The last is cuda:{count - 1}.")
    return torch.device(kind, number)


def pick_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """`auto` is bfloat16 only where the hardware has it, since emulation is slower than float32."""
    if precision not in PRECISIONS:
        raise UserError(f"The precision {precision!r} is unknown. Choose auto, bf16 or fp32.")
    half = precision == "bf16" or (precision == "auto" and _has_fast_bfloat16(device))
    return torch.bfloat16 if half else torch.float32


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(x) for x in ("avx512_bf16", "amx_bf16"))
