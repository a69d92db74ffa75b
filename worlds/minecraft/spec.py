"""What recordings of Minecraft, its clients and its agents all have in common."""

from omnijarvis.worlds.keyboard_mouse import KeyboardMouse
from omnijarvis.worlds.world import WorldSpec

MINECRAFT = WorldSpec("minecraft", (128, 128), KeyboardMouse(), 20, lossless=False)

# The statistics that count as events, such as `mine_block:oak_log`.
EVENT_KINDS = ("mine_block", "craft_item", "pickup", "kill_entity", "use_item")
