"""What stands in for events where none were logged: changes in the picture, above all rare ones."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from omnijarvis.launch import ranks

GRID = 16
CELLS = GRID * GRID
VISIBLE = 24  # of 255; video coding moves a pixel by less


class Effects(nn.Module):
    """How often each part of the picture changed in each chunk, against what is usual there.

    Walking changes most of the picture all the time. What tells behaviours apart is the counter
    that seldom ticks, so a part counts for less the more often it changes.
    """

    usual: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("usual", torch.zeros(2, CELLS))  # the mean count, and mean logarithm

    def forward(self, frames: Tensor, steps: Tensor, owner: Tensor) -> Tensor:
        """(chunks, CELLS), from each step's first frame's index and its chunk."""
        after, before = frames[1:], frames[:-1]
        moved = (torch.maximum(after, before) - torch.minimum(after, before)).flatten(2) > VISIBLE
        changed = (
            functional.adaptive_avg_pool2d(moved.float(), GRID).flatten(1)[steps] > 0
        ).float()
        counts = changed.new_zeros(int(owner[-1]) + 1, CELLS).index_add(0, owner, changed)
        if self.training:
            sums = ranks.all_sum(torch.stack([counts, counts.log1p(), counts**0]).sum(1))
            rate = 0.02 if self.usual.any() else 1.0
            self.usual.copy_(self.usual.float().lerp(sums[:2] / sums[2], rate))
        return (counts.log1p() - self.usual[1]) * torch.rsqrt(1 + self.usual[0].float())
