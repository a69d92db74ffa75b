"""Minetest Game's recipes, and what people call them. Unseen words are for evaluation."""

from collections import Counter

from omnijarvis.worlds.facts import Facts, Phrase, Recipe, crossed
from omnijarvis.worlds.minetest.blocks import PATTERNS, PICKAXES


def _crafted(item: str, amount: int) -> Recipe:
    event = f"craft_item:{item}"
    # Sticks first, as making them uses a plank.
    uses = Counter(reversed(PATTERNS[event].values()))
    return Recipe(event, "craft", item, amount, uses=dict(uses))


RECIPES = (
    Recipe("mine_block:oak_log", "chop", "oak_log"),
    Recipe("mine_block:dirt", "dig", "dirt"),
    Recipe("mine_block:sand", "dig", "sand"),
    Recipe("mine_block:stone", "mine", "cobblestone", source="stone", tools=PICKAXES[::-1]),
    *map(_crafted, ("oak_planks", "stick", "wooden_pickaxe", "stone_pickaxe"), (4, 4, 1, 1)),
)

_GET = "collect, get, gather, fetch, find, obtain, grab, bring me, stock up on, break"
_DIG = f"dig, {_GET}, mine, dig up, shovel, scoop up | excavate, acquire"
_MAKE = "craft, make, build, create, get, produce, make me, assemble | put together, fashion"


def _pickaxe(stuff: str, *others: str) -> Phrase:
    names = [f"a {s} {tool}" for s in (stuff, *others) for tool in ("pickaxe", "pick", "pick axe")]
    return crossed(_MAKE, f"{', '.join(names)}, a pickaxe made of {others[0]} | a {stuff} pickax")


PHRASES = {
    "mine_block:oak_log": crossed(
        f"chop, {_GET}, cut, harvest, mine | acquire, round up",
        "{n} log{s}, {n} wood, {n} timber, {n} oak log{s}, {n} trunk{s}, {n} firewood | {n} lumber",
        "chop {n} tree{s}, chop down {n} tree{s}, cut down {n} tree{s}, punch {n} tree{s} "
        "| fell {n} tree{s}",
    ),
    "mine_block:dirt": crossed(
        _DIG, "{n} dirt, {n} earth, {n} dirt block{s}, {n} mud, {n} turf, {n} ground | {n} soil"
    ),
    "mine_block:sand": crossed(
        _DIG, "{n} sand, {n} sand block{s}, {n} block{s} of sand | {n} beach sand"
    ),
    "mine_block:stone": crossed(
        f"mine, {_GET}, dig, dig out, quarry, extract | excavate, acquire",
        "{n} stone, {n} rock{s}, {n} cobblestone, {n} stone block{s}, {n} cobble | {n} boulder{s}",
    ),
    "craft_item:oak_planks": crossed(
        _MAKE, "planks, some planks, wooden planks, oak planks, boards | a few planks"
    ),
    "craft_item:stick": crossed(_MAKE, "sticks, some sticks, a stick, rods | a few sticks"),
    "craft_item:wooden_pickaxe": _pickaxe("wooden", "wood"),
    "craft_item:stone_pickaxe": _pickaxe("stone", "rock", "cobblestone"),
}

FACTS = Facts(RECIPES, PHRASES)
