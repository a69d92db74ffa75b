"""Minecraft 1.16.5's rules as recipes: minecraft-data, with our own tables for what it lacks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import minecraft_data
import yaml

from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.planner import by_product

GAME_VERSION = "1.16.5"
DATA = minecraft_data(GAME_VERSION)
TABLES = yaml.safe_load(Path(__file__).with_name("knowledge.yaml").read_bytes())
ITEMS = tuple(item["name"] for item in DATA.items_list if item["name"] != "air")
TREES = ("oak", "spruce", "birch", "jungle", "acacia", "dark_oak")
WOODS = (*TREES, "crimson", "warped")
TIERS = ("wooden", "golden", "stone", "iron", "diamond", "netherite")  # by what they can mine
_TRUNKS = ("_log", "_wood", "_stem", "_hyphae")


def _families() -> dict[str, tuple[str, ...]]:
    families = {kind: [i for i in ITEMS if i.endswith(f"_{kind}")] for kind in TABLES["kinds"]}
    families["log"] = [i for i in ITEMS if i.endswith(_TRUNKS) and i != "mushroom_stem"]
    for kind, members in list(families.items()):
        if f"oak_{kind}" in members and kind not in ("log", "planks"):
            families[f"wooden_{kind}"] = [m for wood in WOODS if (m := f"{wood}_{kind}") in members]
    plainest = ("oak_", "white_", "wooden_", "iron_", "wheat_")
    return {
        kind: tuple(sorted(members, key=lambda m: [not m.startswith(p) for p in plainest]))
        for kind, members in families.items()
    }


FAMILIES = _families()  # "planks" -> every kind of planks, the plainest first
INTERCHANGEABLE = ("planks", "log", "wool", "wooden_slab")  # a recipe may take any, even mixed
_FAMILY_OF = {member: family for family in INTERCHANGEABLE for member in FAMILIES[family]}
# The data takes most of these for stone.
_WOODWORK = (*FAMILIES["wooden_slab"], *FAMILIES["wooden_pressure_plate"])

SMELTING: dict[str, str] = {
    **TABLES["smelting"],
    **{log: "charcoal" for log in FAMILIES["log"] if log.endswith(("_log", "_wood"))},
    **{glazed.replace("glazed_", ""): glazed for glazed in FAMILIES["glazed_terracotta"]},
}
_GEAR = [i for kind in TABLES["kinds"][:9] for i in FAMILIES[kind]]
# Kept apart from the recipes, so that no plan melts down a tool.
SALVAGE = {
    item: "gold_nugget" if item.startswith("golden") else "iron_nugget"
    for item in [*_GEAR, "iron_horse_armor", "golden_horse_armor"]
    if item.startswith(("golden", "iron", "chainmail"))
}
# Cake is eaten by the slice, as a block, so no one number is its value.
FOOD = {name: food["foodPoints"] for name, food in DATA.foods_name.items() if name != "cake"}
MOB_DROPS = {
    mob: tuple(
        item
        for item in [*(entry["item"] for entry in loot), *TABLES["more_loot"].get(mob, [])]
        if item not in TABLES["false_loot"].get(mob, [])
    )
    for mob, loot in DATA.entityLoot.items()
    if mob not in ("player", "armor_stand", "giant")
}


def members(name: str) -> tuple[str, ...]:
    """The items that a name may stand for, the plainest first."""
    return FAMILIES.get(name, (name,))


def harvest_tools(block: str) -> tuple[str, ...]:
    """The tools that earn the block's drop, cheapest first; none if bare hands do."""
    ids = {} if block in _WOODWORK else DATA.blocks_name[block].get("harvestTools", {})
    tools = [DATA.items[int(i)]["name"] for i in ids]
    return tuple(sorted(tools, key=lambda tool: tool.startswith(("golden", "netherite"))))


def best_tool(block: str) -> str | None:
    """The kind of tool that breaks the block fastest, where the data can be trusted."""
    record = DATA.blocks_name.get(block, {})
    if not record.get("diggable") or not record.get("hardness") or block.startswith("infested"):
        return None
    if tools := harvest_tools(block):
        return tools[0].rpartition("_")[2]
    if block in _WOODWORK:
        return "axe"
    if "blackstone" in block:  # the data calls its slabs and stairs wood
        return None
    return {"wood": "axe", "dirt": "shovel"}.get(record.get("material", ""))


def block_drops(block: str) -> tuple[str, ...]:
    """What a block may drop without Silk Touch or shears."""
    items = [e["item"] for e in DATA.blockLoot.get(block, []) if not e.get("silkTouch")]
    sheared = block.endswith(("leaves", "grass", "fern", "cobweb", "dead_bush", "snow"))
    if sheared:  # the data does not mark these entries
        items = [i for i in items if not i.endswith((block, "grass", "fern", "snow_block"))]
    return tuple(dict.fromkeys(items))


