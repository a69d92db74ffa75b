"""Checks that execute an answer in the crafting simulator."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from omnijarvis.qa_eval.answers import STEP_NUMBER, Answer
from omnijarvis.qa_eval.checks import STATIONS
from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.minecraft.names import Mention, read
from omnijarvis.worlds.minecraft.plans import bare_steps, concrete, fit, raw_materials, steps_to
from omnijarvis.worlds.minecraft.recipes import FAMILIES, general_recipes, members, recipes
from omnijarvis.worlds.minecraft.sayings import block_of
from omnijarvis.worlds.planner import NoPlanError, execute, lacking

_GATHER = ("mine", "chop", "kill", "collect")
_ANY = (*_GATHER, "craft", "smelt", "smith", "fill", "carve", "strip", "soak")
_VERBS = {  # a word in an answer -> the recipes that it may mean
    word: verbs
    for words, verbs in {
        "mine chop dig cut punch break harvest fell shear mining chopping": (
            "mine",
            "chop",
            "collect",
        ),
        "kill hunt slay defeat killing": ("kill",),
        "craft build combine convert turn crafting": ("craft", "smelt", "smith"),
        "smelt cook bake smelting": ("smelt",),
        "smith upgrade": ("smith",),
        "gather collect find": (*_GATHER, "fill"),
        "get obtain make create fill carve strip soak": _ANY,
    }.items()
    for word in words.split()
}
_RESULT_FOLLOWS = ("for", "into", "to")
_MEANS_FOLLOW = ("with", "using", "from", "at", "in", "on", "out", "(", "use", "place", "have")


@dataclass(frozen=True)
class Order:
    """One step as it was written: a kind of action, and its product or its source."""

    verbs: tuple[str, ...]
    name: str
    count: int  # 1 where none is given: one go at the recipe
    by_metal: bool = False  # "mine 3 iron" means the ore


def parse_steps(answer: Answer) -> list[Order]:
    # Where steps are numbered, what comes before the first is an introduction.
    parts = STEP_NUMBER.split(answer.numbered)
    text = "\n".join(parts[1:] or parts)
    orders = []
    for line in re.split(r"[\n;!]|\.(?!\d)|\bthen\b|->|→", text):
        # "To make a bow, ..." only restates the goal.
        orders += _orders(re.sub(r"^\W*(in order )?to \w+ [^,:]*[,:]", "", line, flags=re.I))
    return orders


def _orders(line: str) -> list[Order]:
    reading = read(line)
    starts = {mention.start: mention for mention in reading.mentions}
    inside = {at for mention in reading.mentions for at in range(mention.start, mention.end)}
    orders: list[Order] = []
    verbs: tuple[str, ...] = ()
    clause = 0  # where in `orders` the current verb's objects begin
    means = result = False
    for at, word in enumerate(reading.words):
        if at in starts and verbs and not means:
            if result:  # "chop trees for 3 logs" is about the logs
                del orders[clause:]
            mention, result = starts[at], False
            metal = mention.name.endswith("_ingot") and "ingot" not in reading.text(mention)
            count = 1 if mention.count is None else mention.count
            orders.append(Order(verbs, mention.name, count, metal))
        elif at in inside:
            continue
        elif word in _VERBS and not (result and _VERBS[word] is _ANY and word != "make"):
            verbs, clause, means, result = _VERBS[word], len(orders), False, False
        elif word in _RESULT_FOLLOWS:
            means, result = False, bool(verbs)
        elif word in _MEANS_FOLLOW:
            means = True
        elif word == ")":
            means = False
    return orders


def _meanings(order: Order) -> Iterator[tuple[list[Recipe], int]]:
    """What the step may mean, likeliest first: recipes done together, and how often."""
    names = members(order.name)
    for name in names:
        for recipe in general_recipes().get(name, []):
            if recipe.verb in order.verbs:
                yield [recipe], -(-order.count // recipe.amount)
    source = block_of(order.name) if order.by_metal else names[0]
    fitting = [r for r in recipes() if r.verb in order.verbs]
    if "craft" not in order.verbs or order.verbs is _ANY:
        from_source = [r for r in fitting if r.source == source and not r.uses]
        if from_source:  # a mob drops all its loot; a block, only its usual drop
            yield from_source if order.verbs == ("kill",) else from_source[:1], order.count
    if order.verbs == ("smelt",):
        yield from (([r], order.count) for r in fitting if set(r.uses) <= set(names))


def run(orders: list[Order], task: "Task") -> tuple[Counter[str], list[str]] | None:
    """The inventory after the steps and what each made, or None if one cannot be done.

    What follows once the goal is in hand is taken for a summary.
    """
    stock = concrete(task.held)
    made: list[str] = []
    meanings = [list(_meanings(order)) for order in orders]
    # A crafting table should not eat the spruce planks that a spruce boat will need.
    spare = {item for ways in meanings for together, _ in ways[:1] for item in together[0].uses}
    for ways in meanings:
        if task.is_done(stock):
            break
        for together, times in ways:
            steps = [fit(recipe, times * recipe.amount, stock, spare) for recipe in together]
            if not any(lacking(step, stock) for step in steps):
                stock = execute(steps, stock)
                made.append(together[0].product)
                break
        else:
            return None
    return stock, made


@dataclass(frozen=True)
class Task:
    goal: str
    count: int
    held: Mapping[str, int]

    def is_done(self, stock: Counter[str]) -> bool:
        return sum(stock[item] for item in members(self.goal)) >= self.count

    def planned(self) -> list[str]:
        """What the planner would make, in order."""
        try:
            return [step.recipe.product for step in steps_to(self.goal, self.count, self.held)]
        except NoPlanError:
            return []


class Plan(Task):
    """Every step can be done in its turn, and the goal is in hand at the end."""

    def passes(self, answer: Answer) -> bool:
        outcome = run(parse_steps(answer), self)
        if not outcome or not self.is_done(outcome[0]):
            return False
        # A plan that makes everything would reach any goal.
        return len(outcome[1]) <= 2 * len(self.planned()) + 5


class NextStep(Task):
    """What it says to do can be done now, and the goal needs it."""

    def passes(self, answer: Answer) -> bool:
        orders = list(dict.fromkeys(parse_steps(answer)))  # a step said twice is one step
        if not orders or not (outcome := run(orders, self)):
            return False
        stock, made = outcome
        needed = self.planned()
        if all(product in needed for product in made):
            return True
        # Another wood or another recipe is fine too, if less is left to do afterwards.
        return len(replace(self, held=stock).planned()) <= len(needed) - len(made)


@dataclass(frozen=True)
class RawMaterials:
    """Only gathered things, enough to make the goal, and none to spare."""

    goal: str
    count: int

    def passes(self, answer: Answer) -> bool:
        given: dict[str, int] = {}
        for mention in answer.claims:
            if not answer.repeats(mention) and mention.name not in STATIONS:
                item = self._item(answer, mention)
                given[item] = mention.count or given.get(item, 1)
        if given == concrete(raw_materials(self.goal, self.count)):
            return True  # the usual recipes, though an unusual one may need less
        ways = general_recipes()
        if not all(item in ways and not ways[item][0].uses for item in given):
            return False
        spare = (self._enough(given | {item: count - 1}) for item, count in given.items())
        return self._enough(given) and not any(spare)

    def _item(self, answer: Answer, mention: Mention) -> str:
        meant = (m for m in FAMILIES.get(mention.name, ()) if answer.means(mention.name, m))
        named = {m.name for m in answer.claims}  # "4 birch logs and 1 log" are two things
        return next((m for m in meant if m not in named), members(mention.name)[0])

    def _enough(self, given: Mapping[str, int]) -> bool:
        return all(step.recipe.uses for step in bare_steps(self.goal, self.count, given))
