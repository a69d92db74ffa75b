"""What can be asked about Minecraft, before it is put into words.

Each kind of question has its subjects, and a function that draws a case about one of them.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random

from omnijarvis.qa_eval import checks
from omnijarvis.qa_eval.plan_checks import NextStep, Plan, RawMaterials
from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.minecraft import recipes as game
from omnijarvis.worlds.minecraft import sayings
from omnijarvis.worlds.minecraft.names import amount, label, sentence, split
from omnijarvis.worlds.minecraft.plans import concrete, shortfall, steps_to
from omnijarvis.worlds.planner import NoPlanError, execute

LONGEST_PLAN = 13
_BYSTANDERS = ("dirt", "rotten_flesh", "wheat_seeds", "porkchop", "oak_sapling")
_PICKAXES = ("wooden_pickaxe", "golden_pickaxe", "stone_pickaxe", "iron_pickaxe", "diamond_pickaxe")


@dataclass(frozen=True)
class Case:
    reference: str | None
    check: checks.Check
    count: int = 1
    other: str | None = None  # a second thing that the wording names
    held: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Kind:
    category: str
    subjects: Sequence[str]
    draw: Callable[[str, Random], Case | None]  # None: this draw makes no fair question


def _crafts(item: str) -> list[Recipe]:
    return [way for way in game.general_recipes()[item] if way.verb in ("craft", "smith")]


def _recipe(item: str, rng: Random) -> Case:
    return Case(sayings.recipe(item), checks.Ingredients([way.uses for way in _crafts(item)]))


def _amount(item: str, rng: Random) -> Case:
    part, count = rng.choice(list(_crafts(item)[0].uses.items()))
    counts = [way.uses[part] for way in _crafts(item) if part in way.uses]
    reference = sentence(f"{sayings.does(item, 'take')} {amount(part, count)}")
    return Case(reference, checks.Number(counts, part), other=part)


def _yield(item: str, rng: Random) -> Case:
    counts = [way.amount for way in _crafts(item)]
    return Case(f"You get {amount(item, counts[0])}.", checks.Number(counts, item))


def _use(item: str, rng: Random) -> Case:
    products = game.products_of(item)
    beside = [part for way in game.recipes() if item in way.uses for part in way.uses]
    return Case(sayings.uses(item), checks.Names(products, sorted(set(beside)), loosely=True))


def _tool(block: str, rng: Random) -> Case:
    return Case(sayings.tool(block), checks.Tool(str(game.best_tool(block))))


def _tier(block: str, rng: Random) -> Case:
    tier = game.harvest_tools(block)[0].partition("_")[0]
    return Case(sayings.tool(block), checks.Tool("pickaxe", tier))


def _pickaxe(block: str, works: bool, rng: Random) -> str | None:
    fitting = [tool for tool in _PICKAXES if (tool in game.harvest_tools(block)) == works]
    return rng.choice(fitting) if fitting else None


def _can_mine(block: str, rng: Random) -> Case | None:
    works = rng.random() < 0.5
    if not (tool := _pickaxe(block, works, rng)):
        return None
    reference = "Yes, it works." if works else f"No. {sayings.tool(block)}"
    return Case(reference, checks.YesNo(works), other=tool)


def _mob_drop(mob: str, rng: Random) -> Case:
    drops = game.MOB_DROPS[mob]
    cooked = [game.SMELTING[item] for item in drops if item in game.SMELTING]
    accepted = ["wool" if item == "white_wool" else item for item in drops]
    return Case(sayings.drops(mob), checks.Names(accepted, cooked))


def _dropped_by(item: str, rng: Random) -> Case:
    mobs = [mob for mob, drops in game.MOB_DROPS.items() if item in drops]
    return Case(sayings.dropped_by(item), checks.Names(mobs))


def _block_drop(block: str, rng: Random) -> Case:
    tools = [tool for kind in ("pickaxe", "axe", "shovel") for tool in game.FAMILIES[kind]]
    check = checks.Names(game.block_drops(block), [*tools, "shears"], loosely=True)
    return Case(sayings.drops(block), check)


def _food(item: str, rng: Random) -> Case:
    return Case(sayings.food(item), checks.Number([game.FOOD[item]]))


def _smelts_into(item: str, rng: Random) -> Case:
    return Case(sayings.smelts_into(item), checks.Names([game.SMELTING[item]], ["coal"]))


def _smelted_from(item: str, rng: Random) -> Case:
    inputs = [source for source, output in game.SMELTING.items() if output == item]
    check = checks.Names(["log"] if item == "charcoal" else inputs, ["coal"])
    return Case(sayings.smelted_from(item), check)


def _materials(item: str, rng: Random) -> Case:
    count = rng.choice([2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 32])
    return Case(sayings.materials(item, count), RawMaterials(item, count), count)


def _inventory(
    item: str, rng: Random, complete: bool
) -> tuple[dict[str, int], checks.Missing] | None:
    """The recipe's ingredients, or all but some of one, perhaps beside something useless."""
    uses = _crafts(item)[0].uses
    held = {part: count + rng.choice([0, 0, 1, 2]) for part, count in uses.items()}
    if not complete:
        part = rng.choice(list(uses))
        held[part] = rng.randrange(uses[part])
    held = dict(+Counter(held))
    if not held or rng.random() < 0.3:
        held.setdefault(rng.choice(_BYSTANDERS), rng.randint(1, 9))
    gap = shortfall(item, 1, held, equipment=False)
    if not complete:
        # Unfair if what is missing could be made from the rest, or another recipe comes nearer.
        rest = steps_to(item, 1, {**held, **dict.fromkeys(checks.STATIONS[:1], 1)})
        if gap != {part: uses[part] - held.get(part, 0)} or all(s.recipe.uses for s in rest):
            return None
    items = list(held.items())
    rng.shuffle(items)
    return dict(items), checks.Missing({part: (n, uses[part]) for part, n in gap.items()})


