"""Matrix products in int8, with no calibration.

A few channels of a language model's activations are far larger than the rest, and would use up
the 8 bits. So weights and activations are both rotated, 64 channels at a time, which spreads such
channels out and leaves their product as it was. Each row then gets a scale of its own, and the
sums are exact, so a row's result does not depend on the rows around it.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import GELUTanh

from omnijarvis.vla.cpu import WIDTH
from omnijarvis.vla.cpu.rows import gelu, quantize, rescale

_ROWS = 512  # at a time, so that their int32 sums are still in the cache when they are scaled


def array(tensor: Tensor) -> np.ndarray:
    """The tensor's memory as the kernels take it: bfloat16 as int16."""
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def _quantized(x: np.ndarray) -> tuple[Tensor, np.ndarray]:
    whole, scales = np.empty(x.shape, np.int8), np.empty(len(x), np.float32)
    quantize(x, whole, scales)
    return torch.from_numpy(whole), scales


class Int8Matrix:
    """x (N, K) -> x @ weight.T + bias (N, M), with M padded to a multiple of 64."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        if padding := -len(weight) % WIDTH:
            weight = functional.pad(weight, (0, 0, 0, padding))
        if weight.dtype != torch.bfloat16:
            weight = weight.float()
        whole, self.scales = _quantized(array(weight))
        self.whole = whole.T.contiguous()  # the faster layout from two rows up
        self.bias = np.zeros((1, len(weight)), np.float32)
        if bias is not None:
            self.bias[0, : len(bias)] = array(bias.float())

    def __call__(self, x: np.ndarray) -> np.ndarray:
        out = np.empty((len(x), len(self.scales)), x.dtype)
        for start in range(0, len(x), _ROWS):
            part = slice(start, start + _ROWS)
            self._multiply(x[part], self.bias, out[part])
        return out

    def add_to(self, out: np.ndarray, x: np.ndarray) -> None:
        """out += x @ weight.T, without the bias."""
        for start in range(0, len(x), _ROWS):
            part = slice(start, start + _ROWS)
            self._multiply(x[part], out[part], out[part])

    def _multiply(self, x: np.ndarray, plus: np.ndarray, out: np.ndarray) -> None:
        whole, scales = _quantized(x)
        rescale(torch._int_mm(whole, self.whole).numpy(), scales, self.scales, plus, out)


class Int8Linear(nn.Module):
    """Stands in for a frozen `nn.Linear`."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.matrix = Int8Matrix(linear.weight, linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        out = torch.from_numpy(self.matrix(array(x.flatten(0, -2))))
        return out.view(x.dtype).unflatten(0, x.shape[:-1])


class _Gelu(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1] % WIDTH:
            return functional.gelu(x, approximate="tanh")
        out = x.new_empty(x.shape)
        gelu(array(x.flatten(0, -2)), array(out.flatten(0, -2)))
        return out


def quantize_tower(model: nn.Module) -> None:
    """Swap a frozen model's linear layers, and the slow activation between them, for ours."""
    for name, child in model.named_children():
        if isinstance(child, nn.Linear) and not any(size % WIDTH for size in child.weight.shape):
            setattr(model, name, Int8Linear(child))
        elif isinstance(child, GELUTanh):
            setattr(model, name, _Gelu())
        else:
            quantize_tower(child)
