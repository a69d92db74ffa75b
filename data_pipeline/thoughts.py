"""Thoughts in hindsight: from what is held, to what is missing, to what comes next.

What the player did next is known, but a thought states only what could be known before it.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from omnijarvis.data_pipeline.memory import Memory
from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.planner import NoPlanError, PlanStep, plan
from omnijarvis.worlds.tasks import Objective, Progress
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.wording import Wording, pick, spoken

LOW = 4  # a vital at or below this is a reason in itself

# The first form of each is the usual one, so that the model's likeliest thought is well defined.
FORMS = (
    *["To {aim}: {why}, so {do}."] * 5,
    "To {aim}: {why}. Next, {do}.",
    "To {aim}: {why}; I will {do}.",
    "I want to {aim}. Since {why}, I should {do}.",
    "My aim is to {aim}, and {why}, so I {do}.",
)
FINISHED = (*["The task is done, so wait."] * 3, "All done; I will wait.")


class Thinker:
    def __init__(self, wording: Wording) -> None:
        self.wording, self.facts = wording, wording.facts
        self.recipes = {recipe.event: recipe for recipe in reversed(self.facts.recipes)}
        self.depth = cache(self._depth)

    def deed(self, intent: Goal | None) -> str:
        return self.wording.command(intent.name, intent.count) if intent else "look around"

    def think(
        self,
        progress: Progress | None,
        intent: Goal | None,
        held: Mapping[str, int],
        memory: Memory,
        rng: np.random.Generator,
    ) -> str:
        """`progress` is None for an instruction that the world's words do not cover."""
        if progress is None:
            return f"Next, {self.deed(intent)}." if intent else ""
        if progress.done:
            return pick(rng, FINISHED)
        aim = progress.open[0]
        why = self._why(progress, aim, intent, held)
        last = memory.recent[-1] if memory.recent else None
        if last and last.lost:
            why = f"I lost {spoken(last.lost[0])} and {why}"
        elif last and last.hurt:
            why = f"I was hurt and {why}"
        elif last and not last.events and memory.totals and intent and intent.name == aim.event:
            why = f"no luck yet, but {why}"
        goal = self.wording.command(aim.event, 1 if aim.until else aim.count)
        return pick(rng, FORMS).format(aim=goal, why=why, do=self.deed(intent))

    def _why(
        self, progress: Progress, aim: Objective, intent: Goal | None, held: Mapping[str, int]
    ) -> str:
        if intent is None:
            return "what I need is not in reach"
        wanted = intent.name in (aim.event, *aim.also)
        vital = self.facts.needs.get(intent.name)
        if vital and (not wanted or held.get(vital, 0) <= LOW):
            return f"my {spoken(vital)} is {held.get(vital, 0)}"
        if intent.name in self.facts.reasons:
            return self.facts.reasons[intent.name]
        recipe = self.recipes.get(intent.name)
        if wanted and aim.count and aim.count > 1:
            return f"I am at {progress.counts[aim]}"
        if wanted:
            needs = [*recipe.uses, *[t for t in recipe.tools if held.get(t)][:1]] if recipe else []
            have = " and ".join(_amount(item, held) for item in needs[:3])
            return f"I have {have}" if have else "nothing is missing"
        if recipe is None:
            return "something else comes first"
        have = f"I have {_amount(recipe.product, held)}"
        user = self._user(recipe.product, self.recipes.get(aim.event), held)
        return f"{have} and {_act(user)} needs it" if user and user.event != aim.event else have

    def _user(self, item: str, goal: Recipe | None, held: Mapping[str, int]) -> Recipe | None:
        """The first step on the way to `goal` that calls for `item`."""
        recipes = (step.recipe for step in self._plan(goal, held))
        return next((r for r in recipes if item in (*r.uses, *r.tools, *r.stations)), None)

    def _plan(self, goal: Recipe | None, held: Mapping[str, int]) -> list[PlanStep]:
        if goal is None:
            return []
        try:
            return plan(self.facts.recipes, goal.product, held.get(goal.product, 0) + 1, held)
        except NoPlanError:
            return []

    def _depth(self, event: str) -> int:
        """How many steps it takes to bring an event about from nothing; 0 if no recipe says."""
        return len(self._plan(self.recipes.get(event), {}))


def _amount(item: str, held: Mapping[str, int]) -> str:
    return f"{held.get(item) or 'no'} {spoken(item)}"


def _act(recipe: Recipe) -> str:
    return spoken(recipe.source) if recipe.source else f"the {spoken(recipe.product)}"
