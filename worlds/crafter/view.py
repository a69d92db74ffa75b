"""All that the teacher's skills may know: what is on the screen at this moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from crafter import constants

from omnijarvis.worlds.crafter.routes import (
    CENTRE,
    HERE,
    NEVER,
    STEPS,
    beside,
    facing_ends,
    route,
    within,
)
from omnijarvis.worlds.crafter.rules import TOOL

CREATURES = ("cow", "zombie", "skeleton", "arrow", "plant", "plant-ripe")
THINGS = ("edge", *constants.materials, *CREATURES)
GROUND = ("grass", "path", "sand")
ROCK = ("stone", "coal", "iron", "diamond")
MOVES = ("move_left", "move_right", "move_up", "move_down")


@cache
def _table(names: tuple[str, ...]) -> np.ndarray:
    return np.array([thing in names for thing in THINGS])


@dataclass
class View:
    things: np.ndarray  # (9, 7) indices into THINGS; a creature hides its ground
    arrows: list[tuple[int, int, int, int]]  # x, y and the direction of flight
    facing: int  # an index into STEPS
    inventory: Mapping[str, int]
    daylight: float
    asleep: bool
    bounds: np.ndarray | None = None  # (9, 7): if given, routes keep to these tiles

    @classmethod
    def of(cls, game: Any) -> "View":
        player = game.player
        things, present = game.map.screen(player.pos)
        arrows = []
        for x, y, obj in present:
            if obj.texture.startswith("arrow"):
                things[x, y] = THINGS.index("arrow")
                arrows.append((x, y, *obj.facing))
            elif obj is not player:
                things[x, y] = THINGS.index(obj.texture)
        facing = STEPS.index(player.facing)
        return cls(things, arrows, facing, player.inventory, game.map.daylight, player.sleeping)

    def where(self, *names: str) -> np.ndarray:
        """The (9, 7) mask of these things."""
        return _table(names).take(self.things)

    def sees(self, name: str) -> bool:
        return name in self._present

    def at(self, way: int, distance: int = 1) -> str:
        return THINGS[self.things[self.cell(way, distance)]]

    @staticmethod
    def cell(way: int, distance: int = 1) -> tuple[int, int]:
        return CENTRE[0] + distance * STEPS[way][0], CENTRE[1] + distance * STEPS[way][1]

    @cached_property
    def _present(self) -> set[str]:
        return {THINGS[index] for index in set(self.things.tobytes())}

    @cached_property
    def diggable(self) -> tuple[str, ...]:
        return ("tree", *(name for name in ROCK if self.inventory[TOOL[f"collect_{name}"]]))

    @cached_property
    def passable(self) -> tuple[str, ...]:
        return (*GROUND, *self.diggable)

    @cached_property
    def zombies(self) -> list[list[int]]:
        return np.argwhere(self.where("zombie")).tolist() if self.sees("zombie") else []

    def threatened(self, cell: tuple[int, int], radius: int) -> bool:
        return any(abs(x - cell[0]) + abs(y - cell[1]) <= radius for x, y in self.zombies)

    @cached_property
    def toll(self) -> np.ndarray:
        """(9, 7): what entering a tile costs beyond its steps."""
        toll = np.where(self.where(*self.passable), 0, NEVER)
        if self.sees("lava"):  # a wide berth, so that one wrong key is not fatal
            toll += 4 * beside(self.where("lava"))
        for x, y, dx, dy in self.arrows:
            for ahead in (1, 2):
                if 0 <= x + ahead * dx < 9 and 0 <= y + ahead * dy < 7:
                    toll[x + ahead * dx, y + ahead * dy] += 4
        if self.bounds is not None:
            toll[~self.bounds] = NEVER
        return toll

    def press(self, way: int) -> str:
        """The action that makes headway in a direction."""
        return "do" if way == self.facing and self.at(way) in self.diggable else MOVES[way]

    def go(
        self, ends: np.ndarray, then: str, limit: int = NEVER - 1, over: np.ndarray | None = None
    ) -> str | None:
        """Head for the cheapest of the (9, 7, 4) ends and do `then` there, if within the limit.

        The route keeps to the (9, 7) tiles `over`, if they are given.
        """
        if ends.min() > limit:
            return None
        toll = self.toll if over is None else np.where(over, self.toll, NEVER)
        way, cost = route(ends, self.where(*GROUND, "lava"), toll, self.facing)
        if cost > limit:
            return None
        return then if way == HERE else self.press(way)

    def use(self, name: str, limit: int = NEVER - 1) -> str | None:
        """Go and hit, mine, drink or eat the nearest such thing."""
        if not self.sees(name):
            return None
        # A detour that lost sight of the target would be forgotten halfway, and begun again.
        targets = self.where(name)
        return self.go(facing_ends(targets), "do", limit, within(targets, 4, 3) > 0)
