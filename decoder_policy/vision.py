"""Frame encoders: (N, H, W, 3) uint8 frames to (N, width) features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.models import VisionSettings

LARGEST_GRID = 10  # the map is halved until its sides are this short
POINTED = 8  # features that a pointer reads where it points


def build_vision(
    settings: VisionSettings, size: tuple[int, int], width: int, condition: int = 0
) -> nn.Module:
    """A module called as `vision(frames, condition)`, with an (N, condition) input or None."""
    if settings.kind == "efficientnet":
        return EfficientNet(width)
    return ConvVision(settings, size, width, condition)


class ConvVision(nn.Module):
    """Patches, then residual convolutions. The condition scales and shifts the patch features,
    so that "where is what I want" is worked out before the map is flattened."""

    def __init__(
        self, settings: VisionSettings, size: tuple[int, int], width: int, condition: int
    ) -> None:
        super().__init__()
        self.patch, channels = settings.patch, settings.channels
        if not 0 < self.patch <= min(size):
            raise UserError(f"vision.patch must be from 1 to {min(size)}, not {self.patch}.")
        self.grid = rows, columns = size[0] // self.patch, size[1] // self.patch
        self.embed = nn.Linear(self.patch**2 * 3, channels)
        self.place = nn.Parameter(torch.zeros(rows, columns, channels))
        self.film = nn.Linear(condition, 2 * channels) if condition else None
        self.mix = nn.Linear(channels, channels)
        self.layers = nn.ModuleList()
        self.pointers = (
            Pointers(settings.pointers, self.grid, channels) if settings.pointers else None
        )
        while True:
            self.layers.extend(
                nn.Conv2d(channels, channels, 3, 1, 1) for _ in range(settings.blocks)
            )
            if self.pointers or max(rows, columns) <= LARGEST_GRID:
                break
            self.layers.append(nn.Conv2d(channels, channels * 3 // 2, 3, 2, 1))
            rows, columns, channels = (rows + 1) // 2, (columns + 1) // 2, channels * 3 // 2
        self.out = nn.Linear(
            self.pointers.size if self.pointers else rows * columns * channels, width
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, frames: Tensor, condition: Tensor | None = None) -> Tensor:
        (rows, columns), p = self.grid, self.patch
        patches = frames[:, : rows * p, : columns * p].reshape(-1, rows, p, columns, p * 3)
        pixels = _scaled(patches.transpose(2, 3).flatten(3), self.place)
        x = self.mix(self.embed(pixels).relu_())
        x = x + self.place.to(x.dtype)
        if self.film is not None:
            scale, shift = self.film(condition)[:, None, None].chunk(2, -1)
            x = torch.addcmul(shift, x, 1 + scale)
        x = x.relu_().permute(0, 3, 1, 2)  # channels stay last in memory, which is the fast layout
        for layer in self.layers:
            y = layer(x)
            x = (y.add_(x) if y.shape == x.shape else y).relu_()
        x = x.permute(0, 2, 3, 1)
        features = self.pointers(x) if self.pointers else x.flatten(1)
        return functional.relu(self.norm(self.out(features)))


class Pointers(nn.Module):
    """Sums up a map by what is at its centre, and by where and what each pointer picks out.

    Aiming is then the same sum wherever the target is. A layer over the whole map has to learn it
    for each place, and with little data learns the scenes by heart instead.
    """

    places: Tensor

    def __init__(self, count: int, grid: tuple[int, int], channels: int) -> None:
        super().__init__()
        places = torch.cartesian_prod(*(torch.linspace(-1, 1, cells) for cells in grid))
        self.register_buffer("places", places, persistent=False)
        self.score, self.value = nn.Linear(channels, count), nn.Linear(channels, POINTED)
        self.pull = nn.Parameter(torch.linspace(0, 2, count))  # of each, towards the centre
        self.size = 4 * channels + count * (3 + POINTED)

    def forward(self, x: Tensor) -> Tensor:
        """Map (N, rows, columns, channels) to (N, size)."""
        row, column, cells = x.shape[1] // 2, x.shape[2] // 2, x.flatten(1, 2)
        centre = x[:, row - 1 : row + 1, column - 1 : column + 1].flatten(1)
        places = self.places.float()
        scores = self.score(cells).mT.float() - 4 * self.pull[:, None] * places.norm(dim=1)
        weights = scores.softmax(-1)
        where = 8 * (weights[..., None, :] * places.T).sum(-1)  # in float32, to a pixel
        what = self.value(weights.to(x.dtype) @ cells)
        parts = (centre, where, what, scores.logsumexp(-1) / 4)
        return torch.cat([part.flatten(1).to(x.dtype) for part in parts], 1)


class EfficientNet(nn.Module):
    """EfficientNet-B0, as in the paper, from random weights."""

    def __init__(self, width: int) -> None:
        from transformers import EfficientNetConfig, EfficientNetModel

        super().__init__()
        config = EfficientNetConfig(
            width_coefficient=1.0,
            depth_coefficient=1.0,
            hidden_dim=1280,
            batch_norm_momentum=0.01,
            drop_connect_rate=0.0,
        )
        self.body = EfficientNetModel(config)
        for module in self.body.modules():
            if isinstance(module, nn.Conv2d | nn.BatchNorm2d):
                module.reset_parameters()  # the library's start is meant to be loaded over
        self.out = nn.Linear(1280, width)

    def forward(self, frames: Tensor, condition: Tensor | None = None) -> Tensor:
        pixels = _scaled(frames, self.out.weight).permute(0, 3, 1, 2)
        return self.out(self.body(pixels).last_hidden_state.mean((2, 3)))


def _scaled(pixels: Tensor, like: Tensor) -> Tensor:
    """Centre uint8 pixels, straight in the type that the next layer computes in."""
    device = like.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else like.dtype
    return pixels.to(dtype).sub_(96).mul_(1 / 64)
