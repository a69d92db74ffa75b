"""The game's 64x64 picture, pixel for pixel, from cached tiles and one compiled pass of light."""

from typing import Any

import numba
import numpy as np
from crafter import engine

from omnijarvis.worlds.crafter.engine import Map

UNIT = 7  # pixels a tile
WIDTH, HEIGHT = 9 * UNIT, 7 * UNIT  # of the landscape, above the inventory
_SLOTS: dict[tuple[str, int], np.ndarray] = {}  # the picture of each item and amount


@numba.njit(cache=True)
def _grey(r: int, g: int, b: int) -> int:
    return (r * 19595 + g * 38470 + b * 7471 + 0x8000) >> 16  # as Pillow rounds it


@numba.njit(cache=True)
def _paint(
    frame: np.ndarray,
    sprites: np.ndarray,
    cells: np.ndarray,
    daylight: float,
    noise: np.ndarray,
    vignette: np.ndarray,
    asleep: bool,
) -> None:
    """Light (9, 7) cells of (N, 7, 7, 3) sprites into frame (64, 64, 3). Noise is (63, 49)."""
    dim, lit = np.empty(3, np.int64), np.empty(3, np.int64)
    night_tint, sleep_tint = (0.0, 8.0, 32.0), (0.0, 0.0, 8.0)
    for x in range(WIDTH):
        for y in range(HEIGHT):
            cell, u, v = cells[x // UNIT, y // UNIT], x % UNIT, y % UNIT
            mask = 2 * (0.5 - daylight) * vignette[x, y] if daylight < 0.5 else 0.0
            for c in range(3):
                dim[c] = int((1 - mask) * sprites[cell, u, v, c] + mask * noise[x, y])
            grey = _grey(dim[0], dim[1], dim[2])
            for c in range(3):
                faded = int(np.float32(grey) + np.float32(0.4) * np.float32(dim[c] - grey))
                night = 0.5 * faded + night_tint[c]
                lit[c] = int(daylight * sprites[cell, u, v, c] + (1 - daylight) * night)
            grey = _grey(lit[0], lit[1], lit[2])
            for c in range(3):
                frame[y, x, c] = int(0.5 * grey + sleep_tint[c]) if asleep else lit[c]


class Painter:
    def __init__(self, world: Map, textures: Any, landscape: Any, items: Any) -> None:
        self._world, self._textures, self._items = world, textures, items
        self._vignette = np.ascontiguousarray(landscape._vignette((WIDTH, HEIGHT, 3), 0.5))
        names = list(world._mat_names.values())
        self._sprites = np.full((len(names), UNIT, UNIT, 3), 127, np.uint8)
        for index, name in enumerate(names[1:], 1):
            self._sprites[index] = textures.get(name, (UNIT, UNIT))[..., :3]
        self._overlays: dict[tuple[int, str], int] = {}
        self._blank = np.zeros((64, 64, 3), np.uint8)  # a frame with only the inventory on it
        self._shown: dict[str, int] = {}

    def __call__(self, player: Any) -> np.ndarray:
        """The (64, 64, 3) frame. At night this draws from the world's random numbers."""
        world = self._world
        tiles, present = world.screen(player.pos)
        for x, y, obj in present:
            tiles[x, y] = self._overlay(tiles.item(x, y), obj.texture)
        if player.inventory != self._shown:
            self._show(player.inventory)
        noise = self._vignette  # by day its weight is nought
        if world.daylight < 0.5:
            noise = world.random.uniform(32, 127, (WIDTH, HEIGHT))
        frame = self._blank.copy()
        _paint(frame, self._sprites, tiles, world.daylight, noise, self._vignette, player.sleeping)
        return frame

    def _overlay(self, ground: int, texture: str) -> int:
        """The index of the sprite of an object on this ground."""
        if (ground, texture) not in self._overlays:
            sprite = self._sprites[ground].copy()
            engine._draw_alpha(sprite, (0, 0), self._textures.get(texture, (UNIT, UNIT)))
            self._overlays[ground, texture] = len(self._sprites)
            self._sprites = np.concatenate([self._sprites, sprite[None]])
        return self._overlays[ground, texture]

    def _show(self, inventory: dict[str, int]) -> None:
        for index, (item, amount) in enumerate(inventory.items()):
            if self._shown.get(item) == amount:
                continue
            x, y = index % 9 * UNIT, index // 9 * UNIT
            if (item, amount) not in _SLOTS:
                alone = self._items(dict.fromkeys(inventory, 0) | {item: amount}, (UNIT, UNIT))
                _SLOTS[item, amount] = alone[x : x + UNIT, y : y + UNIT].swapaxes(0, 1)
            self._blank[HEIGHT + y : HEIGHT + y + UNIT, x : x + UNIT] = _SLOTS[item, amount]
        self._shown = dict(inventory)
