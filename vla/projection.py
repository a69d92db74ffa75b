"""Linear layers that read the same input, joined into one product, with their LoRA adapters."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn import functional

if TYPE_CHECKING:
    from omnijarvis.vla.cpu.int8 import Int8Matrix

LORA_SCALE = 2  # PEFT's lora_alpha / r


class Projection(nn.Module):
    def __init__(self, layer: nn.Module, names: tuple[str, ...]) -> None:
        """Take over the linears `names` of a transformers decoder layer."""
        super().__init__()
        linears: list[Any] = [layer.get_submodule(name) for name in names]
        self.names, self.sizes = names, [linear.out_features for linear in linears]
        self.inputs: int = linears[0].in_features
        self.weight = _joined([linear.weight for linear in linears])
        biases = [linear.bias for linear in linears]
        self.bias = None if biases[0] is None else _joined(biases)
        self.lora_a: nn.Parameter | None = None  # (parts * rank, inputs)
        self.lora_b: nn.Parameter | None = None  # (outputs, rank)
        self.int8 = False

    def add_lora(self, rank: int, generator: torch.Generator) -> None:
        bound = self.inputs**-0.5
        a = torch.empty(len(self.names) * rank, self.inputs)
        self.lora_a = nn.Parameter(a.uniform_(-bound, bound, generator=generator))
        self.lora_b = nn.Parameter(torch.zeros(sum(self.sizes), rank))

    def merged(self, a: Tensor, b: Tensor) -> Tensor:
        """The weight with the adapter `a`, `b` added in, in float32."""
        return self.weight.to(torch.float32, copy=True).addmm_(self._spread(b).float(), a.float())

    def forward(self, x: Tensor) -> Tensor:
        """(N, inputs) -> (N, outputs), in the dtype of x."""
        bias = None if self.bias is None else self.bias.to(x.dtype)
        if self.lora_a is None or self.lora_b is None:
            return functional.linear(x, self.weight.to(x.dtype), bias)
        out = _Lora.apply(x, self.lora_a.to(x.dtype), self._spread(self.lora_b).to(x.dtype), self)
        return out if bias is None else out + bias

    def add_product(self, out: Tensor, x: Tensor, backward: bool) -> None:
        """out += x @ weight.T, or x @ weight on the way back."""
        if self.int8:
            from omnijarvis.vla.cpu.int8 import array

            self._quantized[backward].add_to(array(out), array(x))
        else:
            weight = self.weight.to(x.dtype)
            out.addmm_(x, weight if backward else weight.T)

    @cached_property
    def _quantized(self) -> "tuple[Int8Matrix, Int8Matrix]":
        from omnijarvis.vla.cpu.int8 import Int8Matrix

        return Int8Matrix(self.weight), Int8Matrix(self.weight.T)

    def _spread(self, b: Tensor) -> Tensor:
        """Each part's B in a block of its own, scaled: (outputs, parts * rank)."""
        return torch.block_diag(*b.split(self.sizes)) * LORA_SCALE


class _Lora(torch.autograd.Function):
    """The frozen product accumulates onto the adapter's, so nothing is added in a later pass."""

    @staticmethod
    def forward(context: Any, x: Tensor, a: Tensor, b: Tensor, projection: Projection) -> Tensor:
        low = x @ a.T
        out = low @ b.T
        projection.add_product(out, x, backward=False)
        context.save_for_backward(x, a, b, low)
        context.projection = projection
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        x, a, b, low = context.saved_tensors
        low_grad = grad @ b
        x_grad = low_grad @ a
        context.projection.add_product(x_grad, grad, backward=True)
        return x_grad, low_grad.T @ x, (low.T @ grad).T, None


def _joined(parts: list[Tensor]) -> nn.Parameter:
    return nn.Parameter(parts[0] if len(parts) == 1 else torch.cat(parts), requires_grad=False)
