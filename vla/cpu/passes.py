"""The text model's pass in int8, on NumPy arrays, which cost less a call than tensors."""

import numpy as np
import torch
from torch import Tensor

from omnijarvis.vla.cpu.attention import recall, remember
from omnijarvis.vla.cpu.int8 import Int8Matrix, array
from omnijarvis.vla.cpu.rows import rms_norm, swiglu
from omnijarvis.vla.network import PROJECTIONS, Network
from omnijarvis.vla.passes import Span


class Int8Passes:
    cache_dtype = torch.bfloat16

    def __init__(self, network: Network, adapters: dict[str, Tensor]) -> None:
        """Quantise the network's layers and free their weights."""
        matrices = {}
        for name, projection, weight in network.merged(adapters):
            matrices[name] = Int8Matrix(weight, projection.bias)
            projection.weight.data = torch.empty(0)
        self._head = Int8Matrix(network.text_rows)
        network.head = None
        for rest in network.parameters():
            rest.data = rest.data.clone()  # so that the mapped file of weights is let go
        self._layers = [
            (
                array(layer.input_layernorm.float()),
                array(layer.post_attention_layernorm.float()),
                [matrices[f"layers.{depth}.{name}"] for name in PROJECTIONS],
            )
            for depth, layer in enumerate(network.layers)
        ]
        self._norm, self._eps = array(network.norm.float()), network.eps
        self._read_size = network.layers[0].out.inputs

    def hidden(self, x: Tensor, rope: Tensor, spans: list[Span], keep: list[int]) -> np.ndarray:
        state, angles = array(x), array(rope)
        caches = [
            (np.array(span.rows), span.at, array(span.cache.keys), array(span.cache.values))
            for span in spans
        ]
        read = np.empty((len(state), self._read_size), np.float32)
        for depth, (norm, second_norm, (qkv, out, gate_up, down)) in enumerate(self._layers):
            heads = qkv(self._normed(state, norm))
            for rows, at, keys, values in caches:
                remember(heads, angles, rows, at, keys[depth], values[depth])
                recall(heads, angles, rows, at, keys[depth], values[depth], read)
            if depth == len(self._layers) - 1:
                state, read = state[keep], read[keep]
            state += out(read)
            both = gate_up(self._normed(state, second_norm))
            gated = np.empty((len(both), both.shape[1] // 2), np.float32)
            swiglu(both, gated)
            state += down(gated)
        return self._normed(state, self._norm)

    def text_logits(self, hidden: np.ndarray) -> np.ndarray:
        return self._head(hidden)

    def _normed(self, x: np.ndarray, weight: np.ndarray) -> np.ndarray:
        out = np.empty_like(x)
        rms_norm(x, weight, self._eps, out)
        return out
