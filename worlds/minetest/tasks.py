"""The suites on which Minetest agents are evaluated, and what the teacher is asked to do."""

from typing import Any

import numpy as np

from omnijarvis.worlds.minetest.blocks import MINED, PATTERNS
from omnijarvis.worlds.tasks import Objective, Task
from omnijarvis.worlds.wording import pick

STEPS = 1200  # a minute
# Holding a button teaches little, so in a third of the episodes the player must often find its
# way again. In the rest it can finish logs, and meets the stumps and pits that it leaves.
MOVE_RATE = 1 / 100  # a step
JOLT_RATE = 1 / 12
GIFT_RATE = 1 / 50  # in any episode it is handed a log, and can get on with crafting


def _gather(name: str, instruction: str, block: str) -> Task:
    objective = Objective(f"mine_block:{block}", None)
    return Task(name, instruction, (objective,), steps=STEPS, start={"iron_pickaxe": 1})


def _craft(name: str, instruction: str, item: str) -> Task:
    return Task(name, instruction, (Objective(f"craft_item:{item}"),), steps=STEPS)


SUITES = {
    "atomic": (
        _gather("logs", "chop trees", "oak_log"),
        _gather("dirt", "dig dirt", "dirt"),
        _gather("stone", "mine stone", "stone"),
        _gather("sand", "dig sand", "sand"),
    ),
    "programmatic": (
        _craft("planks", "craft planks", "oak_planks"),
        _craft("sticks", "craft sticks", "stick"),
        _craft("wooden_pickaxe", "craft a wooden pickaxe", "wooden_pickaxe"),
    ),
}


class MinetestCurriculum:
    def start(self, rng: np.random.Generator) -> dict[str, Any]:
        kind, held = rng.random(), {}
        if kind < 0.7:
            held = {"iron_pickaxe": 1}
        if 0.7 < kind < 0.8:
            held = {"oak_log": 1}
        if kind > 0.9 or kind < 0.05:
            most = {
                "oak_log": 3,
                "oak_planks": 6,
                "stick": 4,
                "dirt": 9,
                "sand": 5,
                "cobblestone": 6,
            }
            for item in map(str, rng.permutation(list(most))):
                if rng.random() < (0.85 if item == "oak_log" else 0.2):
                    held[item] = int(rng.integers(1, most[item] + 1))
        return {"inventory": held}

    def tasks(self, rng: np.random.Generator) -> list[Task]:
        return [_short_task(rng) for _ in range(rng.integers(3, 6))]

    def mishap(self, env: Any, rng: np.random.Generator) -> None:
        game, roll = env.unwrapped, rng.random()
        unsettled = game.np_random_seed % 3 == 0
        if unsettled and rng.random() < JOLT_RATE:
            game.jolt()
        if game.window_open:
            return
        if unsettled and roll < MOVE_RATE:
            game.move()
        elif roll > 1 - GIFT_RATE and not game.inventory.keys() & {"oak_log", "oak_planks"}:
            game.give("oak_log")


def _short_task(rng: np.random.Generator) -> Task:
    if rng.random() < 0.18:
        event = str(rng.choice(list(PATTERNS), p=(0.15, 0.12, 0.65, 0.08)))
        return Task("", "", (Objective(event),), steps=250)
    event = str(rng.choice(list(MINED), p=(0.15, 0.45, 0.05, 0.35)))
    objective = Objective(event, pick(rng, (None, None, None, None, 1, 2, 3, 5)))
    slow = 3 if event == "mine_block:oak_log" else 1
    return Task("", "", (objective,), steps=slow * int(rng.integers(90, 240)))
