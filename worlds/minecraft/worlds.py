"""Minecraft as a world: its facts and tasks alone, or with one of the two clients to play in."""

import os
from dataclasses import replace
from functools import partial

from omnijarvis.worlds.keyboard_mouse import manual_keys
from omnijarvis.worlds.minecraft.env import MinecraftEnv
from omnijarvis.worlds.minecraft.facts import minecraft_facts
from omnijarvis.worlds.minecraft.spec import MINECRAFT
from omnijarvis.worlds.minecraft.tasks import REMARK, SUITES
from omnijarvis.worlds.world import World

_CORES_A_GAME = 4  # each draws in software, and takes 2 GB


def minecraft() -> World:
    return World(MINECRAFT, facts=minecraft_facts(), suites=SUITES, remark=REMARK)


def minerl() -> World:
    return _playable("minerl")


def minestudio() -> World:
    return _playable("minestudio")


def _playable(client: str) -> World:
    games = max(1, (os.cpu_count() or 1) // _CORES_A_GAME)
    return replace(
        minecraft(), make=partial(MinecraftEnv, client), keys=manual_keys(), max_parallel=games
    )
