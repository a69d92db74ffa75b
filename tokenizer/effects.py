"""What stands in for events where none were logged: changes in the picture, above all rare ones."""

import torch
from torch import Tensor
from torch.nn import functional

from omnijarvis.tokenizer.encoder import Clips

GRID = 16
CELLS = GRID * GRID
VISIBLE = 24  # of 255; video coding moves a pixel by less


def changes(clips: Clips) -> Tensor:
    """(steps, CELLS): 1 where a part of the picture changed in the step."""
    after, before = clips.frames[1:], clips.frames[:-1]
    moved = (torch.maximum(after, before) - torch.minimum(after, before)).flatten(2) > VISIBLE
    shares = functional.adaptive_avg_pool2d(moved.float(), GRID).flatten(1)
    return (shares[clips.before[clips.owner >= 0]] > 0).float()


def effects_loss(from_code: Tensor, from_step: Tensor, changed: Tensor, owner: Tensor) -> Tensor:
    """The error in how often each part changed in a chunk, and in whether it did in a step.

    Walking changes most of the picture all the time. What tells behaviours apart is the counter
    that seldom ticks, so each part counts for less the more often it changes.
    """
    counts = torch.zeros_like(from_code).index_add(0, owner, changed)
    rarity = 1 / (1 + counts.mean(0))
    each = functional.binary_cross_entropy_with_logits(from_step, changed, reduction="none")
    return (rarity * (from_code - counts.log1p()) ** 2).sum() + (rarity * each).sum() / 4
