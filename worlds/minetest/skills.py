"""The teacher's lower level: from a goal and the screen to keys and mouse."""

import math
from typing import Any

import numpy as np

from omnijarvis.worlds.keyboard_mouse import HOTBAR, KeyboardMouse, camera_bins, camera_degrees
from omnijarvis.worlds.minetest.blocks import AIR, MINED, PATTERNS, PICKAXES
from omnijarvis.worlds.minetest.env import PIXELS_A_DEGREE, MinetestEnv
from omnijarvis.worlds.minetest.sight import CROSSHAIR, OFF_CENTRE, Sight, look
from omnijarvis.worlds.minetest.window import CENTRES, OUTPUT, Slot

NEAR = 3.0  # nodes within which it starts to dig; the game allows 4, so a student may misjudge
REACH = 3.9  # within which it goes on, so that the block's outline alone says when to stop
CLOSE = 2.5  # it walks until it is this near
DEGREES_A_NODE = 14  # how much turning is worth to save one node of walking
PATCH = 12  # degrees
ON_SLOT = 3.5  # pixels from a slot's centre

Action = dict[str, Any]


def next_action(env: MinetestEnv, goal: str) -> Action:
    if env.window_open:
        return _arrange(env, PATTERNS.get(goal, {}))
    if goal in PATTERNS:
        return _tap(env, "inventory")
    if goal not in MINED:
        return _act()
    if goal == "mine_block:stone" and env.lists["main"][env.wielded][0] not in PICKAXES:
        for key, (item, _) in zip(HOTBAR[:8], env.lists["main"], strict=False):
            if item in PICKAXES:
                return _act(key)
    return _mine(env, MINED[goal])


def _act(*buttons: str, camera: Any = (0, 0)) -> Action:
    """The camera moves by what the action codec can say, so a student can do just the same."""
    turn = camera_degrees(camera_bins(np.array(camera))).astype(np.float32)
    return KeyboardMouse().noop() | dict.fromkeys(buttons, 1) | {"camera": turn}


def _tap(env: MinetestEnv, button: str) -> Action:
    return _act() if button in env.buttons else _act(button)


def _mine(env: MinetestEnv, kinds: tuple[int, ...]) -> Action:
    """It aims at patches of the screen, not at nodes, whose edges often cannot be seen."""
    sight = look(env)
    wanted, reach = np.isin(sight.kinds, kinds), REACH if "attack" in env.buttons else NEAR
    if wanted[CROSSHAIR] and sight.distances[CROSSHAIR] <= reach:
        return _act("attack")
    rays = np.flatnonzero(wanted)
    rays = rays[np.abs(sight.directions[rays, 1] * sight.distances[rays]) < CLOSE]
    if not len(rays):  # walk in a circle, looking back to the horizon
        return _act("forward", camera=(_eased(8 - env.pitch, 8), _eased(90, 0)))
    costs = OFF_CENTRE[rays] + DEGREES_A_NODE * sight.distances[rays].clip(CLOSE)
    best = rays[costs.argmin()]
    beside = sight.directions[rays] @ sight.directions[best] > math.cos(math.radians(PATCH))
    patch = rays[beside & (costs < costs.min() + PATCH)]
    x, y, z = sight.directions[patch].mean(0)
    right = (env.yaw - math.degrees(math.atan2(-x, z)) + 180) % 360 - 180
    down = math.degrees(math.atan2(-y, math.hypot(x, z))) - env.pitch
    far = sight.distances[best] > CLOSE
    slack = 2.5 if far else min(2.5, max(abs(down), abs(right)))
    keys = _walk(sight, sight.distances[best]) if far and abs(right) < 25 else ()
    return _act(*keys, camera=(_eased(down, slack), _eased(right, slack)))


def _eased(degrees: float, slack: float) -> float:
    """Fast, then slowly. Few speeds are easier to learn than many."""
    size = abs(degrees)
    return math.copysign(0 if size < slack else 1.6 if size < 8 else 5.8, degrees)


def _walk(sight: Sight, distance: float) -> tuple[str, ...]:
    """Forwards, and aside from what is about to be bumped into."""
    level = np.abs(sight.directions[:, 1]) < 0.3
    near = np.flatnonzero(level & (sight.kinds != AIR) & (sight.distances < min(0.9, distance)))
    if not len(near):
        return ("forward",)
    across = np.cross(sight.directions[CROSSHAIR], sight.directions[near].mean(0))[1]
    return "forward", "left" if across > 0 else "right"


def _arrange(env: MinetestEnv, pattern: dict[int, str]) -> Action:
    """Lay out the pattern and take what it makes. With none, put all away and close the window."""
    grid, main = env.lists["craft"], env.lists["main"]
    empty = [cell for cell in pattern if not grid[cell][1]]
    if env.held:
        if cells := [cell for cell in empty if pattern[cell] == env.held]:
            return _click(env, ("craft", cells[0]), "use")
        places = [i for i, (item, _) in enumerate(main) if item == env.held not in PICKAXES]
        places += [i for i, (item, _) in enumerate(main) if not item]
        return _click(env, ("main", next(iter(places), 0)), "attack")
    spare = [c for c, (item, n) in enumerate(grid) if n > 1 or item not in ("", pattern.get(c))]
    if spare:
        return _click(env, ("craft", spare[0]), "attack")
    if not pattern:
        return _tap(env, "inventory")
    if not empty:
        return _click(env, OUTPUT, "attack")
    places = [i for i, (item, _) in enumerate(main) if item == pattern[empty[0]]]
    return _click(env, ("main", places[0]), "attack") if places else _act()


def _click(env: MinetestEnv, slot: Slot, button: str) -> Action:
    gap = np.subtract(CENTRES[slot], env.pointer)[::-1]
    if np.abs(gap).max() <= ON_SLOT:
        # A step's rest after any click, in which the server tells what came of it.
        return _act() if env.buttons else _act(button)
    return _act(camera=0.75 * gap * (np.abs(gap) > ON_SLOT) / PIXELS_A_DEGREE[True])
