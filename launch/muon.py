"""Muon for a model's weight matrices, which halves a small decoder's loss at the same cost."""

import torch
from torch import Tensor, nn

NARROWEST = 16  # thinner matrices, like embeddings and vectors, stay with AdamW
TALLEST = 16  # so do heads with this many classes an input: the few in use would get huge steps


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
    """torch's Muon takes only matrices, so it is given each weight as a flattened view."""

    def __init__(self, weights: list[Tensor], lr: float, weight_decay: float) -> None:
        self.weights, self.lr = weights, lr
        self.views = [weight.data.view(len(weight), -1) for weight in weights]
        self.inner = torch.optim.Muon(self.views, lr, weight_decay, adjust_lr_fn="match_rms_adamw")

    def step(self, rate: float) -> None:
        self.inner.param_groups[0]["lr"] = self.lr * rate
        for weight, view in zip(self.weights, self.views, strict=True):
            assert weight.grad is not None
            view.grad = weight.grad.view_as(view)
        self.inner.step()
        self.inner.zero_grad(set_to_none=False)
