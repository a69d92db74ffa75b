"""Seeded maps: rolling grassland with trees, sand and crags, inside a wall of obsidian.

They are made here and not by the game, which takes seconds to start a world of its own.
"""

from typing import Any

import cv2
import numpy as np

from omnijarvis.worlds.minetest.blocks import AIR, DIRT, GRASS, LEAVES, LOG, OBSIDIAN, SAND, STONE

SIDE, HEIGHT = 48, 16  # whole multiples of the game's 16-node blocks
TREES = 22


def make_map(rng: np.random.Generator) -> np.ndarray:
    """(SIDE, HEIGHT, SIDE) indices into NODES, by x, y (up) and z."""
    ground = np.rint(4.5 + 0.7 * _noise(rng, 4)).clip(3, 6).astype(int)
    crags = np.ceil(2.5 * (_noise(rng, 12) - 1.05)).clip(0, 3).astype(int)
    sandy = _noise(rng, 7) > 0.95
    y, top = np.arange(HEIGHT)[None, :, None], ground[:, None]
    layers = {
        STONE: (y <= top - 2) | ((y <= top + crags[:, None]) & (crags[:, None] > 0)),
        SAND: (y <= top) & sandy[:, None],
        DIRT: y < top,
        GRASS: y == top,
    }
    nodes = np.select(list(layers.values()), list(layers), AIR).astype(np.uint8)
    nodes[:, 0] = nodes[[0, -1], :9] = nodes[:, :9, [0, -1]] = OBSIDIAN
    trees: list[np.ndarray] = []
    for spot in rng.integers(3, SIDE - 3, (20 * TREES, 2)):
        x, z = spot
        apart = all(np.abs(spot - tree).max() > 4 for tree in trees)
        if len(trees) < TREES and apart and nodes[x, ground[x, z], z] == GRASS:
            trees.append(spot)
            crown = ground[x, z] + rng.integers(5, 7)
            for reach, rows in ((2, slice(crown - 1, crown + 1)), (1, slice(crown + 1, crown + 2))):
                nodes[x - reach : x + reach + 1, rows, z - reach : z + reach + 1] = LEAVES
            nodes[x, ground[x, z] + 1 : crown, z] = LOG
    return nodes


def standing_place(nodes: np.ndarray, rng: np.random.Generator) -> dict[str, Any]:
    """A random pose on open ground."""
    soil = np.isin(nodes[4:-4, :-3, 4:-4], (GRASS, SAND))
    clear = (nodes[4:-4, 1:-2, 4:-4] == AIR) & (nodes[4:-4, 2:-1, 4:-4] == AIR)
    x, y, z = rng.choice(np.argwhere(soil & clear)).tolist()
    return {"position": [x + 4, y + 0.5, z + 4], "yaw": float(rng.uniform(0, 360)), "pitch": 0.0}


def _noise(rng: np.random.Generator, bumps: int) -> np.ndarray:
    """(SIDE, SIDE) smooth values with mean 0 and deviation 1."""
    smooth = cv2.resize(
        rng.normal(size=(bumps, bumps)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
    )
    return (smooth - smooth.mean()) / smooth.std()
