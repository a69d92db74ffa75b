"""The scripted Minetest player. Its goals follow from the task and the inventory alone."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from omnijarvis.worlds.minetest.facts import RECIPES
from omnijarvis.worlds.minetest.skills import Action, next_action
from omnijarvis.worlds.tasks import Progress
from omnijarvis.worlds.teacher import Goal

BATCH = {"mine_block:dirt": 3, "mine_block:sand": 3, "mine_block:stone": 3}
_FOR_EVENT = {recipe.event: recipe for recipe in RECIPES}
_FOR_ITEM = {recipe.product: recipe.event for recipe in RECIPES}


class MinetestTeacher:
    def __init__(self, env: Any) -> None:
        self._env = env.unwrapped
        self._events: Counter[str] = Counter()  # of the present chunk

    def choose(self, progress: Progress) -> Goal:
        self._events = Counter()
        if progress.done:
            return Goal("wait")
        objective = progress.open[0]
        event, left = objective.event, (objective.count or 10**6) - progress.counts[objective]
        while short := self._lacking(event):
            event, left = _FOR_ITEM[short[0]], short[1]
        return Goal(event, min(left, BATCH.get(event, 1)))

    def act(self, goal: Goal) -> Action:
        return next_action(self._env, goal.name)

    def observe(self, action: Any, events: Mapping[str, int]) -> None:
        self._events.update(events)

    def finished(self, goal: Goal) -> bool:
        if goal.name == "wait":
            return False
        return self._events[goal.name] >= goal.count or bool(self._lacking(goal.name))

    def _lacking(self, event: str) -> tuple[str, int] | None:
        """The first item that the event needs more of, and how many."""
        recipe, have = _FOR_EVENT[event], self._env.inventory
        if recipe.tools and not any(have.get(tool) for tool in recipe.tools):
            return recipe.tools[0], 1
        short = ((item, n - have.get(item, 0)) for item, n in recipe.uses.items())
        return next((pair for pair in short if pair[1] > 0), None)
