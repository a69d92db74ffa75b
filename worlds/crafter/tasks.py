"""The suites on which Crafter agents are evaluated."""

from omnijarvis.worlds.crafter.rules import FULL, LIFE
from omnijarvis.worlds.tasks import Objective, Task

QUENCH = Objective("collect_drink", None, until=("drink", FULL))

# The order the teacher follows: tools before the first night, cheap things next, and last the
# diamond, which some worlds do not have.
_ORDER = (
    *("collect_wood", "make_wood_pickaxe", "place_table", "make_wood_sword"),
    *("collect_sapling", "place_plant", "collect_stone", "place_stone"),
    *("make_stone_pickaxe", "make_stone_sword", "collect_drink", "eat_cow", "collect_coal"),
    *("place_furnace", "collect_iron", "make_iron_pickaxe", "make_iron_sword"),
    *("defeat_zombie", "wake_up", "defeat_skeleton", "eat_plant", "collect_diamond"),
)
ACHIEVEMENTS = Task(
    "achievements",
    "unlock every achievement",
    tuple(Objective(event) for event in _ORDER),
    ordered=False,
    steps=LIFE,
)


def _gather(name: str, instruction: str, event: str) -> Task:
    return Task(name, instruction, (Objective(event, None),), steps=256, start={"wood_pickaxe": 1})


def _tool(name: str, instruction: str, steps: int) -> Task:
    group = f"{name.partition('_')[0]} tools"
    return Task(name, instruction, (Objective(f"make_{name}"),), steps=steps, group=group)


SUITES = {
    "atomic": (
        _gather("wood", "collect wood", "collect_wood"),
        _gather("stone", "collect stone", "collect_stone"),
        _gather("saplings", "collect saplings", "collect_sapling"),
        _gather("cows", "hunt cows", "eat_cow"),
        Task("drink", "drink water", (QUENCH,), steps=256, start={"drink": 3}),
    ),
    "programmatic": (
        _tool("wood_pickaxe", "make a wooden pickaxe", 1000),
        _tool("wood_sword", "make a wooden sword", 1000),
        _tool("stone_pickaxe", "make a stone pickaxe", 1000),
        _tool("stone_sword", "make a stone sword", 1000),
        Task("food", "eat a cow", (Objective("eat_cow"),), steps=1000, group="food"),
        _tool("iron_pickaxe", "make an iron pickaxe", LIFE),
        _tool("iron_sword", "make an iron sword", LIFE),
        Task(
            "diamond",
            "collect a diamond",
            (Objective("collect_diamond"),),
            steps=LIFE,
            group="diamond",
        ),
    ),
    "crafter": (ACHIEVEMENTS,),
}
