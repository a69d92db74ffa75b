"""What is on the screen, found by casting rays into the map. The teacher knows of nothing else."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from omnijarvis.worlds.minetest.blocks import AIR
from omnijarvis.worlds.minetest.env import FOV, MinetestEnv

EYE = 1.625  # nodes above the feet
FARTHEST = 18.0  # beyond it, fog hides what a node is
_RAYS = 33  # across the screen; odd, so that one goes through the crosshair
_ROWS = 29  # the rest are behind the hotbar
CROSSHAIR = _RAYS // 2 * (_RAYS + 1)
_EDGE = math.tan(math.radians(FOV / 2))
_DOWN, _RIGHT = np.mgrid[-_EDGE : _EDGE : _RAYS * 1j, -_EDGE : _EDGE : _RAYS * 1j][:, :_ROWS]
_SCREEN = np.stack([_RIGHT, _DOWN, np.ones_like(_DOWN)], -1).reshape(-1, 3)
_SCREEN /= np.linalg.norm(_SCREEN, axis=1, keepdims=True)
OFF_CENTRE = np.degrees(np.arccos(_SCREEN[:, 2]))


@dataclass(frozen=True)
class Sight:
    """For each ray."""

    directions: np.ndarray  # (N, 3), in the map's axes
    kinds: np.ndarray  # of the node that it meets, or AIR
    cells: np.ndarray  # a number that tells that node from others
    distances: np.ndarray


def look(env: MinetestEnv) -> Sight:
    yaw, pitch = math.radians(env.yaw), math.radians(env.pitch)
    level, up = np.array([-math.sin(yaw), 0, math.cos(yaw)]), np.array([0, 1.0, 0])
    ahead = level * math.cos(pitch) - up * math.sin(pitch)
    down = -level * math.sin(pitch) - up * math.cos(pitch)
    directions = _SCREEN @ np.stack([np.cross(up, level), down, ahead])
    # Nodes are centred on whole numbers.
    return Sight(directions, *_cast(env.nodes, np.add(env.position, 0.5) + EYE * up, directions))


@numba.njit(cache=True)
def _cast(
    nodes: np.ndarray, eye: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(directions)
    kinds, cells, distances = np.full(count, AIR), np.zeros(count, np.int64), np.full(count, np.inf)
    cell, border = np.zeros(3, np.int64), np.zeros(3)
    for ray in range(count):
        way = directions[ray]
        for axis in range(3):
            cell[axis] = math.floor(eye[axis])
            gap = cell[axis] + (way[axis] > 0) - eye[axis]
            border[axis] = gap / way[axis] if way[axis] else np.inf
        while True:
            axis = int(border.argmin())
            distance = border[axis]
            cell[axis] += 1 if way[axis] > 0 else -1
            border[axis] += 1 / abs(way[axis])
            x, y, z = cell[0], cell[1], cell[2]
            inside = 0 <= x < nodes.shape[0] and 0 <= y < nodes.shape[1] and 0 <= z < nodes.shape[2]
            if distance > FARTHEST or not inside:
                break
            if nodes[x, y, z] != AIR:
                kinds[ray], distances[ray] = nodes[x, y, z], distance
                cells[ray] = (x * nodes.shape[1] + y) * nodes.shape[2] + z
                break
    return kinds, cells, distances
