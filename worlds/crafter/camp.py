"""Skills for staying put: sealing a burrow, sleeping, and growing a plant."""

from dataclasses import replace

import numpy as np

from omnijarvis.worlds.crafter.explore import BEHIND, prospect, roam
from omnijarvis.worlds.crafter.routes import (
    CENTRE,
    NEVER,
    STEPS,
    beside,
    burrows,
    facing_ends,
    within,
)
from omnijarvis.worlds.crafter.view import GROUND, MOVES, ROCK, View

WALLS = (*ROCK, "tree", "water", "table", "furnace", "edge")
LARGEST_ROOM = 4


def sealed(view: View, door: tuple[int, int] | None = None) -> bool:
    """Whether the player is alone in a small closed room, or would be with a stone at `door`."""
    wall, ground = view.where(*WALLS), view.where(*GROUND)
    room = [CENTRE]
    for x, y in room:
        if len(room) > LARGEST_ROOM or not (ground[x, y] and 0 < x < 8 and 0 < y < 6):
            return False
        around = [(x + dx, y + dy) for dx, dy in STEPS]
        room += [cell for cell in around if not wall[cell] and cell != door and cell not in room]
    return True


def dig_in(view: View) -> str | None:
    """Dig two tiles deep, step back towards the door, which faces it, and put a stone there."""
    if not view.inventory["stone"]:
        return view.use("stone")
    if view.at(view.facing) in GROUND and sealed(view, door=view.cell(view.facing)):
        return "place_stone"
    doors = burrows(view.where(*WALLS), view.toll == 0)
    for way in (view.facing, 0, 1, 2, 3):
        back = BEHIND[way]
        if doors[(*view.cell(back, 2), way)] and view.at(back) in GROUND:
            return MOVES[back]
    for way in (view.facing, 0, 1, 2, 3):
        if doors[(*view.cell(BEHIND[way]), way)] and view.at(BEHIND[way]) in GROUND:
            return view.press(way)
    # A route ends just inside a door, facing inwards, so it can only have come through it.
    ends = np.full(doors.shape, NEVER)
    ground = view.where(*GROUND)
    for x, y, way in np.argwhere(doors).tolist():
        if ground[x, y]:
            ends[x + STEPS[way][0], y + STEPS[way][1], way] = 0
    return view.go(ends, view.press(view.facing))


def top_up(view: View) -> str | None:
    """Drink or eat, if it is wanted and close at hand."""
    have = view.inventory
    if have["drink"] < 9 and view.at(view.facing) == "water":
        return "do"
    return (
        (view.use("water", 8) if have["drink"] <= 6 else None)
        or (view.use("cow", 6) if have["food"] <= 6 else None)
        or view.use("plant-ripe")
    )


def rest(view: View) -> str:
    """Get safe and sleep. With energy full, sleeping does nothing, so it also serves to wait."""
    if sealed(view):
        thirsty = view.inventory["drink"] <= 6
        return (view.use("water", 1) if thirsty else None) or "sleep"
    if not view.inventory["wood_pickaxe"]:
        return view.use("zombie") or (roam(view) if view.sees("skeleton") else "sleep")
    return (top_up(view) if view.daylight > 0.3 else None) or dig_in(view) or prospect(view)


def sapling(view: View) -> str:
    if view.at(view.facing) == "grass":
        return "do"
    return view.go(facing_ends(view.where("grass")), "do") or roam(view)


def farm(view: View) -> str:
    """Plant in a nook of a mountain, wall the plant in, and wait in a burrow in sight of it."""
    if action := view.use("plant-ripe"):
        return action
    if view.sees("plant"):
        return _tend(view)
    have = view.inventory
    if not have["sapling"]:
        return sapling(view)
    # The wait is longer than a full stomach lasts, so it has to start with one.
    if action := top_up(view):
        return action
    if have["drink"] <= 5 or have["food"] <= 4:
        return view.use("water" if have["drink"] <= 5 else "cow") or roam(view)
    if have["stone"] < 3:
        return view.use("stone") or prospect(view)
    rock = view.where(*ROCK)
    nooks = view.where("grass") & (beside(rock) >= 2) & (within(rock, 2, 2) >= 10)
    return view.go(facing_ends(nooks), "place_plant") or prospect(view)


def _tend(view: View) -> str:
    if sealed(view):
        return rest(view)
    plant = view.where("plant")
    fence = beside(plant) > 0
    gaps = fence & view.where(*GROUND)
    near = replace(view, bounds=(within(plant, 4, 3) > 0) & (gaps | ~fence))
    if gaps.any() and view.inventory["stone"]:
        action = near.go(facing_ends(gaps), "place_stone")
    elif view.inventory["stone"]:
        action = dig_in(near)
    else:
        action = near.go(facing_ends(view.where("stone") & ~fence), "do")
    return action or "noop"
