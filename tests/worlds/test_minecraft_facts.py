import random

import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.worlds.minecraft.facts import minecraft_facts
from omnijarvis.worlds.minecraft.lookup import look_up
from omnijarvis.worlds.minecraft.names import amount, read, split
from omnijarvis.worlds.minecraft.recipes import FAMILIES, ITEMS, best_tool, harvest_tools
from omnijarvis.worlds.planner import NoPlanError, by_product, execute, plan

RECIPES = minecraft_facts().recipes
USUAL = {product: ways[0] for product, ways in by_product(RECIPES).items()}


def test_recipes_carry_the_recordings_event_names():
    events = {item: USUAL[item].event for item in ("cobblestone", "stick", "iron_ingot", "beef")}
    assert list(events.values()) == [
        *("mine_block:stone", "craft_item:stick", "craft_item:iron_ingot", "kill_entity:cow")
    ]
    assert USUAL["iron_ingot"].uses == {"iron_ore": 1}
    assert (USUAL["stick"].stations, USUAL["bread"].stations) == ((), ("crafting_table",))
    assert {name for r in RECIPES for name in (r.product, *r.uses, *r.tools)} <= set(ITEMS)


def test_the_datas_wrong_tools_are_not_passed_on():
    assert (best_tool("oak_slab"), harvest_tools("oak_slab")) == ("axe", ())
    assert best_tool("blackstone_stairs") is None
    assert harvest_tools("diamond_ore")[0] == "iron_pickaxe"


def test_every_product_has_a_working_plan_unless_it_needs_treasure_or_silk_touch():
    unplanned = set()
    for product in USUAL:
        try:
            assert execute(plan(RECIPES, product, 3))[product] >= 3
        except NoPlanError:
            unplanned.add(product)
    patterns = {"creeper_banner_pattern", "mojang_banner_pattern"}
    assert unplanned == {"packed_ice", "blue_ice", "conduit", *patterns}


def test_every_name_is_read_back_with_its_amount():
    for name in [*ITEMS, *FAMILIES]:
        for count in (1, 7):
            (mention,) = read(f"I have {amount(name, count)}.").mentions
            assert (mention.name, mention.count) == (name, count)


@pytest.mark.parametrize(
    "typed",
    [
        "wooden_pickaxe",
        "Wood Pickax",
        "wood pick",
        "wooden pick axe",
        "wooden pikaxe",
        "WOODEN PICKAXES",
    ],
)
def test_an_item_is_found_however_it_is_typed(typed):
    assert look_up(f"how do i make {typed}") == ["Wooden pickaxe takes 3 planks and 2 sticks."]


@pytest.mark.parametrize(
    ("question", "facts"),
    [
        ("how do i make wood planks", ["Oak planks take 1 oak log; makes 4."]),
        ("recipe for five chests", ["5 chests take 40 planks."]),
        ("what's a furnce made of", ["Furnace takes 8 cobblestone."]),
        ("what do sheep drop", ["Sheep drops raw mutton and white wool."]),
        (
            "can i mine diamonds with a stone pick",
            ["Diamond ore needs an iron pickaxe or better.", "A stone pickaxe is too weak."],
        ),
        ("I have 2 oak planks and 2 birch planks, enough for a workbench?", ["You have enough."]),
        ("I've got 3 iron and no sticks. Can I craft an iron axe?", ["You lack 2 sticks."]),
        (
            "I have 3 birch logs. How do I get a wooden hoe?",
            ["Craft 8 birch planks, a crafting table, 4 sticks, a wooden hoe."],
        ),
        ("raw materials for a stack of torches", ["Raw materials: 16 coal and 2 logs."]),
        ("How do I craft a copper pickaxe?", ["Nothing is called copper pickaxe."]),
        ("what does a unicorn drop", ["Nothing is called unicorn."]),
        ("What is in this picture?", []),
        ("안녕", []),
    ],
)
def test_facts_are_to_the_point(question, facts):
    assert look_up(question) == facts


def test_any_jumble_of_words_gets_a_few_short_facts():
    rng = random.Random(0)
    words = split("why next enough plan raw smelt eat drop mine tool have with no many 0 3 ? , a")
    for _ in range(1500):
        things = rng.choices([*ITEMS, *FAMILIES, "creeper", "ruby", "9" * 30], k=3)
        facts = look_up(" ".join(rng.sample(words + things * 3, rng.randint(0, 7))))
        assert len(facts) <= 3 and all(fact.endswith(".") for fact in facts)


def test_a_huge_question_is_refused():
    with pytest.raises(UserError, match="4000"):
        look_up("stick " * 1000)