@cache
def recipes() -> tuple[Recipe, ...]:
    """Every way to get something, under the game's ids. A product's usual way comes first."""
    return (*_gathering(), *_smelting(), *_crafting(), *_working(), *_rarer_gathering())


@cache
def general_recipes() -> Mapping[str, list[Recipe]]:
    """By product, with the variants for each wood or colour folded into one that takes any."""
    general = {}
    for product, variants in by_product(recipes()).items():
        used = {item for recipe in variants for item in recipe.uses}
        whole = {family for family in INTERCHANGEABLE if used.issuperset(FAMILIES[family])}
        folded: dict[Any, Recipe] = {}
        for recipe in variants:
            uses = {
                _FAMILY_OF[item] if _FAMILY_OF.get(item) in whole else item: count
                for item, count in recipe.uses.items()
            }
            key = (recipe.event, recipe.amount, *sorted(uses.items()))
            folded.setdefault(key, replace(recipe, uses=uses))
        general[product] = list(folded.values())
    return general


@cache
def products_of(item: str) -> tuple[str, ...]:
    """What the item goes into, in the order of the game's own list."""
    made = {recipe.product for recipe in recipes() if item in recipe.uses}
    return tuple(name for name in ITEMS if name in made)


def _mine(item: str, block: str, amount: int = 1) -> Recipe:
    verb = "chop" if block in FAMILIES["log"] else "mine"
    return Recipe(f"mine_block:{block}", verb, item, amount, block, tools=harvest_tools(block))


def _kill(item: str, mob: str) -> Recipe:
    return Recipe(f"kill_entity:{mob}", "kill", item, source=mob)


def _gathering() -> Iterator[Recipe]:
    trunks = [*(f"{tree}_log" for tree in TREES), "crimson_stem", "warped_stem"]
    yield from (_mine(block, block) for block in [*trunks, *TABLES["natural"]])
    yield from (_mine(item, *source) for item, source in TABLES["mined"].items())
    yield from (_mine(f"{tree}_sapling", f"{tree}_leaves") for tree in TREES[1:])
    yield from (_kill(item, mob) for item, mob in TABLES["hunted"].items())
    for item, way in TABLES["collected"].items():
        fields = {"event": f"pickup:{item}", "verb": "collect", **way}
        yield Recipe(**{**fields, "product": item, "tools": tuple(way.get("tools", ()))})


def _rarer_gathering() -> Iterator[Recipe]:
    yield from (_mine(*row) for row in TABLES["also_mined"])
    for mob, drops in MOB_DROPS.items():
        for entry in DATA.entityLoot[mob]:
            item = entry["item"]
            if item in drops and entry["dropChance"] >= 0.5 and TABLES["hunted"].get(item) != mob:
                yield _kill(item, mob)


def _smelting() -> Iterator[Recipe]:
    for item, output in SMELTING.items():
        yield Recipe(f"craft_item:{output}", "smelt", output, uses={item: 1}, stations=("furnace",))


def _crafting() -> list[Recipe]:
    found = []
    for variant in (variant for variants in DATA.recipes.values() for variant in variants):
        shape = variant.get("inShape", [])
        cells = variant.get("ingredients") or [i for row in shape for i in row if i is not None]
        large = max(len(shape), *map(len, shape)) > 2 if shape else len(cells) > 4
        product = DATA.items[variant["result"]["id"]]["name"]
        recipe = Recipe(
            f"craft_item:{product}",
            "craft",
            product,
            variant["result"]["count"],
            uses=dict(Counter(DATA.items[i]["name"] for i in cells)),
            stations=("crafting_table",) if large else (),
        )
        found.append(recipe)

    def oddness(recipe: Recipe) -> tuple[bool, int]:
        usual = TABLES["usual_ingredient"].get(recipe.product) in recipe.uses
        other_woods = [i for i in recipe.uses if i.endswith((*_TRUNKS, "_planks", "_slab"))]
        plain = ("oak_log", "oak_planks", "oak_slab")
        mixed = any(i not in plain for i in other_woods) and len(recipe.uses) > 1
        return not usual, mixed

    return sorted(found, key=oddness)


def _working() -> Iterator[Recipe]:
    """Smithing, stripping and setting concrete, for which the data has no recipes."""
    for item in ITEMS:
        if item.startswith("netherite_") and item in _GEAR:
            uses = {item.replace("netherite", "diamond"): 1, "netherite_ingot": 1}
            yield Recipe(
                f"craft_item:{item}", "smith", item, uses=uses, stations=("smithing_table",)
            )
        elif item.startswith("stripped_") and item.endswith(("_log", "_stem")):
            uses = {item.removeprefix("stripped_"): 1}
            yield Recipe(f"pickup:{item}", "strip", item, uses=uses, tools=FAMILIES["axe"])
        elif item in FAMILIES["concrete"]:
            uses = {f"{item}_powder": 1}
            yield Recipe(f"mine_block:{item}", "soak", item, uses=uses, tools=harvest_tools(item))
