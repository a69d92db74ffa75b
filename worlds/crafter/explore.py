"""Searching without a map: keep the heading, and turn where it is barred."""

from omnijarvis.worlds.crafter.routes import CENTRE, standing_ends
from omnijarvis.worlds.crafter.view import GROUND, ROCK, View

LEFT_OF, RIGHT_OF, BEHIND = (3, 2, 0, 1), (2, 3, 1, 0), (1, 0, 3, 2)
_BORDERS = ((slice(0, 2),), (slice(7, 9),), (slice(None), slice(0, 2)), (slice(None), slice(5, 7)))


def _run(view: View, way: int, through: tuple[str, ...]) -> int:
    """How many of the next three tiles can be crossed, stopping short of danger and the edge."""
    if view.at(way, 3) == "edge":
        return 0
    for distance in (1, 2, 3):
        if view.at(way, distance) not in through or view.toll[view.cell(way, distance)]:
            return distance - 1
    return 3


def _sides(view: View) -> tuple[int, int]:
    """Left and right, the favoured first. Energy ticks away, so no circuit lasts for long."""
    left, right = LEFT_OF[view.facing], RIGHT_OF[view.facing]
    return (left, right) if view.inventory["energy"] % 2 else (right, left)


def _onward(view: View) -> str:
    """Straight on, digging if need be; else to the clearer side; else back."""
    through = (*GROUND, *view.diggable)
    if _run(view, view.facing, through):
        return view.press(view.facing)
    side = max(_sides(view), key=lambda way: _run(view, way, through))
    ways = (side, BEHIND[view.facing])
    clear = [way for way in ways if _run(view, way, through)]
    possible = [way for way in (view.facing, *_sides(view), ways[1]) if view.at(way) in through]
    return view.press((clear + possible)[0]) if clear or possible else "noop"


def roam(view: View) -> str:
    """Search the open country, for trees, water, cows and the like."""
    ahead = view.facing
    if view.where("path")[CENTRE] and view.at(ahead) != "grass":
        grass = view.where("grass")
        if grass.sum() >= 6 and (action := view.go(standing_ends(grass), "noop")):
            return action
    elif view.at(ahead) in ROCK:
        favoured, other = _sides(view)
        if _run(view, favoured, GROUND) >= 2:
            return view.press(favoured)
        if _run(view, other, GROUND) >= 2 and view.at(ahead, 3) not in GROUND:
            return view.press(other)
    return _onward(view)


def prospect(view: View) -> str:
    """Search the mountains: tunnel straight on, and turn towards rock when there is none ahead."""
    rock = view.where(*ROCK)
    if rock[_BORDERS[view.facing]].sum() < 2:
        side = _sides(view)[0]
        if rock[_BORDERS[side]].sum() >= 7 and _run(view, side, (*GROUND, *view.diggable)) == 3:
            return view.press(side)
    return _onward(view)
