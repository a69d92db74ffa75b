"""The teacher's lower level: from a goal and the screen to an action, with no memory."""

import numpy as np

from omnijarvis.worlds.crafter.camp import ROOM_STONES, drink, farm, rest, sapling, top_up
from omnijarvis.worlds.crafter.explore import evade, prospect, roam
from omnijarvis.worlds.crafter.routes import CENTRE, NEVER, facing_ends, standing_ends, within
from omnijarvis.worlds.crafter.rules import FULL, TOOL, USES
from omnijarvis.worlds.crafter.view import GROUND, MOVES, View

_TARGETS = {
    "collect_wood": "tree",
    "collect_drink": "water",
    "eat_cow": "cow",
    "defeat_zombie": "zombie",
    "defeat_skeleton": "skeleton",
    **{goal: goal.removeprefix("collect_") for goal in TOOL},
}
_UNDERGROUND = ("collect_coal", "collect_iron", "collect_diamond", "defeat_skeleton")

Wishes = tuple[tuple[str, str, int, int], ...]  # tile, item, how many suffice, steps it is worth
_ORES: Wishes = (("diamond", "diamond", FULL, 40), ("iron", "iron", 2, 20), ("coal", "coal", 2, 8))
_SUPPLIES: Wishes = (("tree", "wood", 5, 6), ("stone", "stone", ROOM_STONES, 6))


def next_action(view: View, goal: str) -> str:
    if view.asleep:
        return "sleep"
    if action := _defend(view) or _dodge(view):
        return action
    if goal == "wait" or not possible(view, goal):
        return "noop"
    if goal in ("shelter", "wake_up"):
        return rest(view)
    if goal == "eat_plant":
        return farm(view)
    if goal == "collect_sapling":
        return sapling(view)
    if goal.startswith("make_"):
        return _make(view, goal) or roam(view)
    if goal.startswith("place_"):
        return _place(view, goal) or roam(view)
    if action := view.use(_TARGETS[goal]):
        return action
    if goal != "defeat_zombie" and (action := evade(view)):
        return action
    if goal in _UNDERGROUND:
        return (
            _hunt_skeleton(view)
            or top_up(view)
            or _pick_up(view, _ORES + _SUPPLIES)
            or prospect(view)
        )
    if goal in ("collect_wood", "collect_stone"):
        return drink(view) or (roam if goal == "collect_wood" else prospect)(view)
    return top_up(view) or _pick_up(view, _ORES) or roam(view)


def possible(view: View, goal: str) -> bool:
    """Whether the tool and materials are held, those for stations not on the screen included."""
    have = view.inventory
    if goal in TOOL or goal == "eat_plant":
        return have[TOOL.get(goal, "wood_pickaxe")] > 0
    needed = dict(USES.get(goal, {}))
    for station in _stations(goal):
        if not view.sees(station):
            for item, amount in USES[f"place_{station}"].items():
                needed[item] = needed.get(item, 0) + amount
    return all(have[item] >= amount for item, amount in needed.items())


def _stations(goal: str) -> tuple[str, ...]:
    if not goal.startswith("make_"):
        return ()
    return ("table", "furnace") if "iron" in goal else ("table",)


def _defend(view: View) -> str | None:
    for way in (view.facing, 0, 1, 2, 3):
        if view.at(way) in ("zombie", "skeleton"):
            return "do" if way == view.facing else MOVES[way]
    return None


def _dodge(view: View) -> str | None:
    """Step out of the line of an arrow that is about to hit."""
    for x, y, dx, dy in view.arrows:
        if CENTRE in ((x + dx, y + dy), (x + 2 * dx, y + 2 * dy)):
            for way in sorted((2, 3) if dx else (0, 1), key=lambda way: way != view.facing):
                if view.at(way) in GROUND and view.at(way, 2) != "lava":
                    return MOVES[way]
    return None


def _hunt_skeleton(view: View) -> str | None:
    """Close in on a near skeleton, if one blow will kill it."""
    armed = view.inventory["stone_sword"] or view.inventory["iron_sword"]
    return view.use("skeleton", 3) if armed else None


def _pick_up(view: View, wishes: Wishes) -> str | None:
    """With no map there is no coming back, so take what will be wanted while it is in sight."""
    for thing, item, enough, limit in wishes:
        wanted = thing in view.diggable and view.inventory[item] < enough
        if wanted and (action := view.use(thing, limit)):
            return action
    return None


def _place(view: View, goal: str, stand: np.ndarray | None = None) -> str | None:
    """Face free ground, or dig some, from one of the (9, 7) tiles to `stand` on."""
    if goal == "place_plant":
        return view.go(facing_ends(view.where("grass")), goal)
    ends = np.minimum(facing_ends(view.where(*GROUND)), facing_ends(view.where(*view.diggable)) + 1)
    if stand is not None:
        ends[~stand] = NEVER
    return view.go(ends, goal if view.at(view.facing) in GROUND else "do")


def _make(view: View, goal: str) -> str | None:
    by_table = within(view.where("table"), 1, 1) > 0
    if "furnace" not in _stations(goal):
        return view.go(standing_ends(by_table), goal) or _build(view, "place_table")
    by_furnace = within(view.where("furnace"), 1, 1) > 0
    return (
        view.go(standing_ends(by_table & by_furnace), goal)
        or _build(view, "place_furnace", by_table)
        or _build(view, "place_table", by_furnace)
        or _build(view, "place_table")
    )


def _build(view: View, goal: str, stand: np.ndarray | None = None) -> str | None:
    return _place(view, goal, stand) if possible(view, goal) else None
