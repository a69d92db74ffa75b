"""Each kind of fact as one short sentence, or None where there is nothing to say."""

from collections.abc import Mapping

from omnijarvis.worlds.minecraft.names import amount, amounts, label, one, sentence, series
from omnijarvis.worlds.minecraft.plans import describe, raw_materials, shortfall, steps_to
from omnijarvis.worlds.minecraft.recipes import (
    DATA,
    FOOD,
    ITEMS,
    MOB_DROPS,
    SALVAGE,
    SMELTING,
    TABLES,
    best_tool,
    block_drops,
    general_recipes,
    harvest_tools,
    members,
    products_of,
)
from omnijarvis.worlds.planner import NoPlanError

MOST_LISTED = 3


def mob_label(mob: str) -> str:
    return mob.replace("_", " ")


def does(name: str, verb: str) -> str:
    """Such as "bow takes" and "oak planks take"."""
    text = label(name)
    plural = text.endswith("s") and not text.endswith(("ss", "us", "debris"))
    agreed = ("are" if plural else "is") if verb == "be" else verb + "s" * (not plural)
    return f"{text} {agreed}"


def block_of(name: str) -> str:
    """The block that someone means by "mine diamonds" or "mine iron"."""
    item = {"iron_ingot": "iron_ore", "gold_ingot": "gold_ore"}.get(name, members(name)[0])
    return item if item in DATA.blocks_name else TABLES["mined"].get(item, [item])[0]


def recipe(name: str, count: int | None = None) -> str | None:
    ways = general_recipes().get(members(name)[0], [])
    way = next((way for way in ways if way.verb in ("craft", "smith")), None)
    if way is None:
        return None
    times = -(-(count or 1) // way.amount)
    uses = amounts({item: n * times for item, n in way.uses.items()})
    if count and count > 1:
        return sentence(f"{amount(way.product, way.amount * times)} take {uses}")
    made = f"; makes {way.amount * times}" if way.amount * times > 1 else ""
    where = " at a smithing table" if way.verb == "smith" else ""
    return sentence(f"{does(way.product, 'take')} {uses}{where}{made}")


def source(name: str) -> str | None:
    """The usual way to get something that is not usually crafted."""
    ways = general_recipes().get(members(name)[0])
    if not ways or ways[0].verb in ("craft", "smith"):
        return None
    way = ways[0]
    if way.verb == "smelt":
        return smelted_from(way.product)
    if way.verb == "kill":
        return dropped_by(way.product)
    what = label(way.source) if way.source and way.source != way.product else "it"
    how = {"collect": f"collect it from {what}" if what != "it" else "collect it"}.get(
        way.verb, f"{way.verb} {one(next(iter(way.uses))) if way.uses else what}"
    )
    needs = f" with {one(way.tools[0])}" if way.tools else ""
    return sentence(f"for {label(name)}, {how}{needs}")


def uses(name: str) -> str | None:
    item = members(name)[0]
    # The game lists building blocks first; tools and other things that people want come later.
    products = sorted(products_of(item), key=lambda product: product in DATA.blocks_name)
    if not products:
        return None
    return sentence(f"{does(name, 'be')} used for {series(map(label, products[:MOST_LISTED]))}")


def tool(name: str) -> str | None:
    block = block_of(name)
    if not (kind := best_tool(block)):
        return None
    if tools := harvest_tools(block):
        return sentence(f"{does(block, 'need')} {one(tools[0])} or better")
    return sentence(f"{does(block, 'break')} fastest with {one(kind)}")


def tool_suffices(name: str, held: str) -> str | None:
    block = block_of(name)
    if not best_tool(block):
        return None
    works = not harvest_tools(block) or bool(set(members(held)) & set(harvest_tools(block)))
    return sentence(f"{one(held)} {'works' if works else 'is too weak'}")


def drops(name: str) -> str | None:
    if name in MOB_DROPS:
        who, items = f"{mob_label(name)} drops", MOB_DROPS[name]
    elif (block := block_of(name)) in DATA.blockLoot:
        who, items = does(block, "drop"), block_drops(block)
    else:
        return None
    return sentence(f"{who} {series(map(label, items[:MOST_LISTED])) if items else 'nothing'}")


def dropped_by(name: str) -> str | None:
    item = members(name)[0]
    mobs = [mob for mob, items in MOB_DROPS.items() if item in items]
    if not mobs:
        return None
    return sentence(
        f"{does(item, 'be')} dropped by {mob_label(TABLES['hunted'].get(item, mobs[0]))}"
    )


def food(name: str) -> str | None:
    if name == "cake":
        return "Cake has 7 slices, of 2 hunger points each."
    if name not in FOOD:
        return sentence(f"{does(name, 'be')} not food") if name in ITEMS else None
    return sentence(f"{does(name, 'restore')} {FOOD[name]} hunger point{'s' * (FOOD[name] > 1)}")


def smelts_into(name: str) -> str | None:
    output = SMELTING.get(members(name)[0]) or SALVAGE.get(name)
    return sentence(f"{does(name, 'smelt')} into {label(output)}") if output else None


def smelted_from(name: str) -> str | None:
    item = next((item for item, output in SMELTING.items() if output == name), None)
    return sentence(f"{does(name, 'be')} smelted from {label(item)}") if item else None


def fuel(name: str) -> str | None:
    burns = next((n for f, n in TABLES["fuel"].items() if name in (f, members(f)[0])), None)
    return sentence(f"as fuel, {does(name, 'smelt')} {burns} items") if burns else None


def materials(name: str, count: int) -> str | None:
    try:
        return f"Raw materials: {amounts(raw_materials(name, count))}."
    except NoPlanError:
        return None


def missing(name: str, count: int, held: Mapping[str, int], equipment: bool) -> str | None:
    if members(name)[0] not in general_recipes():
        return None
    gap = shortfall(name, count, held, equipment)
    return f"You lack {amounts(gap)}." if gap else "You have enough."


def steps(name: str, count: int, held: Mapping[str, int], first: int | None = None) -> str | None:
    try:
        found = steps_to(name, count, held)
    except NoPlanError:
        return None
    return sentence(describe(found, first)) if found else f"You have {amount(name, count)} already."
