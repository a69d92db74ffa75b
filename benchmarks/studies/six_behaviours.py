"""Crafter, with each episode showing one of six behaviours for 128 steps."""

from dataclasses import replace
from typing import Any

import numpy as np

from omnijarvis.worlds import crafter
from omnijarvis.worlds.tasks import Objective, Task
from omnijarvis.worlds.wording import pick
from omnijarvis.worlds.world import World

EVENTS = (
    *("collect_wood", "collect_stone", "collect_sapling"),
    *("eat_cow", "collect_drink", "place_stone"),
)


class OneBehaviour:
    def start(self, rng: np.random.Generator) -> dict[str, Any]:
        return {"inventory": {"wood_pickaxe": 1}}

    def tasks(self, rng: np.random.Generator) -> list[Task]:
        return [Task("", "", (Objective(pick(rng, EVENTS), None),), steps=128)]

    def mishap(self, env: Any, rng: np.random.Generator) -> None:
        return


def world() -> World:
    return replace(crafter.world(), curriculum=OneBehaviour())
