"""The scripted Crafter player whose play the networks learn from."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from omnijarvis.worlds.crafter.rules import ACTIONS, FULL
from omnijarvis.worlds.crafter.skills import next_action, possible
from omnijarvis.worlds.crafter.strategy import DUSK, emergency, next_goal
from omnijarvis.worlds.crafter.view import View
from omnijarvis.worlds.tasks import Progress
from omnijarvis.worlds.teacher import Goal

# Chunks end to either side of DUSK, so that the next choice is clear from a blurred picture.
NIGHTFALL, MORNING = 0.42, 0.55


class CrafterTeacher:
    def __init__(self, env: Any) -> None:
        self._game = env.unwrapped.game
        self._events: Counter[str] = Counter()  # of the present chunk
        self._begin()

    def choose(self, progress: Progress) -> Goal:
        game = self._game
        goal = next_goal(progress, game.player.inventory, game.map.daylight < DUSK, self._events)
        self._begin()
        return goal

    def act(self, goal: Goal) -> int:
        return ACTIONS.index(next_action(View.of(self._game), goal.name))

    def observe(self, action: Any, events: Mapping[str, int]) -> None:
        self._events.update(events)

    def finished(self, goal: Goal) -> bool:
        view = View.of(self._game)
        have = view.inventory
        if self._events[goal.name] >= goal.count:
            return goal.name != "collect_drink" or have["drink"] == FULL
        if not possible(view, goal.name):
            return True
        if goal.name == "wait" or view.asleep:
            return False
        if goal.name == "shelter" and view.daylight > MORNING and have["health"] >= 7:
            return True
        farming = goal.name == "eat_plant"
        return self._emergency(farming) not in (None, goal.name, self._known[farming])

    def _begin(self) -> None:
        self._events = Counter()
        # Only a new danger ends a chunk: an old one was there for the chooser to see.
        self._known = self._emergency(False), self._emergency(True)

    def _emergency(self, farming: bool) -> str | None:
        game = self._game
        return emergency(game.player.inventory, game.map.daylight < NIGHTFALL, farming)
