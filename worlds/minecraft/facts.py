"""What an agent may read about Minecraft."""

from functools import cache

from omnijarvis.worlds.facts import Facts, Phrase

PHRASES = {
    "mine_block:oak_log": Phrase(
        ("chop {n} logs", "chop down trees", "collect {n} wood", "cut down a tree", "get {n} logs"),
        ("{n} logs", "{n} wood"),
        ("fell trees for {n} logs", "harvest {n} timber"),
        ("{n} timber",),
    ),
    "mine_block:dirt": Phrase(
        ("dig {n} dirt", "mine {n} dirt", "collect {n} dirt", "dig up the ground"),
        ("{n} dirt",),
        ("shovel up {n} soil", "excavate {n} dirt"),
        ("{n} soil",),
    ),
    "mine_block:stone": Phrase(
        ("mine {n} stone", "collect {n} cobblestone", "dig down for {n} stone", "break {n} stone"),
        ("{n} stone", "{n} cobblestone"),
        ("quarry {n} stone", "hack out {n} rock"),
        ("{n} rock",),
    ),
    "mine_block:grass": Phrase(
        ("collect {n} seeds", "break grass for {n} seeds", "get {n} wheat seeds", "cut the grass"),
        ("{n} seeds", "{n} wheat seeds"),
        ("forage for {n} seeds", "clear grass to find {n} seeds"),
        ("{n} seeds to plant",),
    ),
}


@cache
def minecraft_facts() -> Facts:
    # Imported here, so that only those who want the facts wait for the game's data to load.
    from omnijarvis.worlds.minecraft.lookup import look_up
    from omnijarvis.worlds.minecraft.recipes import recipes

    return Facts(recipes(), PHRASES, look_up=look_up)
