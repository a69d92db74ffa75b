"""A differentiable sum over ranks. Torch's own is deprecated, and its successor is private."""

from typing import Any

import torch
from torch import Tensor, distributed


class AllSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> Tensor:
        total = tensor.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return AllSum.apply(gradient)
