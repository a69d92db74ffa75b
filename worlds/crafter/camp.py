"""Skills for staying put: walling a room, sleeping, and growing a plant."""

from dataclasses import replace

import numpy as np

from omnijarvis.worlds.crafter.explore import evade, prospect, roam
from omnijarvis.worlds.crafter.routes import CENTRE, NEVER, STEPS, beside, facing_ends, within
from omnijarvis.worlds.crafter.rules import FULL
from omnijarvis.worlds.crafter.view import GROUND, ROCK, View

WALLS = (*ROCK, "tree", "water", "table", "furnace", "edge")
REACH = 14  # steps that a drink or a meal on the way is worth
ROOM_STONES = 8  # enough for a room in an open field


def _room(left: int, top: int) -> tuple[np.ndarray, np.ndarray]:
    """(9, 7) masks of a 2x2 room and of its eight walls."""
    inside = np.zeros((9, 7), bool)
    inside[left : left + 2, top : top + 2] = True
    return inside, (beside(inside) > 0) & ~inside


# In a 2x2 room every step ends facing a wall, so it can be built from within, anywhere.
_ROOMS = [_room(left, top) for left in (3, 4) for top in (2, 3)]


def sealed(view: View) -> bool:
    """Whether the player is alone in a closed space of at most four tiles."""
    wall, ground = view.where(*WALLS), view.where(*GROUND)
    room = [CENTRE]
    for x, y in room:
        if len(room) > 4 or not (ground[x, y] and 0 < x < 8 and 0 < y < 6):
            return False
        around = [(x + dx, y + dy) for dx, dy in STEPS]
        room += [cell for cell in around if not wall[cell] and cell not in room]
    return True


def wall_in(view: View) -> str | None:
    """Work on the cheapest room around the player that there are stones for."""
    wall, stone, faced = view.where(*WALLS), view.where("stone"), view.cell(view.facing)
    barred = (view.toll >= NEVER) & ~view.where("cow", "zombie", "arrow")
    unfit = view.where("lava", "plant", "plant-ripe")
    options = []
    for index, (inside, ring) in enumerate(_ROOMS):
        gaps = ring & ~wall
        stones = view.inventory["stone"] + (inside & stone).sum()
        if gaps.sum() <= stones and not (inside & barred).any() and not (ring & unfit).any():
            options.append((gaps.sum() + (inside & wall).sum(), not gaps[faced], index))
    if not options:
        return None
    inside, ring = _ROOMS[min(options)[2]]
    indoors = replace(view, bounds=inside)
    if not view.inventory["stone"]:
        return indoors.go(facing_ends(inside & stone), "do")
    return (
        indoors.go(facing_ends(ring & view.where(*GROUND)), "place_stone")
        or view.use("cow", 2)
        or "noop"
    )


def drink(view: View, reach: int = REACH) -> str | None:
    """Go for water if it is wanted and at most `reach` steps away, and once there drink up."""
    level = view.inventory["drink"]
    if level < FULL and view.at(view.facing) == "water":
        return "do"
    return view.use("water", reach) if level <= 7 else None


def top_up(view: View, reach: int = REACH) -> str | None:
    """Drink or eat, likewise."""
    return (
        drink(view, reach)
        or (view.use("cow", reach) if view.inventory["food"] <= 7 else None)
        or view.use("plant-ripe", reach)
    )


def rest(view: View) -> str:
    """Get safe and sleep. With energy full, sleeping does nothing, so it also serves to wait."""
    have = view.inventory
    if sealed(view):
        return drink(view, 2) or "sleep"
    if not have["wood_pickaxe"]:
        return view.use("zombie") or (roam(view) if view.sees("skeleton") else "sleep")
    return (
        (top_up(view, 6) if view.daylight > 0.45 and have["stone"] >= ROOM_STONES else None)
        or wall_in(view)
        or (view.use("stone") if have["stone"] < ROOM_STONES else None)
        or prospect(view)
    )


def sapling(view: View) -> str:
    return view.go(facing_ends(view.where("grass")), "do") or roam(view)


def farm(view: View) -> str:
    """Plant by some rock, wall the plant in, and wait in a room in sight of it."""
    if action := view.use("plant-ripe"):
        return action
    if view.sees("plant"):
        return _tend(view)
    have = view.inventory
    healing = have["health"] <= 6 and min(have["drink"], have["food"]) > 2
    if view.daylight < 0.5 or have["energy"] <= 1 or healing:
        return rest(view)
    # The wait is longer than a full stomach lasts, so it has to start with one.
    if action := top_up(view):
        return action
    if have["drink"] <= 6 or have["food"] <= 5:
        return evade(view) or roam(view)
    if not have["sapling"]:
        return sapling(view)
    if have["stone"] < 4:
        return view.use("stone") or prospect(view)
    spots = view.where("grass") & (within(view.where("stone"), 2, 2) >= 11 - have["stone"])
    return view.go(facing_ends(spots), "place_plant") or prospect(view)


def _tend(view: View) -> str:
    have, plant = view.inventory, view.where("plant")
    fence = beside(plant) > 0
    gaps = fence & view.where(*GROUND)
    near = replace(view, bounds=(within(plant, 4, 3) > 0) & (gaps | ~fence))
    if gaps.any() and have["stone"] and (action := near.go(facing_ends(gaps), "place_stone")):
        return action
    needy = min(have["drink"], have["food"]) <= 2 and view.daylight > 0.5 and not view.zombies
    if needy and (action := top_up(near)):
        return action
    if sealed(view):
        return rest(near)
    return (
        (None if gaps.any() else wall_in(near))
        or near.go(facing_ends(view.where("stone") & ~fence), "do")
        or (rest(view) if view.daylight < 0.5 else "noop")
    )
