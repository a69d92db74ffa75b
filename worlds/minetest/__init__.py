"""Minetest: a first-person block game that is played with Minecraft's keys and mouse."""

import os
from typing import Any

import gymnasium

from omnijarvis.worlds.keyboard_mouse import KeyboardMouse, manual_keys
from omnijarvis.worlds.minetest.blocks import EVENTS, ITEMS
from omnijarvis.worlds.minetest.facts import FACTS
from omnijarvis.worlds.minetest.tasks import SUITES, MinetestCurriculum
from omnijarvis.worlds.teacher import Teacher
from omnijarvis.worlds.world import World, WorldSpec

_GAMES_A_CORE = 4  # they take turns, so that the models can serve several at once; 150 MB each


def world() -> World:
    labels = {
        event: event.rpartition(":")[2].removeprefix("oak_").replace("_", " ") for event in EVENTS
    }
    return World(
        WorldSpec("minetest", (128, 128), KeyboardMouse(), 20, False, ITEMS, EVENTS, labels=labels),
        make=_make,
        facts=FACTS,
        suites=SUITES,
        teacher=_teacher,
        curriculum=MinetestCurriculum(),
        patience=64,
        keys=manual_keys(),
        max_parallel=_GAMES_A_CORE * (os.cpu_count() or 1),
    )


# Numba takes a second to import, which describing the world should not cost.
def _make() -> gymnasium.Env:
    from omnijarvis.worlds.minetest.env import MinetestEnv

    return MinetestEnv()


def _teacher(env: Any) -> Teacher:
    from omnijarvis.worlds.minetest.teacher import MinetestTeacher

    return MinetestTeacher(env)
