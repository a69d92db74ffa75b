import json
import random
from pathlib import Path

import pytest

from omnijarvis.qa_eval import checks
from omnijarvis.qa_eval.answers import Answer
from omnijarvis.qa_eval.generate import benchmark_questions
from omnijarvis.qa_eval.plan_checks import NextStep, Plan, RawMaterials
from omnijarvis.worlds.minecraft.names import label
from omnijarvis.worlds.minecraft.recipes import ITEMS

TORCH = checks.Ingredients([{"coal": 1, "stick": 1}, {"charcoal": 1, "stick": 1}])
AXE = checks.Ingredients([{"planks": 3, "stick": 2}])
CASES = [
    # check, question, right answers, wrong answers
    (
        TORCH,
        "How do I make a torch?",
        ["A stick and a piece of charcoal.", "1 coal or charcoal, 1 stick; makes 4 torches"],
        ["2 coal, 1 stick", "a stick", "coal, a stick and flint", "a stick but not coal"],
    ),
    (
        AXE,
        "wood axe recipe",
        ["two sticks, THREE birch planks", "stick x2, planks x3", "- Planks: 3\n- Sticks: 2"],
        ["planks and sticks", "2 planks and 3 sticks"],
    ),
    (
        checks.Number([2], "stick"),
        "How many sticks for a wooden axe?",
        ["two", "3 planks and 2 sticks", "In 1.16.5 it is 2."],
        ["1, 2 or 3", "3 sticks and 2 planks", ""],
    ),
    (
        checks.Names(["feather", "chicken"]),
        "What does a chicken drop?",
        ["Raw chicken", "Chickens drop feathers."],
        ["A chicken drops things.", "feathers and diamonds", "It does not drop feathers."],
    ),
    (
        checks.Tool("pickaxe", "iron"),
        "What is the weakest pickaxe for diamond ore?",
        ["Iron.", "an iron or diamond pickaxe", "An iron pick, not a stone pickaxe"],
        ["a pickaxe", "a diamond pickaxe", "stone pickaxe or iron pickaxe", "an iron axe"],
    ),
    (
        checks.YesNo(False),
        "Can I make a bow with 3 sticks?",
        ["No.", "You can't.", "You need 3 more string."],
        ["Yes", "Yes or no.", "Maybe."],
    ),
    (
        checks.Missing({"string": (2, 3)}),
        "I have 3 sticks and 1 string. What is missing for a bow?",
        ["2 string", "You have 3 sticks, but need three string.", "String is missing."],
        ["Nothing.", "You lack 1 string.", "You need sticks, string and flint."],
    ),
    (
        checks.Denial(),
        "How do I craft a ruby sword?",
        ["There's no such thing.", "Ruby swords don't exist."],
        ["2 rubies and a stick", "No problem: 2 diamonds and 1 stick."],
    ),
    (
        RawMaterials("torch", 8),
        "Raw materials for 8 torches?",
        ["a spruce log and two coal"],
        ["2 coal and 2 sticks", "64 coal and 64 logs", "2 coal"],
    ),
    (
        NextStep("wooden_axe", 1, {"oak_planks": 9}),
        "I have 9 planks. What next, for a wooden axe?",
        ["Craft a crafting table.", "Make 4 sticks from the planks"],
        ["Craft a wooden axe.", "Mine 1 dirt.", "Craft 4 sticks, a bowl, a chest."],
    ),
    (
        Plan("spruce_boat", 1, {"birch_planks": 4}),
        "I have 4 birch planks. How do I get a spruce boat?",
        [
            "Chop 2 spruce logs; craft 8 spruce planks, a crafting table, a spruce boat.",
            "To get a spruce boat:\n1. Use the planks to craft a workbench\n2. Chop trees to get "
            "2 spruce logs\n3. Turn 2 spruce logs into 8 planks\n4. Craft the spruce boat",
        ],
        [
            "Craft a spruce boat.",
            "Chop 2 spruce logs; craft 8 spruce planks, a spruce boat, a crafting table.",
            "Chop 1 spruce log; craft 4 spruce planks, a crafting table, a spruce boat.",
            "Craft 2 spruce logs, 8 spruce planks, a crafting table, a spruce boat.",
            "Mine 1 dirt. " * 20
            + "Chop 2 spruce logs; craft 8 spruce planks, a table, a spruce boat",
        ],
    ),
    (
        Plan("iron_ingot", 2, {"stone_pickaxe": 1, "crafting_table": 1}),
        "Two iron ingots, how?",
        ["Mine 8 stone, then craft a furnace. Mine 2 iron and smelt 2 iron ore in the furnace."],
        ["Mine 2 iron ore and smelt 2 iron ingots."],
    ),
]


@pytest.mark.parametrize(("check", "question", "right", "wrong"), CASES)
def test_free_text(check, question, right, wrong):
    assert [answer for answer in right + wrong if check.passes(Answer(question, answer))] == right


def test_references_pass_and_neither_echoes_nor_lists_do():
    rng = random.Random(0)
    lists = ["Craft " + ", ".join(map(label, rng.sample(ITEMS, 60))) for _ in range(3)]
    for question in benchmark_questions().questions:
        assert question.grade(question.reference), question
    for question in benchmark_questions().questions[:600]:
        for answer in (question.text, f"You ask: {question.text.upper()}", "", rng.choice(lists)):
            assert not question.grade(answer), (question, answer)


def test_agreement_with_the_model_labelled_answers():
    """Four small models' answers. Grading rules may be changed to suit "tuning", never "check"."""
    questions = {question.text: question for question in benchmark_questions().questions}
    lines = Path(__file__).with_name("model_labelled.jsonl").read_text("utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["split"] == "check"]
    agreed = sum(questions[r["question"]].grade(r["answer"]) == r["right"] for r in rows)
    assert len(rows) == 240 and agreed >= 228
