"""Muon for a model's weight matrices, which halves a small decoder's loss at the same cost."""

import torch
from torch import Tensor, nn

NARROWEST = 16  # thinner matrices, like embeddings and vectors, stay with AdamW
TALLEST = 16  # so do heads with this many classes an input: the few in use would get huge steps
MOMENTUM = 0.95


def matrices(model: nn.Module) -> list[Tensor]:
    return [
        weight
        for module in model.modules()
        if not isinstance(module, nn.Embedding)
        for weight in module.parameters(recurse=False)
        if weight.requires_grad
        and weight.ndim in (2, 4)
        and min(weight.flatten(1).shape) >= NARROWEST
        and len(weight) <= TALLEST * weight[0].numel()
    ]


class Muon:
    """As torch's, which takes no convolutions and always computes in bfloat16.

    A CPU without that type emulates it, at a quarter of float32's speed or far less.
    """

    def __init__(
        self, weights: list[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        self.weights, self.lr, self.weight_decay, self.dtype = weights, lr, weight_decay, dtype
        self.views = [weight.data.view(len(weight), -1) for weight in weights]
        self.state = {view: {"momentum": torch.zeros_like(view)} for view in self.views}

    def step(self, rate: float) -> None:
        lr = self.lr * rate
        for weight, view in zip(self.weights, self.views, strict=True):
            assert weight.grad is not None
            grad = weight.grad.view_as(view)
            momentum = self.state[view]["momentum"].lerp_(grad, 1 - MOMENTUM)
            update = _orthogonal(grad.lerp(momentum, MOMENTUM).to(self.dtype))
            # Scaled to the size of AdamW's steps, so that one rate serves both.
            view.mul_(1 - lr * self.weight_decay)
            view.sub_(update, alpha=0.2 * lr * max(view.shape) ** 0.5)
            grad.zero_()


def _orthogonal(x: Tensor) -> Tensor:
    """Bring every singular value near 1, by Keller Jordan's five Newton-Schulz steps."""
    if len(x) > x.shape[1]:
        return _orthogonal(x.T).T
    x = x / x.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
