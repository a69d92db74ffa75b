"""The kernels as functions that autograd can differentiate."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from omnijarvis.vla.cpu import WIDTH, attention, rows
from omnijarvis.vla.cpu.int8 import Int8Matrix, array


class RmsNorm(Function):
    """For a frozen weight."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, eps: float) -> Tensor:
        context.save_for_backward(x)
        context.constants = (array(weight.to(torch.float32, copy=True)), eps)
        out = x.new_empty(x.shape)
        rows.rms_norm(array(x), *context.constants, array(out))
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (x,) = context.saved_tensors
        out = x.new_empty(x.shape)
        rows.rms_norm_backward(array(x), *context.constants, array(grad), array(out))
        return out, None, None


class Swiglu(Function):
    @staticmethod
    def forward(context: Any, both: Tensor) -> Tensor:
        context.save_for_backward(both)
        out = both.new_empty(len(both), both.shape[1] // 2)
        rows.swiglu(array(both), array(out))
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (both,) = context.saved_tensors
        out = both.new_empty(both.shape)
        rows.swiglu_backward(array(both), array(grad), array(out))
        return out


class TextScores(Function):
    """What the loss needs of a frozen head's logits: their logsumexp, the target's, the largest."""

    @staticmethod
    def forward(
        context: Any, hidden: Tensor, targets: Tensor, head: Tensor, matrix: Int8Matrix
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits = torch.from_numpy(matrix(array(hidden))).view(hidden.dtype)
        logits[:, len(head) :] = -1e30
        picked = logits.gather(1, targets[:, None])[:, 0].float()
        peaks, log_sums = torch.empty(len(hidden)), torch.empty(len(hidden))
        rows.softmax(array(logits), array(peaks), array(log_sums))
        context.save_for_backward(logits[:, : len(head)], (picked - log_sums).exp(), targets, head)
        context.mark_non_differentiable(peaks)
        return log_sums, picked, peaks

    @staticmethod
    def backward(context: Any, sum_grad: Tensor, picked_grad: Tensor, _: Tensor) -> Any:
        chances, own, targets, head = context.saved_tensors
        # The target's two terms all but cancel once it is likely, so they meet in float32.
        chances[torch.arange(len(targets)), targets] = 0
        grad = (chances @ head.to(chances.dtype)).float() * sum_grad[:, None]
        grad += head[targets].float() * (own * sum_grad + picked_grad)[:, None]
        return grad.to(chances.dtype), None, None, None


class Attention(Function):
    """Over packed sequences, each given as the rows of its tokens and how many others own."""

    @staticmethod
    def forward(
        context: Any, qkv: Tensor, rope: Tensor, paths: list[tuple[np.ndarray, int]], heads: int
    ) -> Tensor:
        context.save_for_backward(qkv)
        context.constants = (array(rope), paths, heads)
        out = qkv.new_empty(len(qkv), qkv.shape[1] - 2 * heads * rope.shape[2])
        inputs, result = (array(qkv), array(rope)), array(out)
        for path, shared in paths:
            attention.recall(*inputs, path[shared:], shared, *_cache(*inputs, path, heads), result)
        return out

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Any:
        (qkv,) = context.saved_tensors
        rope, paths, heads = context.constants
        out = qkv.new_zeros(qkv.shape)
        inputs, grads = (array(qkv), rope), (array(grad), array(out))
        for path, shared in paths:
            attention.recall_backward(*inputs, path, shared, *_cache(*inputs, path, heads), *grads)
        return out, None, None, None


def _cache(
    qkv: np.ndarray, rope: np.ndarray, path: np.ndarray, heads: int
) -> tuple[np.ndarray, np.ndarray]:
    size, room = rope.shape[2], -(-len(path) // WIDTH) * WIDTH
    keys = np.zeros((heads, size, room), np.float32)
    values = np.zeros((heads, room, size), np.float32)
    attention.remember(qkv, rope, path, 0, keys, values)
    return keys, values