def _suffices(item: str, rng: Random) -> Case | None:
    complete = rng.random() < 0.5
    if not (drawn := _inventory(item, rng, complete)):
        return None
    said = str(sayings.missing(item, 1, drawn[0], equipment=False))
    return Case(f"{'Yes' if complete else 'No'}. {said}", checks.YesNo(complete), held=drawn[0])


def _missing(item: str, rng: Random) -> Case | None:
    if not (drawn := _inventory(item, rng, rng.random() < 0.15)):
        return None
    return Case(sayings.missing(item, 1, drawn[0], equipment=False), drawn[1], held=drawn[0])


def _craft_failure(item: str, rng: Random) -> Case | None:
    stations = dict.fromkeys(_crafts(item)[0].stations, 1)
    no_station = bool(stations) and rng.random() < 0.4
    if not (drawn := _inventory(item, rng, complete=no_station)):
        return None
    held = drawn[0] if no_station else drawn[0] | stations
    if no_station and shortfall(item, 1, held, equipment=True) != stations:
        return None
    check = checks.Missing(dict.fromkeys(stations, (1,))) if no_station else drawn[1]
    return Case(sayings.missing(item, 1, held, equipment=True), check, held=held)


def _mine_failure(block: str, rng: Random) -> Case | None:
    needed = game.harvest_tools(block)[0]
    check = checks.Names([needed], game.harvest_tools(block))
    return Case(sayings.tool(block), check, other=_pickaxe(block, False, rng))


def _underway(item: str, rng: Random) -> dict[str, int]:
    """The inventory of someone who is part of the way there."""
    steps = steps_to(item, 1, {})
    return dict(execute(steps[: rng.randrange(1, len(steps))]))


def _next_step(item: str, rng: Random) -> Case | None:
    held = _underway(item, rng)
    if len(held) > 5:
        return None
    return Case(sayings.steps(item, 1, held, first=1), NextStep(item, 1, held), held=held)


def _plan(item: str, rng: Random) -> Case:
    return Case(sayings.steps(item, 1, {}), Plan(item, 1, {}))


def _plan_from(item: str, rng: Random) -> Case | None:
    underway = _underway(item, rng)
    kept = rng.sample(list(underway), min(len(underway), rng.choice([1, 1, 2, 3])))
    held = {name: rng.randint(1, underway[name]) for name in kept}
    if len(steps_to(item, 1, held)) < 2 or concrete(held)[item]:
        return None
    return Case(sayings.steps(item, 1, held), Plan(item, 1, held), held=held)


def _nonexistent(name: str, rng: Random) -> Case:
    return Case(f"There is no {label(name)} in Minecraft.", checks.Denial())


