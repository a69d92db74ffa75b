"""Crafter's recipes, as its manual gives them."""

from omnijarvis.worlds.crafter.phrases import IMPOSSIBLE, PHRASES
from omnijarvis.worlds.facts import Facts, Recipe

_TIERS = {
    "wood": ({"wood": 1}, ("table",)),
    "stone": ({"wood": 1, "stone": 1}, ("table",)),
    "iron": ({"wood": 1, "coal": 1, "iron": 1}, ("table", "furnace")),
}
_ORES = {"stone": "wood", "coal": "wood", "iron": "stone", "diamond": "iron"}

RECIPES = (
    Recipe("collect_wood", "chop", "wood", source="tree"),
    Recipe("collect_sapling", "gather", "sapling", source="grass"),
    *(
        Recipe(f"collect_{ore}", "mine", ore, source=ore, tools=(f"{tier}_pickaxe",))
        for ore, tier in _ORES.items()
    ),
    Recipe("place_table", "place", "table", uses={"wood": 2}),
    Recipe("place_furnace", "place", "furnace", uses={"stone": 4}),
    Recipe("place_stone", "place", "wall", uses={"stone": 1}),
    Recipe("place_plant", "place", "plant", uses={"sapling": 1}),
    Recipe("eat_plant", "eat", "fruit", stations=("plant",)),
    *(
        Recipe(f"make_{tier}_{tool}", "make", f"{tier}_{tool}", uses=uses, stations=stations)
        for tier, (uses, stations) in _TIERS.items()
        for tool in ("pickaxe", "sword")
    ),
)

FACTS = Facts(
    recipes=RECIPES,
    phrases=PHRASES,
    needs={"collect_drink": "drink", "eat_cow": "food", "wake_up": "energy"},
    reasons={"shelter": "it is not safe outside"},
    impossible=IMPOSSIBLE,
)
