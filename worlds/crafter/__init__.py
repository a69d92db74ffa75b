"""Crafter: a small 2D survival game with Minecraft's tech tree."""

from typing import Any

import gymnasium

from omnijarvis.worlds.crafter.curriculum import CrafterCurriculum
from omnijarvis.worlds.crafter.rules import ACTIONS, EVENTS, ITEMS, VITALS
from omnijarvis.worlds.crafter.tasks import SUITES
from omnijarvis.worlds.teacher import Teacher
from omnijarvis.worlds.world import World, WorldSpec

_LABELS = {event: event.partition("_")[2].replace("_", " ") for event in EVENTS} | {
    "collect_drink": "water",
    "place_stone": "stone placed",
    "place_plant": "planted",
    "eat_plant": "fruit",
    "wake_up": "slept",
}
# The keys of the game's own window, in the order of its actions.
_KEYS = (".", "a", "d", "w", "s", "space", "tab", "r", "t", "f", "p", "1", "2", "3", "4", "5", "6")


def world() -> World:
    from omnijarvis.worlds.crafter.facts import FACTS
    from omnijarvis.worlds.gym_actions import GymActions

    actions = GymActions(gymnasium.spaces.Discrete(len(ACTIONS)), names=ACTIONS)
    return World(
        WorldSpec(
            "crafter",
            (64, 64),
            actions,
            tick_rate=5,
            items=ITEMS,
            events=EVENTS,
            labels=_LABELS,
            vitals=VITALS,
        ),
        make=_make,
        facts=FACTS,
        suites=SUITES,
        teacher=_teacher,
        curriculum=CrafterCurriculum(),
        keys={key: action for action, key in enumerate(_KEYS)},
    )


# The game and Numba take a second to import, which describing the world should not cost.
def _make() -> gymnasium.Env:
    from omnijarvis.worlds.crafter.env import CrafterEnv

    return CrafterEnv()


def _teacher(env: Any) -> Teacher:
    from omnijarvis.worlds.crafter.teacher import CrafterTeacher

    return CrafterTeacher(env)
