"""One pass of the text model over new tokens from many dialogues, each with its own cache."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from omnijarvis.vla.network import Network, rms_norm

_STEP = 64  # a cache's room is a multiple of this


class Cache:
    """One dialogue's attention keys (layers, KV, d, room) and values (layers, KV, room, d)."""

    def __init__(self, network: Network, device: torch.device, dtype: torch.dtype) -> None:
        shape = (len(network.layers), network.key_heads, network.head_size, 0)
        self.keys = torch.zeros(shape, device=device, dtype=dtype)
        self.values = self.keys.mT
        self.tokens: list[Hashable] = []  # what it holds, as `Encoded.keys` names them

    def reserve(self, length: int) -> None:
        room = self.keys.shape[3]
        if length > room:
            more = -(-max(length + _STEP // 2 - room, room // 4) // _STEP) * _STEP
            self.keys = functional.pad(self.keys, (0, more)).contiguous()
            self.values = functional.pad(self.values, (0, 0, 0, more)).contiguous()

    def common(self, tokens: Sequence[Hashable]) -> int:
        """How many of `tokens`, from the first on, it holds."""
        pairs = enumerate(zip(self.tokens, tokens, strict=False))
        return next((i for i, (a, b) in pairs if a != b), min(len(self.tokens), len(tokens)))

    def copy_from(self, other: "Cache", length: int) -> None:
        self.keys[..., :length] = other.keys[..., :length]
        self.values[:, :, :length] = other.values[:, :, :length]
        self.tokens = other.tokens[:length]


@dataclass(frozen=True)
class Span:
    """The rows of a pass that continue one dialogue, from its token number `at`."""

    cache: Cache
    at: int
    rows: range


class Passes(Protocol):
    cache_dtype: torch.dtype

    def hidden(self, x: Tensor, rope: Tensor, spans: list[Span], keep: list[int]) -> np.ndarray:
        """Run the embedded tokens x (N, D) and return the final states of the rows `keep`."""

    def text_logits(self, hidden: np.ndarray) -> np.ndarray:
        """(n, D) -> (n, at least the text tokens) float32."""


class FloatPasses:
    """Plain torch, for any device."""

    def __init__(
        self,
        network: Network,
        adapters: dict[str, Tensor],
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        for _, projection, weight in network.merged(adapters):
            projection.weight.data = weight.to(dtype)
        for layer in network.layers:
            layer.to(device, dtype)
        self._norm, self._head = network.norm.to(device), network.text_rows.to(device, dtype)
        self._network, self._device, self.cache_dtype = network, device, dtype

    def hidden(self, x: Tensor, rope: Tensor, spans: list[Span], keep: list[int]) -> np.ndarray:
        x, rope = x.to(self._device, self.cache_dtype), rope.to(self._device, self.cache_dtype)
        kept = torch.tensor(keep, dtype=torch.long, device=self._device)
        masks = [
            x.new_ones(len(span.rows), span.at + len(span.rows), dtype=torch.bool).tril(span.at)
            for span in spans
        ]
        layers = self._network.layers
        for depth, layer in enumerate(layers):
            attend = partial(self._attend, depth, rope, spans, masks)
            x = layer(x, attend, kept if depth == len(layers) - 1 else None)
        return rms_norm(x, self._norm, self._network.eps).float().cpu().numpy()

    def text_logits(self, hidden: np.ndarray) -> np.ndarray:
        states = torch.from_numpy(hidden).to(self._head)
        return functional.linear(states, self._head).float().cpu().numpy()

    def _attend(
        self, depth: int, rope: Tensor, spans: list[Span], masks: list[Tensor], qkv: Tensor
    ) -> Tensor:
        queries, keys, values = (t.transpose(0, 1) for t in self._network.split_heads(qkv, rope))
        read = []
        for span, mask in zip(spans, masks, strict=True):
            rows, end = slice(span.rows.start, span.rows.stop), span.at + len(span.rows)
            old_keys = span.cache.keys[depth, None, :, :, :end].mT
            old_values = span.cache.values[depth, None, :, :end]
            old_keys[0, :, span.at :], old_values[0, :, span.at :] = keys[:, rows], values[:, rows]
            read.append(
                functional.scaled_dot_product_attention(
                    queries[None, :, rows], old_keys.contiguous(), old_values, mask, enable_gqa=True
                )[0]
            )
        return torch.cat(read, dim=1).transpose(0, 1).flatten(1)
