"""Kernels that work on each row of a matrix alone, in one pass over memory."""

import numpy as np
from numpy import ndarray

from omnijarvis.vla.cpu.lanes import (
    WIDTH,
    exp,
    fma,
    full,
    hadamard,
    inline,
    kernel,
    larger,
    largest,
    load,
    magnitude,
    store,
    total,
)


@kernel
def quantize(x: ndarray, whole: ndarray, scales: ndarray) -> None:
    """Rotate each row of x (N, K), then round it to `whole` (N, K) int8 times `scales` (N,)."""
    rotated = np.empty(x.shape[1], np.float32)
    for row in range(len(x)):
        peak = full(1e-30)
        for at in range(0, x.shape[1], WIDTH):
            lanes = hadamard(load(x, (row, at)))
            store(rotated, (at,), lanes)
            peak = larger(peak, magnitude(lanes))
        scale = largest(peak) / 127
        scales[row] = scale / 8
        for at in range(0, x.shape[1], WIDTH):
            store(whole, (row, at), load(rotated, (at,)) * (1 / scale))


@kernel
def rescale(sums: ndarray, rows: ndarray, columns: ndarray, plus: ndarray, out: ndarray) -> None:
    """out = sums (N, M) int32, scaled by `rows` (N,) and `columns` (M,), plus (N or 1, M)."""
    for row in range(len(sums)):
        other = min(row, len(plus) - 1)
        for at in range(0, sums.shape[1], WIDTH):
            scales = load(columns, (at,)) * rows[row]
            store(out, (row, at), fma(load(sums, (row, at)), scales, load(plus, (other, at))))


@inline
def _inverse_rms(x: ndarray, row: int, eps: float) -> float:
    squares = full(0.0)
    for at in range(0, x.shape[1], WIDTH):
        lanes = load(x, (row, at))
        squares = fma(lanes, lanes, squares)
    return 1 / np.sqrt(total(squares) / x.shape[1] + eps)


@kernel
def rms_norm(x: ndarray, weight: ndarray, eps: float, out: ndarray) -> None:
    for row in range(len(x)):
        scale = _inverse_rms(x, row, eps)
        for at in range(0, x.shape[1], WIDTH):
            store(out, (row, at), load(x, (row, at)) * scale * load(weight, (at,)))


@kernel
def rms_norm_backward(x: ndarray, weight: ndarray, eps: float, grad: ndarray, out: ndarray) -> None:
    for row in range(len(x)):
        scale = _inverse_rms(x, row, eps)
        along = full(0.0)
        for at in range(0, x.shape[1], WIDTH):
            along = fma(load(grad, (row, at)) * load(weight, (at,)), load(x, (row, at)), along)
        pull = -total(along) * scale * scale / x.shape[1]
        for at in range(0, x.shape[1], WIDTH):
            direct = load(grad, (row, at)) * load(weight, (at,))
            store(out, (row, at), fma(load(x, (row, at)), pull, direct) * scale)


@kernel
def swiglu(both: ndarray, out: ndarray) -> None:
    """out (N, M) = silu(gate) * up, which lie side by side in `both` (N, 2M)."""
    half = out.shape[1]
    for row in range(len(both)):
        for at in range(0, half, WIDTH):
            gate, up = load(both, (row, at)), load(both, (row, half + at))
            store(out, (row, at), gate * up / (1.0 + exp(0.0 - gate)))


@kernel
def swiglu_backward(both: ndarray, grad: ndarray, out: ndarray) -> None:
    half = grad.shape[1]
    for row in range(len(both)):
        for at in range(0, half, WIDTH):
            gate, up = load(both, (row, at)), load(both, (row, half + at))
            sigmoid = 1.0 / (1.0 + exp(0.0 - gate))
            passed = load(grad, (row, at)) * sigmoid
            store(out, (row, at), passed * up * fma(gate, 1.0 - sigmoid, 1.0))
            store(out, (row, half + at), passed * gate)


@kernel
def gelu(x: ndarray, out: ndarray) -> None:
    """The tanh approximation, written as the sigmoid that it equals."""
    for row in range(len(x)):
        for at in range(0, x.shape[1], WIDTH):
            lanes = load(x, (row, at))
            slope = fma(lanes * lanes, 0.044715, 1.0) * -np.sqrt(8 / np.pi)
            store(out, (row, at), lanes / (1.0 + exp(lanes * slope)))


@kernel
def softmax(logits: ndarray, peaks: ndarray, log_sums: ndarray) -> None:
    """In place. Also note each row's largest logit and its logsumexp."""
    odds = np.empty(logits.shape[1], np.float32)
    for row in range(len(logits)):
        peak, sums = full(-1e30), full(0.0)
        for at in range(0, logits.shape[1], WIDTH):
            peak = larger(peak, load(logits, (row, at)))
        top = largest(peak)
        for at in range(0, logits.shape[1], WIDTH):
            lanes = exp(load(logits, (row, at)) - top)
            store(odds, (at,), lanes)
            sums = sums + lanes
        scale = 1 / total(sums)
        for at in range(0, logits.shape[1], WIDTH):
            store(logits, (row, at), load(odds, (at,)) * scale)
        peaks[row], log_sums[row] = top, top - np.log(scale)
