"""A copy of a network for playing on a CPU, with its weights laid out once for oneDNN.

With a single frame, stock layers spend much of their time rearranging and fetching weights.
"""

import copy
from typing import TypeVar

import torch
from torch import Tensor, nn

from omnijarvis.decoder_policy.vpt_layers import Unit

Network = TypeVar("Network", bound=nn.Module)
_ONES = [1, 1]


class _Linear(nn.Module):
    """Takes and gives float32, so that sums across layers keep their precision."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().to(dtype), 1)
        self.bias = None if layer.bias is None else layer.bias.detach().to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "").float()


class _Conv(nn.Module):
    """A unit's 3x3 convolution and ReLU. Its output stays in `dtype`, to fit the cache."""

    def __init__(self, layer: nn.Conv2d, dtype: torch.dtype) -> None:
        super().__init__()
        weight = layer.weight.detach().to(dtype, memory_format=torch.channels_last)
        typical = [1, layer.in_channels, 32, 32]
        self.weight = torch.ops.mkldnn._reorder_convolution_weight(
            weight, _ONES, _ONES, _ONES, 1, typical
        )
        self.bias = None if layer.bias is None else layer.bias.detach().to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype, memory_format=torch.channels_last)
        return torch.ops.mkldnn._convolution_pointwise(
            x, self.weight, self.bias, _ONES, _ONES, _ONES, 1, "relu", [], ""
        )


def packed(network: Network, dtype: torch.dtype) -> Network:
    """A copy that multiplies in `dtype`. It does not follow later changes to the weights."""
    # Whatever deepcopy finds in its memo, it takes as already copied.
    memo: dict[int, nn.Module] = {}
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            memo[id(layer)] = _Linear(layer, dtype)
        elif isinstance(layer, Unit) and isinstance(layer.layer, nn.Conv2d):
            # Rounding the pixels would cause a third of all the error, and save no time.
            conv = _Conv(layer.layer, torch.float32 if layer.layer.in_channels == 3 else dtype)
            memo[id(layer)] = nn.Sequential(layer.norm, conv)
    return copy.deepcopy(network, memo)
