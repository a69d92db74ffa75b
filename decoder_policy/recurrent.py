"""The small decoder: a frame encoder steered by the code, an LSTM and a head for each action."""

import math
from itertools import accumulate

import torch
from torch import Tensor, nn

from omnijarvis.configs.models import DecoderSettings
from omnijarvis.decoder_policy.policy import Percept, Policy, Prediction, State
from omnijarvis.decoder_policy.senses import MOST, sense_size
from omnijarvis.decoder_policy.vision import build_vision
from omnijarvis.worlds.world import WorldSpec

WAVES = 4  # sinusoids of each code value, so that neighbouring codes can mean different things


class RecurrentPolicy(Policy):
    def __init__(self, settings: DecoderSettings, spec: WorldSpec, code_size: int) -> None:
        super().__init__()
        width, self.heads = settings.width, list(spec.actions.heads)
        self.width, self.previous_dropout = width, settings.previous_dropout
        self.code = nn.Linear(code_size * (1 + 2 * WAVES) + 1, width)
        sensed = sense_size(spec) * MOST
        self.senses = nn.Linear(sensed, width, bias=False) if settings.senses and sensed else None
        self.previous = nn.Embedding(sum(self.heads), width) if settings.senses else None
        if self.previous is not None:
            nn.init.normal_(self.previous.weight, std=0.2)
        self.context = nn.Sequential(nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU())
        self.vision = build_vision(settings.vision, spec.frame_size, width, width // 2)
        self.join = nn.Sequential(nn.Linear(width + width // 2, width), nn.ReLU())
        self.core = nn.LSTM(width, width // 2, batch_first=True)
        self.out = nn.Sequential(
            nn.Linear(width + width // 2, width),
            nn.ReLU(),
            nn.Linear(width, sum(self.heads) + 1),
        )

    def initial_state(self, batch: int) -> State:
        return tuple(self.code.weight.new_zeros(batch, self.width // 2) for _ in range(2))

    def forward(self, percept: Percept, state: State) -> tuple[Prediction, State]:
        context = self._context(percept)
        seen = self.vision(percept.frames.flatten(0, 1), context.flatten(0, 1))
        x = self.join(torch.cat([seen.unflatten(0, context.shape[:2]), context], -1))
        memory, carried = self.core(x, tuple(part[None].to(x.dtype) for part in state))
        *logits, done = self.out(torch.cat([x, memory], -1)).float().split([*self.heads, 1], -1)
        return Prediction(tuple(logits), done[..., 0]), tuple(part[0] for part in carried)

    def _context(self, percept: Percept) -> Tensor:
        """(B, T, width / 2): what is wanted and what is held."""
        code, dtype = percept.code.float(), self.code.weight.dtype
        rates = torch.arange(1, WAVES + 1, device=code.device)
        angles = (code[..., None] * rates * (math.pi / 2)).flatten(-2)
        waves = torch.cat([angles.sin(), angles.cos()], -1) / rates.repeat(2 * code.shape[-1])
        x = self.code(torch.cat([code, waves, percept.fresh[..., None]], -1).to(dtype))
        if self.senses is not None:
            # "At least k" for each k, because recipes and vitals turn on thresholds.
            levels = percept.senses[..., None] > torch.arange(MOST, device=code.device)
            x = x + self.senses(levels.flatten(-2).to(x.dtype))
        if self.previous is not None:
            offsets = torch.tensor([0, *accumulate(self.heads[:-1])], device=code.device)
            previous = self.previous(percept.previous + offsets).sum(-2)
            if self.training and self.previous_dropout:
                previous = previous * (torch.rand_like(previous[..., :1]) >= self.previous_dropout)
            x = x + previous
        return self.context(x)
