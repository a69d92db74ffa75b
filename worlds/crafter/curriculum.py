"""What the teacher is asked to do while data is collected."""

from dataclasses import replace
from typing import Any

import numpy as np

from omnijarvis.worlds.crafter.rules import EVENTS, FULL, PICKAXES, RESOURCES, SWORDS, VITALS
from omnijarvis.worlds.crafter.tasks import ACHIEVEMENTS, QUENCH
from omnijarvis.worlds.tasks import Objective, Task

ACHIEVEMENT_SHARE = 0.25  # of episodes; they are long, so this is about half of the steps
MISHAP_RATE = 1 / 500  # a step

_GATHERED = ("collect_wood", "collect_stone", "collect_sapling", "eat_cow")
_MOST = {
    **{"collect_wood": 9, "collect_stone": 9, "collect_sapling": 5, "collect_coal": 4},
    **{"eat_cow": 3, "collect_iron": 2, "place_stone": 3, "place_plant": 2, "defeat_zombie": 2},
}
_SLOW = ("collect_iron", "collect_diamond", "make_iron_pickaxe", "make_iron_sword", "eat_plant")
_QUICK = (
    *_GATHERED,
    *("collect_drink", "place_table", "place_stone", "place_plant", "collect_coal"),
    *("make_wood_pickaxe", "make_wood_sword", "make_stone_pickaxe", "make_stone_sword"),
)


class CrafterCurriculum:
    def start(self, rng: np.random.Generator) -> dict[str, Any]:
        kind = rng.random()
        if kind < 0.35:
            return {"inventory": {}}
        if kind < 0.45:
            return {"inventory": {"wood_pickaxe": 1}}
        tier = int(rng.integers(4))
        inventory = dict.fromkeys(PICKAXES[:tier], 1)
        inventory |= {sword: 1 for sword in SWORDS[: max(tier, 1)] if rng.random() < 0.6}
        for item, most in zip(RESOURCES, (3, FULL, FULL, 3, 2, 0), strict=True):
            if most and rng.random() < 0.5:
                inventory[item] = int(rng.integers(1, most + 1))
        for vital in VITALS:
            if rng.random() < 0.3:
                inventory[vital] = int(rng.integers(3, FULL))
        return {"inventory": inventory}

    def tasks(self, rng: np.random.Generator) -> list[Task]:
        if rng.random() < ACHIEVEMENT_SHARE:
            return [replace(ACHIEVEMENTS, steps=1500)]
        return [_short_task(rng) for _ in range(rng.integers(3, 7))]

    def mishap(self, env: Any, rng: np.random.Generator) -> None:
        if rng.random() >= MISHAP_RATE:
            return
        inventory = env.unwrapped.game.player.inventory
        # Losing a tool undoes much work, so it is the rarer kind.
        kinds = (*PICKAXES, *SWORDS) if rng.random() < 0.15 else RESOURCES
        if held := [item for item in kinds if inventory[item]]:
            item = held[rng.integers(len(held))]
            inventory[item] = int(rng.integers(inventory[item]))


def _short_task(rng: np.random.Generator) -> Task:
    kind = rng.random()
    if kind < 0.22:
        endless = Objective(str(rng.choice(_GATHERED)), None)
        return Task("", "", (endless,), steps=int(rng.integers(40, 121)))
    if kind < 0.37:
        events = rng.choice(_QUICK, 2, replace=False)
        return Task("", "", tuple(_objective(str(event), rng) for event in events), steps=200)
    event = str(rng.choice(_QUICK if kind < 0.55 else EVENTS))
    return Task("", "", (_objective(event, rng),), steps=400 if event in _SLOW else 150)


def _objective(event: str, rng: np.random.Generator) -> Objective:
    if event == "collect_drink":
        return QUENCH
    return Objective(event, int(rng.integers(1, _MOST.get(event, 1) + 1)))
