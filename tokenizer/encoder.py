"""The behaviour encoder: a chunk's frames, and never its actions, to one FSQ code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from vector_quantize_pytorch import FSQ

from omnijarvis.configs.models import EncoderSettings
from omnijarvis.decoder_policy.vision import build_vision
from omnijarvis.launch import ranks

Code = tuple[int, ...]

ENOUGH = 32  # chunks that the normalisation's statistics must cover


class Clips(NamedTuple):
    """Chunks laid end to end in B rows of up to L steps. A step is a frame and the one after."""

    frames: Tensor  # (N, H, W, 3) uint8
    before: Tensor  # (B, L): the step's first frame
    owner: Tensor  # (B, L): its chunk, or -1 for padding
    offset: Tensor  # (B, L): steps since its chunk began

    @classmethod
    def of(cls, rows: Sequence[tuple[np.ndarray, Sequence[int]]]) -> "Clips":
        """From each row's frames and the lengths of its chunks, which sum to one frame fewer."""
        shape = len(rows), max(len(frames) for frames, _ in rows) - 1
        index, owner, offset = (np.full(shape, fill) for fill in (0, -1, 0))
        frames_before = chunks_before = 0
        for b, (frames, lengths) in enumerate(rows):
            steps = len(frames) - 1
            index[b, :steps] = frames_before + np.arange(steps)
            owner[b, :steps] = chunks_before + np.repeat(np.arange(len(lengths)), lengths)
            offset[b, :steps] = np.concatenate([np.arange(length) for length in lengths])
            frames_before, chunks_before = frames_before + steps + 1, chunks_before + len(lengths)
        frames = np.concatenate([frames for frames, _ in rows])
        return cls(*map(torch.from_numpy, (frames, index, owner, offset)))


class SharedNorm(nn.Module):
    """Batch normalisation over all ranks. Without it every chunk falls into the same few codes.

    A batch with too few chunks is topped up with the running statistics.
    """

    moments: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("moments", torch.stack([torch.zeros(size), torch.ones(size)]))

    def forward(self, x: Tensor) -> Tensor:
        moments = self.moments.to(torch.float32, copy=True)
        if self.training:
            sums = ranks.all_sum(torch.stack([x, x * x, torch.ones_like(x)]).sum(1))
            borrowed = (ENOUGH - sums[2]).clamp(min=0)
            moments = (sums[:2] + borrowed * moments) / (sums[2] + borrowed)
            self.moments.copy_(self.moments.float().lerp(sums[:2].detach() / sums[2].detach(), 0.1))
        return (x - moments[0]) * torch.rsqrt((moments[1] - moments[0] ** 2).clamp(min=0) + 1e-5)


class BehaviourEncoder(nn.Module):
    def __init__(self, settings: EncoderSettings, frame_size: tuple[int, int], window: int) -> None:
        super().__init__()
        width, self.levels = settings.width, tuple(settings.levels)
        self.heads = max(width // 64, 1)
        self.vision = build_vision(settings.vision, frame_size, width)
        self.change = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.position = nn.Embedding(window, width)
        nn.init.normal_(self.position.weight, std=0.02)
        self.layers = nn.ModuleList(_Layer(width, self.heads) for _ in range(settings.layers))
        self.summary = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, len(self.levels))
        )
        self.norm = SharedNorm(len(self.levels))
        self.fsq = FSQ(self.levels, return_indices=False)

    def forward(self, clips: Clips) -> tuple[Tensor, Tensor]:
        """Each chunk's code values, (chunks, levels), and each real step's features, (steps, D)."""
        seen = self.vision(clips.frames)
        before, after = seen[clips.before], seen[clips.before + 1]
        x = self.change(torch.cat([after, after - before], -1)) + self.position(clips.offset)
        together = (clips.owner[:, :, None] == clips.owner[:, None, :])[:, None]
        for layer in self.layers:
            x = layer(x, together)
        real = clips.owner >= 0
        steps, owner = x[real], clips.owner[real]
        lengths = torch.bincount(owner)
        total = steps.new_zeros(len(lengths), steps.shape[1]).index_add(0, owner, steps.relu())
        # The sum can count events; the mean and the last step say what kind of chunk it was.
        pooled = [total / 16, total / lengths[:, None], steps[lengths.cumsum(0) - 1]]
        summary = self.summary(torch.cat(pooled, -1))
        with torch.autocast(summary.device.type, enabled=False):
            values, _ = self.fsq(self.norm(summary.float())[None])
        return values[0], steps

    def digits(self, values: Tensor) -> list[Code]:
        half = values.new_tensor(self.levels) // 2
        return [tuple(row) for row in (values * half + half).round().long().tolist()]


def code_values(codes: Sequence[Code], levels: Sequence[int]) -> Tensor:
    """Digits to the (N, levels) values in [-1, 1] that FSQ gives for them."""
    half = torch.tensor(levels) // 2
    return (torch.tensor(codes).reshape(len(codes), len(levels)) - half) / half


def commanded(values: Tensor) -> Tensor:
    """The decoder's input for these code values. All zeros would mean no code."""
    return torch.cat([values, torch.ones_like(values[..., :1])], -1)


class _Layer(nn.Module):
    """A pre-norm transformer layer, attending both ways within a chunk."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        q, k, v = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heard = nn.functional.scaled_dot_product_attention(q, k, v, mask)
        x = x + self.out(heard.transpose(1, 2).flatten(2))
        return x + self.mlp(x)
