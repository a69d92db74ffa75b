"""The planner as Minecraft players speak of it: "planks" for any wood, and steps in words."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.minecraft.names import amount, label, one
from omnijarvis.worlds.minecraft.recipes import general_recipes, members, recipes
from omnijarvis.worlds.planner import PlanStep, lacking, plan

_ANY_WOOD = {"oak_log": "log", "oak_planks": "planks", "oak_slab": "wooden_slab"}


def concrete(items: Mapping[str, int]) -> Counter[str]:
    """With each family replaced by its plainest member."""
    held: Counter[str] = Counter()
    for name, count in items.items():
        held[members(name)[0]] += count
    return held


def steps_to(goal: str, count: int, held: Mapping[str, int]) -> list[PlanStep]:
    return plan(recipes(), members(goal)[0], count, concrete(held))


@cache
def _bare_recipes() -> list[Recipe]:
    return [replace(recipe, tools=(), stations=()) for recipe in recipes()]


def bare_steps(goal: str, count: int, held: Mapping[str, int]) -> list[PlanStep]:
    """The plan for someone who has every tool and station."""
    return plan(_bare_recipes(), members(goal)[0], count, concrete(held))


def raw_materials(goal: str, count: int) -> dict[str, int]:
    """What has to be gathered, leaving out tools, stations and fuel."""
    steps = bare_steps(goal, count, {})
    used: Counter[str] = Counter({members(goal)[0]: count})
    for step in steps:
        used.update({item: n * step.times for item, n in step.recipe.uses.items()})
    spoken = _spoken_names(steps)
    raw = [step.recipe.product for step in steps if not step.recipe.uses]
    return {spoken.get(item, item): used[item] for item in raw}


def fit(
    recipe: Recipe, count: int, held: Mapping[str, int], spare: Collection[str] = ()
) -> PlanStep:
    """The step that makes `count`, with each family in the recipe drawn from what is held.

    Items in `spare` are drawn last. What cannot be drawn stays under the family's name.
    """
    times = -(-count // recipe.amount)
    uses: Counter[str] = Counter()
    for name, each in recipe.uses.items():
        wanted = each * times
        for item in sorted(members(name), key=lambda item: item in spare):
            drawn = min(wanted, held.get(item, 0))
            uses[item] += drawn
            wanted -= drawn
        uses[name] += wanted
    return PlanStep(replace(recipe, uses=+uses, amount=recipe.amount * times))


def shortfall(goal: str, count: int, held: Mapping[str, int], equipment: bool) -> dict[str, int]:
    """What is missing to make the goal in one step, by the recipe that comes nearest.

    Tools and stations count only with `equipment`.
    """
    ways = general_recipes()[members(goal)[0]]
    ways = [way for way in ways if bool(way.uses) == bool(ways[0].uses)]
    if not equipment:
        ways = [replace(way, tools=(), stations=()) for way in ways]
    stock = concrete(held)
    steps = [fit(way, count, stock) for way in ways]
    gaps = [lacking(step, stock) for step in steps]
    begun = [any(stock[item] for item in step.recipe.uses) for step in steps]
    nearest = min(
        range(len(ways)),
        key=lambda i: (bool(gaps[i]), not begun[i], sum(gaps[i].values()) if begun[i] else 0),
    )
    return gaps[nearest]


def describe(steps: Sequence[PlanStep], first: int | None = None) -> str:
    """Such as "chop 2 logs; craft 8 planks, a crafting table", of all steps or the `first`."""
    spoken = _spoken_names(steps)

    def opening(step: PlanStep) -> str:
        recipe = step.recipe
        source = recipe.source or recipe.product
        if recipe.verb == "kill":
            return f"kill {label(source, 2).removeprefix('raw ')} for"
        plain = recipe.product in source or source.endswith(("_ore", "stone", "toes"))
        return f"mine {label(source)} for" if recipe.verb == "mine" and not plain else recipe.verb

    def result(step: PlanStep) -> str:
        name = spoken.get(step.recipe.product, step.recipe.product)
        return (
            one(name) if step.count == 1 and one(name) != label(name) else amount(name, step.count)
        )

    runs = groupby(steps[:first], key=opening)
    return "; ".join(f"{verb} {', '.join(map(result, run))}" for verb, run in runs)


def _spoken_names(steps: Sequence[PlanStep]) -> Mapping[str, str]:
    """Oak goes unnamed where any wood would do."""
    products = [step.recipe.product for step in steps]
    particular = [p for p in products if p not in _ANY_WOOD and "oak_" in p.replace("dark_oak", "")]
    return {} if particular or (products and products[-1] in _ANY_WOOD) else _ANY_WOOD
