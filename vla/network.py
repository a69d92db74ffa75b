"""A base model's text layers, rebuilt to run on tokens packed into one matrix, and its eyes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from omnijarvis.vla.backbones import Family
from omnijarvis.vla.base import Base
from omnijarvis.vla.projection import Projection

T = TypeVar("T")

# The linears of a transformers decoder layer that each of our projections joins.
PROJECTIONS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}


class Layer(nn.Module):
    def __init__(self, source: Any, eps: float) -> None:
        super().__init__()
        self.qkv, self.out, self.gate_up, self.down = (
            Projection(source, names) for names in PROJECTIONS.values()
        )
        self.input_layernorm = source.input_layernorm.weight
        self.post_attention_layernorm = source.post_attention_layernorm.weight
        self.eps = eps
        self.fused = False

    def forward(
        self, x: Tensor, attend: Callable[[Tensor], Tensor], keep: Tensor | None = None
    ) -> Tensor:
        """(N, D) -> (N, D), or only the rows `keep`: no later token reads the last layer."""
        read = attend(self.qkv(self._norm(x, self.input_layernorm)))
        if keep is not None:
            x, read = x[keep], read[keep]
        x = x + self.out(read)
        both = self.gate_up(self._norm(x, self.post_attention_layernorm))
        return x + self.down(self._swiglu(both))

    def _norm(self, x: Tensor, weight: Tensor) -> Tensor:
        if self.fused and not weight.requires_grad:
            from omnijarvis.vla.cpu.training import RmsNorm

            return RmsNorm.apply(x, weight, self.eps)
        return rms_norm(x, weight, self.eps)

    def _swiglu(self, both: Tensor) -> Tensor:
        if self.fused:
            from omnijarvis.vla.cpu.training import Swiglu

            return Swiglu.apply(both)
        gate, up = both.chunk(2, dim=1)
        return functional.silu(gate) * up


class Network(nn.Module):
    """The text model, frozen as it comes. `head` is None where it is tied to `embedding`."""

    def __init__(self, family: Family, model: Any, text_size: int) -> None:
        """Take the text model out of the transformers `model`, which keeps only its vision."""
        super().__init__()
        model.requires_grad_(False)
        text = getattr(model.model, family.text_model)
        self.config = text.config
        self.eps: float = text.config.rms_norm_eps
        self.key_heads: int = text.config.num_key_value_heads
        self.head_size: int = text.layers[0].self_attn.head_dim
        embedding, head = text.embed_tokens.weight, model.lm_head.weight
        self.embedding = nn.Parameter(embedding[:text_size], requires_grad=False)
        self.head = None if head is embedding else nn.Parameter(head[:text_size], False)
        # The behaviour tokens' rows, which only a fully tuned model comes with.
        self.code_embedding = nn.Parameter(embedding[text_size:].float(), requires_grad=False)
        self.code_head = (
            None if head is embedding else nn.Parameter(head[text_size:].float(), False)
        )
        layers = nn.ModuleList(Layer(layer, self.eps) for layer in text.layers)
        self.layers = cast(Sequence[Layer], layers)
        self.norm = text.norm.weight
        self._rotary = (text.rotary_emb,)  # in a tuple, to stay on the CPU and in float32
        self._grid_positions = family.grid_positions
        setattr(model.model, family.text_model, None)

    def forward(self, work: Callable[[], T]) -> T:
        """Run `work`, which uses our parameters: ZeRO-3 gathers them only during this call."""
        return work()

    @property
    def text_rows(self) -> Tensor:
        return self.embedding if self.head is None else self.head

    @property
    def code_rows(self) -> Tensor:
        return self.code_embedding if self.code_head is None else self.code_head

    def projections(self) -> Iterator[tuple[str, Projection]]:
        return ((n, module) for n, module in self.named_modules() if isinstance(module, Projection))

    def merged(self, adapters: dict[str, Tensor]) -> Iterator[tuple[str, Projection, Tensor]]:
        """Each projection, with its weight once `adapters`, if any, are added in."""
        for name, projection in self.projections():
            pair = [adapters[f"{name}.lora_{part}"] for part in "ab" if adapters]
            yield name, projection, projection.merged(*pair) if pair else projection.weight

    def embed(self, ids: Tensor, dtype: torch.dtype) -> Tensor:
        """(N,) -> (N, D)."""
        size = len(self.embedding)
        x = functional.embedding(ids.clamp(max=size - 1), self.embedding).to(dtype)
        if not len(self.code_embedding):
            return x
        codes = functional.embedding((ids - size).clamp(min=0), self.code_embedding)
        return torch.where((ids >= size)[:, None], codes.to(dtype), x)

    def rope(self, positions: Tensor) -> Tensor:
        """Positions (3, N) on the CPU -> the cosines and signed sines (2, N, head size)."""
        positions = positions[:, None] if self._grid_positions else positions[:1]
        rope = torch.cat(self._rotary[0](torch.empty(0), positions))
        rope[1, :, : self.head_size // 2] *= -1
        return rope

    def split_heads(self, qkv: Tensor, rope: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(N, (H + 2 KV) * d) -> rotated queries (N, H, d) and keys, and values (N, KV, d)."""
        heads = qkv.unflatten(1, (-1, self.head_size))
        both, values = heads[:, : -self.key_heads], heads[:, -self.key_heads :]
        cos, sin = rope[:, :, None].to(qkv.dtype)
        both = both * cos + both.roll(self.head_size // 2, dims=2) * sin
        return both[:, : -self.key_heads], both[:, -self.key_heads :], values


def rms_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return functional.rms_norm(x, x.shape[1:], weight.to(x.dtype), eps)


class Eyes:
    """The frozen vision tower and its connector.

    Not a module: ZeRO-3 would shard it, and a rank with no pictures would leave the rest waiting.
    """

    def __init__(self, base: Base, model: Any) -> None:
        self._tower, self._features = model.model.eval(), base.family.features
        self._mean, self._std = (
            torch.tensor(base.pixel_statistics[key]).view(3, 1, 1) * 255
            for key in ("image_mean", "image_std")
        )
        self._place: tuple[torch.device, torch.dtype] | None = None

    def prepare(self, device: torch.device, dtype: torch.dtype, int8: bool) -> None:
        if int8:
            from omnijarvis.vla.cpu.int8 import quantize_tower

            quantize_tower(self._tower)
        for weight in self._tower.parameters():  # buffers hold frequencies, which need float32
            # The copy lets go of the mapped file, whose pages would count as our memory.
            weight.data = weight.data.to(dtype, copy=int8)
        self._tower.to(device)
        self._place = (device, dtype)

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> Tensor:
        """(B, S, S, 3) uint8 -> (B, tokens, D)."""
        assert self._place, "prepare() comes first"
        device, dtype = self._place
        pixels = pictures.to(device).permute(0, 3, 1, 2).contiguous()
        pixels = ((pixels - self._mean.to(device)) / self._std.to(device)).to(dtype)
        # A few at a time, so that activations stay in the CPU's cache.
        parts = pixels.split(8 if device.type == "cpu" else 64)
        return torch.cat([self._features(self._tower, part) for part in parts])
