"""Minecraft as a world: its facts and tasks alone, or with one of the two clients to play in."""

import os
from dataclasses import replace
from functools import partial

from omnijarvis.worlds.keyboard_mouse import HOTBAR
from omnijarvis.worlds.minecraft.env import MinecraftEnv
from omnijarvis.worlds.minecraft.facts import minecraft_facts
from omnijarvis.worlds.minecraft.spec import MINECRAFT
from omnijarvis.worlds.minecraft.tasks import REMARK, SUITES
from omnijarvis.worlds.world import World

_CORES_A_GAME = 4  # each draws in software, and takes 2 GB
_BUTTON_KEYS = {
    **{"w": "forward", "a": "left", "s": "back", "d": "right", "space": "jump"},
    **{"f": "attack", "r": "use", "e": "inventory", "q": "drop"},
    **{slot[-1]: slot for slot in HOTBAR},
}
_CAMERA_KEYS = {"up": (-5, 0), "down": (5, 0), "left": (0, -5), "right": (0, 5)}


def minecraft() -> World:
    return World(MINECRAFT, facts=minecraft_facts(), suites=SUITES, remark=REMARK)


def minerl() -> World:
    return _playable("minerl")


def minestudio() -> World:
    return _playable("minestudio")


def _playable(client: str) -> World:
    noop = MINECRAFT.actions.noop()
    keys = {key: {**noop, button: 1} for key, button in _BUTTON_KEYS.items()}
    keys |= {key: {**noop, "camera": turn} for key, turn in _CAMERA_KEYS.items()}
    games = max(1, (os.cpu_count() or 1) // _CORES_A_GAME)
    return replace(minecraft(), make=partial(MinecraftEnv, client), keys=keys, max_parallel=games)
