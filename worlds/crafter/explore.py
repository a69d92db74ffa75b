"""Searching without a map: keep the heading, and turn where it is barred."""

from omnijarvis.worlds.crafter.routes import CENTRE
from omnijarvis.worlds.crafter.view import ROCK, View

BEHIND = (1, 0, 3, 2)
_BORDERS = ((slice(0, 2),), (slice(7, 9),), (slice(None), slice(0, 2)), (slice(None), slice(5, 7)))
NEAR = 3  # tiles
CLEAR = 3  # tiles; as far as can be seen in every direction


def roam(view: View) -> str:
    """Search the open country, for trees, water, cows and the like."""
    favoured, _ = _sides(view)
    open_country = ("grass", "sand", "tree")
    if view.at(view.facing) in (*ROCK, "path") and _run(view, favoured, open_country) == CLEAR:
        return view.press(favoured)
    return _onward(view)


def evade(view: View) -> str | None:
    """Every zombie that is met lands a blow, so turn from one ahead, and do not stop for one."""
    if not view.threatened(CENTRE, NEAR) and not view.threatened(view.cell(view.facing, 2), 2):
        return None
    for way in (view.facing, *_sides(view), BEHIND[view.facing]):
        if _run(view, way) >= 2 and not view.threatened(view.cell(way, 2), 2):
            return view.press(way)
    return None


def prospect(view: View) -> str:
    """Search the mountains: tunnel straight on, and turn towards rock when there is none ahead."""
    rock = view.where(*ROCK, "path")
    if rock[_BORDERS[view.facing]].sum() < 2:
        side, _ = _sides(view)
        if rock[_BORDERS[side]].sum() >= 5 and _run(view, side) == CLEAR:
            return view.press(side)
    return _onward(view)


def _onward(view: View) -> str:
    """Straight on, digging if need be; else to the clearer side; else back."""
    ahead, sides = view.facing, _sides(view)
    run = _run(view, ahead)
    # Whoever cannot dig would pace a blind passage for ever, past its side openings.
    if run < CLEAR and "stone" not in view.diggable and _run(view, sides[0]) == CLEAR:
        return view.press(sides[0])
    if run:
        return view.press(ahead)
    side = max(sides, key=lambda way: _run(view, way))
    ways = [way for way in (side, BEHIND[ahead]) if _run(view, way)]
    ways += [way for way in (ahead, *sides, BEHIND[ahead]) if view.at(way) in view.passable]
    return view.press(ways[0]) if ways else "noop"


def _run(view: View, way: int, through: tuple[str, ...] = ()) -> int:
    """How many of the next tiles can be crossed, stopping short of lava and the edge."""
    if view.at(way, CLEAR) == "edge":
        return 0
    for distance in range(1, CLEAR + 1):
        thing = view.at(way, distance)
        if thing == "lava":
            return max(distance - 2, 0)
        if thing not in (through or view.passable):
            return distance - 1
    return CLEAR


def _sides(view: View) -> tuple[int, int]:
    """Both ways to turn, the favoured first: up or left while energy is odd, else down or right.

    Compass points follow a shore where left and right would double back, and since energy ticks
    away, no circuit lasts for long.
    """
    first, second = (2, 3) if view.facing < 2 else (0, 1)
    return (first, second) if view.inventory["energy"] % 2 else (second, first)
