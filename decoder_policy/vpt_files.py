"""Reading the `.model` and `.weights` files that OpenAI released, without running code in them."""

import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from omnijarvis.configs.errors import UserError

MAX_MODEL_BYTES = 1_000_000  # it holds settings only
# What all released models have in common, and our network takes for granted.
_FIXED = {
    "recurrence_type": "transformer",
    "attention_mask_style": "clipped_causal",
    "recurrence_is_residual": True,
    "use_pointwise_layer": True,
    "pointwise_use_activation": False,
    "use_pre_lstm_ln": False,
    "first_conv_norm": False,
    "scale_input_img": True,
    "img_statistics": None,
}
_RENAMED = {
    r"^net\.img_process\.(cnn\.)?": "vision.",
    r"^net\.(recurrent_layer\.)?|r\.orc_block\.": "",
    r"^pi_head\.buttons\.linear_layer": "heads.0",
    r"^pi_head\.camera\.linear_layer": "heads.1",
    r"mlp1\.layer": "mlp1",
}


class Sizes(NamedTuple):
    width: int
    heads: int
    layers: int
    window: int
    mlp_ratio: int
    channels: tuple[int, ...]


class _Inert(dict):
    """Stands for whatever class or function a pickle names."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"The VPT file {path} is missing. Check the path.")
    return path


def read_model(path: Path) -> tuple[Sizes, float]:
    """The network's sizes and its sampling temperature."""
    cure = "Give the small .model file that goes with the weights."
    if _existing(path).stat().st_size > MAX_MODEL_BYTES:
        raise UserError(f"{path} is too large to hold a VPT model's settings. {cure}")
    try:
        with path.open("rb") as file:
            arguments = _Unpickler(file).load()["model"]["args"]
        net = arguments["net"]["args"]
        for key, value in _FIXED.items():
            if net.get(key, value) != value:
                raise UserError(f"{path} has {key}={net[key]!r}. Only {value!r} is supported.")
        sizes = Sizes(
            width=int(net["hidsize"]),
            heads=int(net["attention_heads"]),
            layers=int(net["n_recurrence_layers"]),
            window=int(net["attention_memory_size"] - net["timesteps"]),
            mlp_ratio=int(net.get("pointwise_ratio", 4)),
            channels=tuple(
                int(net["impala_width"] * c) for c in net.get("impala_chans", (16, 32, 32))
            ),
        )
        temperature = float(arguments["pi_head_opts"].get("temperature", 2.0))
        if min(*sizes[:-1], *sizes.channels, temperature) <= 0 or sizes.width % sizes.heads:
            raise ValueError(f"impossible {sizes} at temperature {temperature}")
    except UserError:
        raise
    except Exception as error:  # a damaged pickle can raise anything
        raise UserError(f"{path} is not a VPT model ({error!r}). {cure}") from None
    return sizes, temperature


def read_weights(path: Path, temperature: float) -> dict[str, Tensor]:
    """The tensors under our names, with the temperature folded into the action heads."""
    _existing(path)
    weights = {}
    try:
        for name, tensor in torch.load(path, map_location="cpu", weights_only=True).items():
            for pattern, ours in _RENAMED.items():
                name = re.sub(pattern, ours, name)
            weights[name] = tensor / temperature if name.startswith("heads.") else tensor
    except Exception:
        raise UserError(
            f"{path} is cut short, or holds something other than weights. Download it again."
        ) from None
    return weights