def _plan_length(item: str) -> int:
    try:
        return len(steps_to(item, 1, {}))
    except NoPlanError:
        return 0


def _invented() -> tuple[list[str], list[str], list[str]]:
    """Items, mobs and foods that no version of the game has."""
    gear = split("pickaxe axe shovel hoe sword helmet chestplate leggings boots")
    odd = split("emerald obsidian ruby steel silver bronze glass quartz lapis dirt titanium bone")
    items = [f"{material}_{piece}" for material in odd for piece in gear]
    weapons = split("hammer dagger scythe drill saw wand staff wrench")
    items += [f"{m}_{w}" for m in ("wooden", "stone", "iron", "diamond") for w in weapons]
    items += [f"{m}_{p}" for m in odd[:2] + odd[6:10] for p in ("door", "boat", "fence", "bed")]
    items += split("toaster bicycle jetpack sofa fridge rifle helicopter umbrella guitar tent")
    mobs = "unicorn giraffe elephant shark penguin goblin vampire tiger deer snake troll crocodile"
    foods = "pizza burger banana cheese sandwich taco pancake sausage lemon waffle mango noodles"
    return items, split(mobs), split(foods)


@cache
def kinds() -> dict[str, Kind]:
    ways = game.general_recipes()
    crafted = [i for i in game.ITEMS if i in ways and ways[i][0].verb in ("craft", "smith")]
    length = {item: _plan_length(item) for item in game.ITEMS}
    makeable = [item for item in crafted if length[item]]
    planned = [item for item in game.ITEMS if 3 <= length[item] <= LONGEST_PLAN]
    blocks = [b for b in game.ITEMS if game.best_tool(b) in ("pickaxe", "axe", "shovel")]
    picked = [b for b in blocks if game.best_tool(b) == "pickaxe"]
    hard = [b for b in picked if "wooden_pickaxe" not in game.harvest_tools(b)]
    ores = [b for b in picked if b not in hard and b.endswith(("_ore", "_block"))]
    changing = [b for b in game.ITEMS if game.block_drops(b) and b not in game.block_drops(b)]
    mobs = [mob for mob, drops in game.MOB_DROPS.items() if set(drops) - {mob}]
    hunted = [item for item, mob in game.TABLES["hunted"].items() if item != mob]
    # The data has no recipes for fireworks, dyeing and the like, so it lists too few uses of these.
    useful = [i for i in game.ITEMS if game.products_of(i) and not i.endswith("_dye")]
    useful = [i for i in useful if i not in ("paper", "gunpowder") and "stripped" not in i]
    inputs = [item for item in game.SMELTING if "stripped" not in item and "_wood" not in item]
    items, beasts, dishes = _invented()
    return {
        "recipe": Kind("recipe", crafted, _recipe),
        "amount": Kind("amount", crafted, _amount),
        "yield": Kind("amount", [i for i in crafted if _crafts(i)[0].amount > 1], _yield),
        "use": Kind("use", useful, _use),
        "tool": Kind("tool", blocks, _tool),
        "tier": Kind("tool", hard + ores, _tier),
        "can_mine": Kind("tool", hard, _can_mine),
        "mob_drop": Kind("drop", mobs, _mob_drop),
        "dropped_by": Kind("drop", hunted, _dropped_by),
        "block_drop": Kind("drop", changing, _block_drop),
        "food": Kind("food", list(game.FOOD), _food),
        "smelts_into": Kind("smelting", inputs, _smelts_into),
        "smelted_from": Kind(
            "smelting", list(dict.fromkeys(game.SMELTING.values())), _smelted_from
        ),
        "materials": Kind("materials", makeable, _materials),
        "suffices": Kind("inventory", makeable, _suffices),
        "missing": Kind("inventory", makeable, _missing),
        "next_step": Kind("next step", planned, _next_step),
        "plan": Kind("plan", planned, _plan),
        "plan_from": Kind("plan", planned, _plan_from),
        "craft_failure": Kind("failure", makeable, _craft_failure),
        "mine_failure": Kind("failure", hard, _mine_failure),
        "no_item": Kind("nonexistent", items, _nonexistent),
        "no_mob": Kind("nonexistent", beasts, _nonexistent),
        "no_food": Kind("nonexistent", dishes, _nonexistent),
    }
