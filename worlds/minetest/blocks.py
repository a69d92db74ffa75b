"""Minetest Game's things under Minecraft's names, and the recipes that the teacher knows."""

NAMES = {
    **{"air": "air", "default:obsidian": "obsidian"},
    **{"default:stone": "stone", "default:dirt": "dirt", "default:dirt_with_grass": "dirt"},
    **{"default:sand": "sand", "default:tree": "oak_log", "default:leaves": "oak_leaves"},
    **{"default:cobble": "cobblestone", "default:wood": "oak_planks", "default:stick": "stick"},
    **{"default:sapling": "oak_sapling", "default:pick_wood": "wooden_pickaxe"},
    **{"default:pick_stone": "stone_pickaxe", "default:pick_steel": "iron_pickaxe"},
}
NODES = tuple(NAMES)[:8]  # a map holds indices into this
AIR, OBSIDIAN, STONE, DIRT, GRASS, SAND, LOG, LEAVES = range(8)

PICKAXES = ("iron_pickaxe", "stone_pickaxe", "wooden_pickaxe")
ITEMS = ("oak_log", "oak_planks", "stick", "dirt", "sand", "cobblestone", *PICKAXES)

MINED = {
    "mine_block:oak_log": (LOG,),
    "mine_block:dirt": (DIRT, GRASS),
    "mine_block:sand": (SAND,),
    "mine_block:stone": (STONE,),
}


def _pickaxe(head: str) -> dict[int, str]:
    return {0: head, 1: head, 2: head, 4: "stick", 7: "stick"}


# What goes in which cell of the 3 x 3 grid, counted along its rows.
PATTERNS = {
    "craft_item:oak_planks": {7: "oak_log"},
    "craft_item:stick": {7: "oak_planks"},
    "craft_item:wooden_pickaxe": _pickaxe("oak_planks"),
    "craft_item:stone_pickaxe": _pickaxe("cobblestone"),
}
EVENTS = (*MINED, *PATTERNS)


def named(node: str) -> str:
    return NAMES.get(node) or node.rpartition(":")[2]
