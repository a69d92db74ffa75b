"""The game's world generation on whole arrays, drawing the same random numbers in order."""

from typing import Any

import numba
import numpy as np
from crafter import constants, objects
from opensimplex import OpenSimplex
from opensimplex.internals import _noise3

from omnijarvis.worlds.crafter.engine import Map


@numba.njit(cache=True)
def _field(
    xs: np.ndarray, ys: np.ndarray, z: float, order: np.ndarray, gradients: np.ndarray
) -> np.ndarray:
    """Noise (X, Y). The library's own array function starts threads, which forking breaks."""
    values = np.empty((len(xs), len(ys)))
    for i, x in enumerate(xs):
        for j, y in enumerate(ys):
            values[i, j] = _noise3(x, y, z, order, gradients)
    return values


def generate(world: Map, player: Any) -> None:
    simplex = OpenSimplex(seed=world.random.randint(0, 2**31 - 1))
    draw = world.random.random_sample
    xs, ys = (np.arange(size, dtype=float) for size in world.area)

    def noise(z: float, size: int, x: np.ndarray = xs, y: np.ndarray = ys) -> np.ndarray:
        return _field(x / size, y / size, float(z), simplex._perm, simplex._perm_grad_index3)

    distance = np.sqrt((xs[:, None] - player.pos[0]) ** 2 + (ys - player.pos[1]) ** 2)
    start = 1 / (1 + np.exp(-(4 - distance + 2 * noise(8, 3))))
    water = noise(3, 15) + 0.15 * noise(3, 5) + 0.1 - 2 * start
    height = (noise(0, 15) + 0.3 * noise(0, 5)) / 1.3 - (4 * start + 0.3 * water)

    mountain = (start <= 0.5) & (height > 0.15)
    lowland = (start <= 0.5) & ~mountain
    cave = mountain & (noise(6, 7) > 0.15) & (height > 0.3)
    bored = (noise(7, 3, 2 * xs, ys / 5) > 0.4) | (noise(7, 3, xs / 5, 2 * ys) > 0.4)
    tunnel = mountain & ~cave & bored
    rock = mountain & ~cave & ~tunnel
    sand = lowland & (water > 0.25) & (water <= 0.35) & (noise(4, 9) > -0.2)
    lake = lowland & ~sand & (water > 0.3)
    forest = lowland & ~sand & ~lake & (noise(5, 7) > 0)
    lava = rock & (height > 0.3) & (noise(6, 5) > 0.35)

    ids, tiles = world._mat_ids, world._mat_map
    tiles[:] = ids["grass"]
    layers = {"path": cave | tunnel, "stone": rock, "lava": lava, "sand": sand, "water": lake}
    for name, where in layers.items():
        tiles[where] = ids[name]

    def scatter(*chances: tuple[Any, np.ndarray, float]) -> list[tuple[tuple[int, int], Any]]:
        """Tile by tile, the first (thing, where it may be, draw to beat) that comes up."""
        found: list[tuple[tuple[int, int], Any]] = []
        allowed = np.stack([where for _, where, _ in chances], axis=-1)
        for x, y, index in np.argwhere(allowed).tolist():
            thing, _, bar = chances[index]
            if not (found and found[-1][0] == (x, y)) and draw() > bar:
                found.append(((x, y), thing))
        return found

    for position, name in scatter(
        ("coal", rock & (noise(1, 8) > 0), 0.85),
        ("iron", rock & (noise(2, 6) > 0.4), 0.75),
        ("diamond", rock & (height > 0.18), 0.994),
        ("tree", forest, 0.8),
    ):
        tiles[position] = ids[name]

    walkable = np.isin(tiles, [ids[name] for name in constants.walkable])
    for position, kind in scatter(
        (objects.Cow, (tiles == ids["grass"]) & (distance > 3), 0.985),
        (objects.Zombie, walkable & (distance > 10), 0.993),
        (objects.Skeleton, tunnel, 0.95),
    ):
        world.add(kind(world, position) if kind is objects.Cow else kind(world, position, player))
