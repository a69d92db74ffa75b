"""Crafter's names and recipes, restated so that reading them does not import the game."""

VITALS = ("health", "food", "drink", "energy")
RESOURCES = ("sapling", "wood", "stone", "coal", "iron", "diamond")
PICKAXES = ("wood_pickaxe", "stone_pickaxe", "iron_pickaxe")
SWORDS = ("wood_sword", "stone_sword", "iron_sword")
ITEMS = (*VITALS, *RESOURCES, *PICKAXES, *SWORDS)
FULL = 9  # the most of anything that can be held
LIFE = 10_000  # steps

# What placing and making use up, in the order of the game's actions.
USES = {
    "place_stone": {"stone": 1},
    "place_table": {"wood": 2},
    "place_furnace": {"stone": 4},
    "place_plant": {"sapling": 1},
    "make_wood_pickaxe": {"wood": 1},
    "make_stone_pickaxe": {"wood": 1, "stone": 1},
    "make_iron_pickaxe": {"wood": 1, "coal": 1, "iron": 1},
    "make_wood_sword": {"wood": 1},
    "make_stone_sword": {"wood": 1, "stone": 1},
    "make_iron_sword": {"wood": 1, "coal": 1, "iron": 1},
}
# The very pickaxe that each takes: a better one does not stand in for it.
TOOL = {
    "collect_stone": "wood_pickaxe",
    "collect_coal": "wood_pickaxe",
    "collect_iron": "stone_pickaxe",
    "collect_diamond": "iron_pickaxe",
}

ACTIONS = ("noop", "move_left", "move_right", "move_up", "move_down", "do", "sleep", *USES)
EVENTS = tuple(
    sorted(
        [f"collect_{name}" for name in (*RESOURCES, "drink")]
        + ["defeat_skeleton", "defeat_zombie", "eat_cow", "eat_plant", "wake_up", *USES]
    )
)
