"""The layers of VPT's network (arXiv 2206.11795): an IMPALA CNN and Transformer-XL blocks."""

from collections import OrderedDict
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Layer = TypeVar("Layer", nn.Linear, nn.Conv2d)
_EMBEDDING = 256
_BASES = 10  # of the learned function of distance that each query mixes


def _scaled(layer: Layer, length: float = 1.0) -> Layer:
    """Start each output's weights at a fixed length, as VPT does."""
    with torch.no_grad():
        layer.weight *= length / torch.linalg.vector_norm(
            layer.weight, dim=tuple(range(1, layer.weight.ndim)), keepdim=True
        )
        if layer.bias is not None:
            layer.bias.zero_()
    return layer


class Unit(nn.Module):
    def __init__(self, norm: nn.Module, layer: nn.Module) -> None:
        super().__init__()
        self.norm, self.layer = norm, layer

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(self.norm(x)).relu_()


def dense_unit(inputs: int, outputs: int, length: float = 1.0) -> nn.Module:
    return Unit(nn.LayerNorm(inputs), _scaled(nn.Linear(inputs, outputs, bias=False), length))


def _conv_unit(inputs: int, outputs: int, length: float = 1.0, norm: bool = True) -> nn.Module:
    conv = _scaled(nn.Conv2d(inputs, outputs, 3, padding=1, bias=not norm), length)
    return Unit(nn.GroupNorm(1, inputs) if norm else nn.Identity(), conv)


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv0, self.conv1 = (_conv_unit(channels, channels, 1.5**0.25) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv1(self.conv0(x))


def _stack(inputs: int, outputs: int, first: bool) -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            firstconv=_conv_unit(inputs, outputs, norm=not first),
            pool=nn.MaxPool2d(3, stride=2, padding=1),
            n=nn.GroupNorm(1, outputs),
            blocks=nn.Sequential(_Residual(outputs), _Residual(outputs)),
        )
    )


class Impala(nn.Module):
    def __init__(self, frame_size: tuple[int, int], channels: tuple[int, ...], width: int) -> None:
        super().__init__()
        pairs = enumerate(zip((3, *channels), channels, strict=False))
        self.stacks = nn.Sequential(*(_stack(a, b, first=i == 0) for i, (a, b) in pairs))
        rows, columns = (-(-side // 2 ** len(channels)) for side in frame_size)
        self.dense = dense_unit(channels[-1] * rows * columns, _EMBEDDING, 1.4)
        self.linear = dense_unit(_EMBEDDING, width)

    def forward(self, frames: Tensor) -> Tensor:
        """Map (N, H, W, 3) uint8 to (N, width)."""
        # The permuted view is channels-last in memory, which is the fast layout, and stays so.
        features = self.stacks(frames.permute(0, 3, 1, 2) / 255).flatten(1)
        return self.linear(self.dense(features.float()))


class Window(NamedTuple):
    """What T new frames see of a memory that is a ring: frame n is kept in slot n mod L.

    Nothing is ever shifted. One new frame is written into the ring and sees its L slots; several
    see the L slots as they were, followed by each other.
    """

    slots: Tensor  # (B, min(T, L)): where the last new frames are kept
    distance: Tensor  # (B, 1, T, keys): how many frames ago, within 0..L-1
    hidden: Tensor  # (B, 1, T, keys) bool
    in_place: bool

    @classmethod
    def of(cls, seen: Tensor, steps: int, length: int, in_place: bool) -> "Window":
        """`seen` (B,) counts each episode's earlier frames."""
        new = seen[:, None] + torch.arange(steps, device=seen.device)
        latest = new if in_place else seen[:, None] - 1
        kept = latest - (latest - torch.arange(length, device=seen.device)) % length
        keys = (kept if in_place else torch.cat([kept, new], 1))[:, None, None]
        distance = new[:, None, :, None] - keys
        hidden = (keys < 0) | (distance < 0) | (distance >= length)
        return cls(new[:, -length:] % length, distance.clamp(0, length - 1), hidden, in_place)

    def remember(self, memory: Tensor, new: Tensor) -> tuple[Tensor, Tensor]:
        """Map memory (B, heads, L, D) and new (B, heads, T, D) to what is seen, and new memory."""
        last = new[:, :, -memory.shape[2] :].detach().to(memory.dtype)
        slots = self.slots[:, None, :, None].expand_as(last)
        if self.in_place:
            return memory, memory.scatter_(2, slots, last)
        return torch.cat([memory.to(new.dtype), new], 2), memory.scatter(2, slots, last)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, window: int, mlp_ratio: int, layers: int) -> None:
        super().__init__()
        self.heads = heads
        length = (2 * layers) ** -0.5
        self.pre_r_ln = nn.LayerNorm(width)
        self.q_layer = _scaled(nn.Linear(width, width), 0.1)
        self.k_layer = _scaled(nn.Linear(width, width, bias=False), 0.2)
        self.v_layer = _scaled(nn.Linear(width, width, bias=False), length**0.5)
        self.r_layer = _scaled(nn.Linear(width, heads * _BASES), 0.1)
        self.b_nd = nn.Parameter(0.2 * torch.randn(_BASES, window))
        self.proj_layer = _scaled(nn.Linear(width, width), length**0.5)
        self.mlp0 = dense_unit(width, mlp_ratio * width)
        self.mlp1 = _scaled(nn.Linear(mlp_ratio * width, width), length)

    def forward(
        self, x: Tensor, film: Tensor, keys: Tensor, values: Tensor, window: Window
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Map x (B, T, W), film (B, T, 2W) and the memory to the next x and the new memory."""
        scale, shift = film.chunk(2, -1)
        x = self.pre_r_ln(x)  # in VPT the skip connection carries the normalised value
        x = x + torch.addcmul(shift, x, scale)
        q, k, v, r = (
            layer(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.q_layer, self.k_layer, self.v_layer, self.r_layer)
        )
        (k, keys), (v, values) = window.remember(keys, k), window.remember(values, v)
        bias = (r @ self.b_nd).gather(-1, window.distance.expand(-1, self.heads, -1, -1))
        bias = bias.masked_fill(window.hidden, -torch.inf)
        # VPT divides by the size of a head, not by its root.
        mixed = F.scaled_dot_product_attention(q, k, v, bias, scale=1 / q.shape[-1])
        x = x + self.proj_layer(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp1(self.mlp0(x)), keys, values
