"""The recipe planner, and a simulator that executes its steps. Neither knows any one game."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from omnijarvis.worlds.facts import Recipe

Ways = Mapping[str, list[Recipe]]  # product -> its recipes, the usual one first
GATHERING_COST = 5  # going out for one thing, in steps at a bench


class NoPlanError(ValueError):
    """No chain of recipes leads from the inventory to the product."""


class StepError(ValueError):
    """A step cannot be done, for want of `missing` (item -> how many more)."""

    def __init__(self, step: "PlanStep", missing: Mapping[str, int]) -> None:
        wants = ", ".join(f"{count} {item}" for item, count in missing.items())
        super().__init__(f"cannot {step.recipe.verb} {step.recipe.product} without {wants}")
        self.step, self.missing = step, missing


@dataclass(frozen=True)
class PlanStep:
    recipe: Recipe
    times: int = 1

    @property
    def count(self) -> int:
        """How many of the product the step gives."""
        return self.times * self.recipe.amount


@dataclass(frozen=True)
class _Draft:
    steps: list[PlanStep]
    missing: Counter[str]

    @property
    def cost(self) -> tuple[int, int]:
        effort = sum(1 if s.recipe.uses else GATHERING_COST * s.times for s in self.steps)
        return self.missing.total(), effort


def plan(
    recipes: Sequence[Recipe],
    product: str,
    count: int = 1,
    inventory: Mapping[str, int] | None = None,
) -> list[PlanStep]:
    """Steps, one for each thing made and in executable order, that end with `count` in hand.

    Tools and stations are inventory items. The plan is empty if the inventory has enough, and
    `NoPlanError` is raised if there is no way. It takes the usual recipes, except where
    another turns the inventory to better use.
    """
    stock = +Counter(inventory or {})
    ways = by_product(recipes)
    given = set(stock)  # what the plan may rest on without knowing how to make more
    while True:
        draft = _search(ways, product, count, stock, given)
        if not draft.missing:
            return draft.steps
        if given.isdisjoint(draft.missing):
            raise NoPlanError(f"no recipes lead to {count} {product}")
        given -= set(draft.missing)


def lacking(step: PlanStep, inventory: Mapping[str, int]) -> dict[str, int]:
    """What the inventory is short of for this step: item -> how many more."""
    recipe = step.recipe
    wanted = Counter({item: count * step.times for item, count in recipe.uses.items()})
    wanted |= Counter(recipe.stations)
    if recipe.tools and not any(inventory.get(tool, 0) > 0 for tool in recipe.tools):
        wanted |= Counter(recipe.tools[:1])
    return dict(wanted - Counter(inventory))


def execute(steps: Iterable[PlanStep], inventory: Mapping[str, int] | None = None) -> Counter[str]:
    """The inventory after the steps. Raises `StepError` at the first that cannot be done."""
    held = Counter(inventory or {})
    for step in steps:
        if missing := lacking(step, held):
            raise StepError(step, missing)
        held.subtract({item: count * step.times for item, count in step.recipe.uses.items()})
        held[step.recipe.product] += step.count
    return +held


def by_product(recipes: Iterable[Recipe]) -> dict[str, list[Recipe]]:
    ways = defaultdict(list)
    for recipe in recipes:
        ways[recipe.product].append(recipe)
    return dict(ways)


def _search(ways: Ways, product: str, count: int, stock: Counter[str], given: set[str]) -> _Draft:
    """Start from the usual recipes, and swap in others for as long as that lowers the cost."""

    def attempt(preferred: Mapping[str, Recipe]) -> _Draft:
        return _schedule(_order(ways, preferred, product, given), product, count, stock)

    preferred: dict[str, Recipe] = {}
    best = attempt(preferred)
    while True:
        for change in _changes(ways, best.steps, stock):
            if (draft := attempt(preferred | change)).cost < best.cost:
                best, preferred = draft, preferred | change
                break
        else:
            return best


def _order(
    ways: Ways, preferred: Mapping[str, Recipe], product: str, given: set[str]
) -> list[tuple[Recipe, str | None]]:
    """One recipe, with its tool, for all that `product` may need; each follows what it needs."""
    chosen: dict[str, tuple[Recipe, str | None]] = {}
    path: set[str] = set()
    dead_ends: set[str] = set()

    def reach(item: str) -> bool:
        if item in chosen:
            return True
        if item in path:
            return False
        if item not in dead_ends:
            path.add(item)
            first = [preferred[item]] if item in preferred else []
            found = any(map(adopt, first + ways.get(item, [])))
            path.remove(item)
            if found:
                dead_ends.clear()  # some were dead only because this item was still on the path
                return True
            dead_ends.add(item)
        return item in given

    def adopt(recipe: Recipe) -> bool:
        held = (tool for tool in recipe.tools if tool in given)
        tool = next(held, None) or next(filter(reach, recipe.tools), None)
        possible = (
            (tool is not None or not recipe.tools)
            and all(station in given or reach(station) for station in recipe.stations)
            and all(map(reach, recipe.uses))
        )
        if possible:
            chosen[recipe.product] = (recipe, tool)
        return possible

    reach(product)
    return list(chosen.values())


def _schedule(
    order: list[tuple[Recipe, str | None]], product: str, count: int, stock: Counter[str]
) -> _Draft:
    """Work out the amounts from the goal backwards."""
    needed = Counter({product: count})
    steps = []
    for recipe, tool in reversed(order):
        short = needed[recipe.product] - stock[recipe.product]
        if short <= 0:
            continue
        step = PlanStep(recipe, -(-short // recipe.amount))
        steps.append(step)
        needed[recipe.product] -= short
        needed.update({item: amount * step.times for item, amount in recipe.uses.items()})
        needed |= Counter(filter(None, (tool, *recipe.stations)))
    return _Draft(steps[::-1], needed - stock)


def _changes(ways: Ways, steps: list[PlanStep], stock: Counter[str]) -> Iterator[dict[str, Recipe]]:
    """Other recipes for the plan's products that draw on something held, within two steps."""
    others = [r for s in steps for r in ways[s.recipe.product] if r is not s.recipe]
    inputs = {item for recipe in others for item in recipe.uses}
    made_from = {item: {i for r in ways.get(item, []) for i in r.uses} for item in inputs}
    for held in stock:
        near = [r for r in others if any(i == held or held in made_from[i] for i in r.uses)]
        # Together first: moving one product to another wood may save nothing on its own.
        if len(near) > 1:
            yield {recipe.product: recipe for recipe in reversed(near)}
        yield from ({recipe.product: recipe} for recipe in near)
