"""The tasks of the OmniJARVIS paper (arXiv 2407.00114, tables 1, 4 and 6), with its results."""

from omnijarvis.worlds.minecraft.names import one
from omnijarvis.worlds.minecraft.recipes import members
from omnijarvis.worlds.tasks import Objective, Task

REMARK = (
    "The paper gives no step limit, biome or tools for its atomic tasks: ours count the items "
    "picked up in 3,000 steps from the seed's own spawn point, with an iron pickaxe for stone. "
    "The programmatic tasks have the paper's items and step limits in our own wording, except that "
    "it names 8 of the 10 wooden items and we added a fence and a pickaxe. Death ends an episode."
)

# For each group: its step limit, the paper's success rate, and its items.
_GROUPS = {
    "wood": (
        3000,
        0.95,
        "stick crafting_table chest ladder bowl wooden_button wooden_door boat wooden_fence "
        "wooden_pickaxe",
    ),
    "food": (6000, 0.44, "cooked_chicken cooked_mutton cooked_porkchop cooked_beef bread"),
    "stone": (3000, 0.82, "charcoal smoker stone_sword furnace torch"),
    "iron": (6000, 0.32, "iron_sword iron_ingot bucket iron_nugget shears"),
    "diamond": (12000, 0.08, "diamond_pickaxe diamond_shovel diamond_hoe diamond_axe diamond"),
}


def _objective(kinds: tuple[str, ...], item: str, count: int | None) -> Objective:
    first, *others = (f"{kind}:{name}" for kind in kinds for name in members(item))
    return Objective(first, count, tuple(others))


def _gather(name: str, instruction: str, item: str, published: float, **start: int) -> Task:
    objective = _objective(("pickup",), item, None)
    return Task(name, instruction, (objective,), steps=3000, start=start, published=published)


def _obtain(item: str, group: str, steps: int, published: float) -> Task:
    verb, kinds = "make", ("craft_item", "pickup")  # what leaves a furnace counts as crafted
    if item == "diamond":
        verb, kinds = "get", kinds[::-1]
    instruction = f"{verb} {one(item)}"
    objective = _objective(kinds, item, 1)
    return Task(item, instruction, (objective,), steps=steps, group=group, published=published)


SUITES = {
    "atomic": (
        _gather("logs", "chop trees", "log", 10.8),
        _gather("dirt", "dig dirt", "dirt", 20.3),
        _gather("stone", "mine stone", "cobblestone", 25.8, iron_pickaxe=1),
        _gather("seeds", "collect wheat seeds", "wheat_seeds", 8.2),
    ),
    "programmatic": tuple(
        _obtain(item, group, steps, published)
        for group, (steps, published, items) in _GROUPS.items()
        for item in items.split()
    ),
}
