import random
from collections import Counter

import pytest

from omnijarvis.worlds.facts import Recipe
from omnijarvis.worlds.planner import NoPlanError, PlanStep, StepError, execute, plan


def way(product, amount=1, tools=(), stations=(), **uses):
    verb = "craft" if uses else "mine"
    return Recipe(f"{verb}:{product}", verb, product, amount, None, uses, tools, stations)


RECIPES = [
    way("log"),
    way("plank", 4, log=1),
    way("birch_plank", 4, birch=1),
    way("stick", 4, plank=2),
    way("stick", 4, birch_plank=2),
    way("bench", plank=4),
    way("pick", stations=("bench",), plank=3, stick=2),
    way("ore", tools=("pick", "drill")),
    way("oven", stations=("bench",), ore=2),
    way("ingot", 9, block=1),
    way("ingot", stations=("oven",), ore=1),
    way("block", ingot=9),
    way("kiln", oven=1, ingot=1),
]


def outline(*goal):
    return [(step.recipe.product, step.times) for step in plan(RECIPES, *goal)]


def test_steps_are_merged_and_leftovers_reused():
    assert outline("pick") == [("log", 3), ("plank", 3), ("bench", 1), ("stick", 1), ("pick", 1)]


def test_what_is_held_is_not_made_again():
    assert outline("ore", 3, {"drill": 1, "ore": 1}) == [("ore", 2)]
    assert outline("ore", 3, {"ore": 3}) == []
    assert outline("ore", 1, {"drill": 0})[-2:] == [("pick", 1), ("ore", 1)]


def test_another_recipe_is_taken_when_the_inventory_favours_it():
    assert outline("stick", 4, {"birch": 1}) == [("birch_plank", 1), ("stick", 1)]
    assert outline("ingot", 9, {"block": 1}) == [("ingot", 1)]
    assert execute(plan(RECIPES, "ingot", 10, {"block": 1}), {"block": 1})["ingot"] >= 10


def test_a_station_serves_before_it_is_used_up():
    assert dict(outline("kiln"))["oven"] == 1


def test_no_way_is_an_error():
    for product in ("birch_plank", "unheard_of"):
        with pytest.raises(NoPlanError):
            plan(RECIPES, product)
    with pytest.raises(NoPlanError):
        plan([way("egg", hen=1), way("hen", egg=1)], "egg")


def test_the_simulator_names_what_is_missing():
    with pytest.raises(StepError) as failure:
        execute([PlanStep(RECIPES[6])], {"plank": 1, "stick": 2})
    assert failure.value.missing == {"plank": 2, "bench": 1}


@pytest.mark.parametrize("seed", range(5))
def test_in_tangled_rules_every_reachable_thing_gets_a_plan_that_works(seed):
    rng = random.Random(seed)
    items = [f"i{n}" for n in range(14)]

    def some(most):
        return tuple(rng.sample(items, rng.randint(0, most)))

    for _ in range(20):
        recipes = [
            way(rng.choice(items), rng.randint(1, 4), some(2), some(1), **dict.fromkeys(some(2), 2))
            for _ in range(40)
        ]
        reachable = set()
        for recipe in recipes * len(items):
            has_tool = not recipe.tools or reachable & set(recipe.tools)
            if has_tool and reachable >= {*recipe.uses, *recipe.stations}:
                reachable.add(recipe.product)
        for item in items:
            for held in (Counter(), Counter(some(4))):
                try:
                    assert execute(plan(recipes, item, 3, held), held)[item] >= 3
                except NoPlanError:
                    assert item not in reachable
