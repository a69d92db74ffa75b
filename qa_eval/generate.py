"""Putting cases into words: the test set, and questions to train on."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

import yaml

from omnijarvis.configs.files import fingerprint
from omnijarvis.qa_eval.cases import Case, kinds
from omnijarvis.qa_eval.question import Question, QuestionSet
from omnijarvis.worlds.minecraft.names import NUMBER_WORDS, label, one, series
from omnijarvis.worlds.minecraft.recipes import MOB_DROPS

VERSION = 1  # raise it whenever the test questions or their grading change
WORDINGS = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_bytes())
TEST_SIZES = {
    "recipe": 400,
    "amount": 240,
    "yield": 100,
    "use": 220,
    "tool": 160,
    "tier": 50,
    "can_mine": 50,
    "mob_drop": 70,
    "dropped_by": 30,
    "block_drop": 50,
    "food": 70,
    "smelts_into": 60,
    "smelted_from": 60,
    "materials": 280,
    "suffices": 170,
    "missing": 170,
    "next_step": 250,
    "plan": 150,
    "plan_from": 150,
    "craft_failure": 200,
    "mine_failure": 20,
    "no_item": 170,
    "no_mob": 10,
    "no_food": 10,
}
_SPELLED = {number: word for word, number in NUMBER_WORDS.items()}
_CASUAL = {"wooden": "wood", "golden": "gold", "pickaxe": "pickax", "gray": "grey"}


def is_test_subject(name: str) -> bool:
    """A third of all items and mobs, which open-book training never asks about."""
    return int(fingerprint(name), 16) % 3 == 0


def questions(kind: str, subjects: Sequence[str], split: str, rng: Random) -> Iterator[Question]:
    """Without end, going through the subjects evenly, in the "train" or "test" wordings."""
    source = kinds()[kind]
    while True:
        for subject in rng.sample(subjects, len(subjects)):
            if (case := source.draw(subject, rng)) and case.reference:
                text = _word(rng.choice(WORDINGS[kind][split]), kind, subject, case, rng)
                yield Question(source.category, text, case.reference, case.check, subject)


@cache
def benchmark_questions() -> QuestionSet:
    """The test set, shuffled so that any beginning of it is a fair sample."""
    found: list[Question] = []
    for kind, size in TEST_SIZES.items():
        subjects = list(filter(is_test_subject, kinds()[kind].subjects))
        distinct: dict[str, Question] = {}
        for question in islice(questions(kind, subjects, "test", Random(kind)), 20 * size):
            distinct.setdefault(question.text, question)
            if len(distinct) == size:
                break
        found += distinct.values()
    Random(VERSION).shuffle(found)
    return QuestionSet(f"minecraft-v{VERSION}", found)


def _word(template: str, kind: str, subject: str, case: Case, rng: Random) -> str:
    """Fill in a wording as someone might type it."""
    style = rng.choices(["plain", "casual", "ids"], [6, 3, 1])[0]
    spelled = rng.random() < 0.15

    def name(item: str, count: int = 1) -> str:
        text = label(item, count)
        if kind == "mob_drop" and item in MOB_DROPS:
            return text.removeprefix("raw ")
        if style == "ids" and label(item) == item.replace("_", " ") and not kind.startswith("no_"):
            return item
        if style == "casual":
            return " ".join(_CASUAL.get(word, word) for word in text.split())
        return text

    def a(item: str) -> str:
        article = "an" if name(item)[0] in "aeiou" else "a"
        return (
            name(item)
            if one(item) == label(item) and item not in MOB_DROPS
            else f"{article} {name(item)}"
        )

    def counted(item: str, count: int) -> str:
        return f"{_SPELLED.get(count, count) if spelled else count} {name(item, count)}"

    slots = {"x": name(subject), "xs": name(subject, 2), "a": a(subject)}
    slots["n"] = counted(subject, case.count)
    if case.other:
        slots |= {"other": name(case.other), "others": name(case.other, 2)}
        slots["an_other"] = a(case.other)
    if case.held:
        slots["held"] = series(counted(item, count) for item, count in case.held.items())
    text = template.format(**slots)
    return text.lower().rstrip("?.") if style == "casual" else text[0].upper() + text[1:]
