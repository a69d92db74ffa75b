"""Cheapest routes across the 9x7 screen, where turning and digging take steps too."""

import numba
import numpy as np

CENTRE = (4, 3)
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))  # in the order of the move actions
NEVER = 1000  # the cost of what cannot be done
HERE = -1


@numba.njit(cache=True)
def _via(
    values: np.ndarray, floor: np.ndarray, toll: np.ndarray, x: int, y: int, facing: int, way: int
) -> int:
    """The cost of the rest of the route if it starts by pressing towards `way`."""
    nx, ny = x + STEPS[way][0], y + STEPS[way][1]
    if not (0 <= nx < 9 and 0 <= ny < 7):
        return NEVER
    onward = 1 + toll[nx, ny] + values[nx, ny, way]
    if floor[nx, ny]:
        return onward
    return 1 + onward if way == facing else 1 + min(values[x, y, way], 1 + onward)


@numba.njit(cache=True)
def route(ends: np.ndarray, floor: np.ndarray, toll: np.ndarray, facing: int) -> tuple[int, int]:
    """The first direction (or HERE) and the cost of the cheapest route from the centre.

    `ends` (9, 7, 4) is the cost of stopping on a tile with a facing. Pressing towards a `floor`
    (9, 7) tile steps on to it; any other is faced, then dug. `toll` (9, 7) is the extra cost of
    entering a tile. Ties go to the present facing, then to the order of STEPS.
    """
    values = ends.copy()
    changed = True
    while changed:
        changed = False
        for x in range(9):
            for y in range(7):
                if toll[x, y] >= NEVER and (x, y) != CENTRE:
                    continue
                for held in range(4):
                    for way in range(4):
                        cost = _via(values, floor, toll, x, y, held, way)
                        if cost < values[x, y, held]:
                            values[x, y, held], changed = cost, True
    x, y = CENTRE
    best, least = HERE, ends[x, y, facing]
    for way in (facing, 0, 1, 2, 3):
        cost = _via(values, floor, toll, x, y, facing, way)
        if cost < least:
            best, least = way, cost
    return best, least


@numba.njit(cache=True)
def facing_ends(targets: np.ndarray) -> np.ndarray:
    """Map a (9, 7) mask to (9, 7, 4) route ends: wherever one of its tiles is faced."""
    ends = np.full((9, 7, 4), NEVER)
    for x in range(9):
        for y in range(7):
            for way, (dx, dy) in enumerate(STEPS):
                if 0 <= x + dx < 9 and 0 <= y + dy < 7 and targets[x + dx, y + dy]:
                    ends[x, y, way] = 0
    return ends


def standing_ends(places: np.ndarray) -> np.ndarray:
    """Map a (9, 7) mask to (9, 7, 4) route ends: on one of its tiles, facing any way."""
    return np.where(places, 0, NEVER)[..., None].repeat(4, axis=2)


@numba.njit(cache=True)
def beside(mask: np.ndarray) -> np.ndarray:
    """For each tile (9, 7), how many of its four neighbours are in the mask."""
    return (facing_ends(mask) == 0).sum(axis=2)


@numba.njit(cache=True)
def within(mask: np.ndarray, wide: int, high: int) -> np.ndarray:
    """For each tile (9, 7), how many of the mask's are at most `wide` across and `high` up."""
    counts = np.zeros((9, 7), np.int64)
    for x in range(9):
        for y in range(7):
            if mask[x, y]:
                counts[max(x - wide, 0) : x + wide + 1, max(y - high, 0) : y + high + 1] += 1
    return counts
