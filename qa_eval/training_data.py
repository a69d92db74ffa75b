"""Conversations for `train vla`, which share no wording with the test set.

Open-book examples teach answering from looked-up facts, and leave out the test subjects.
Closed-book examples teach the single facts themselves, so they cover all subjects alike.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic
from omnijarvis.data_pipeline.store import Dataset
from omnijarvis.qa_eval.cases import kinds
from omnijarvis.qa_eval.frames import frame_questions
from omnijarvis.qa_eval.generate import is_test_subject, questions
from omnijarvis.qa_eval.question import SINGLE_FACTS, Question
from omnijarvis.worlds.minecraft.lookup import look_up

# Open-book, a kind that only copies its fact needs fewer examples than one that picks or decides.
OPEN_WEIGHTS = {
    "amount": 3,
    "yield": 2,
    "suffices": 3,
    "can_mine": 1.5,
    "no_item": 2,
    "plan_from": 2,
}
# Closed-book, a kind's weight is its number of subjects, times this.
CLOSED_WEIGHTS = {"amount": 0.6, "tool": 0.3, "tier": 2, "can_mine": 2, "food": 2, "mob_drop": 1.5}
CLOSED_OTHERS = {"plan": 40, "no_item": 30, "no_mob": 3, "no_food": 3}


def write_conversations(
    path: Path,
    count: int,
    seed: int = 0,
    open_share: float = 0.25,
    frames: Sequence[Dataset] = (),
    frames_each: int = 200,
) -> None:
    """Write `count` conversations as chat-format JSONL, and questions on each dataset's frames."""
    if path.exists():
        raise UserError(f"{path} exists already. Remove it, or choose another name.")
    rng = Random(seed)
    open_count = round(count * open_share)
    lines = [*islice(_open_book(rng), open_count), *islice(_closed_book(rng), count - open_count)]
    pictures = path.with_name(f"{path.stem}-frames")
    for dataset in frames:
        for question in frame_questions(dataset, pictures, frames_each, "train", seed):
            assert question.image
            image = question.image.relative_to(path.parent).as_posix()
            lines.append({**_conversation(question), "images": [image]})
    rng.shuffle(lines)
    with atomic(path) as draft:
        draft.write_text("".join(f"{json.dumps(line)}\n" for line in lines), encoding="utf-8")


def _open_book(rng: Random) -> Iterator[dict[str, Any]]:
    weights = {kind: OPEN_WEIGHTS.get(kind, 1) for kind in kinds()}
    for question in _mixture(weights, rng, whole_categories=()):
        yield {**_conversation(question), "facts": look_up(question.text)}


def _closed_book(rng: Random) -> Iterator[dict[str, Any]]:
    weights = {
        name: len(kind.subjects) * CLOSED_WEIGHTS.get(name, 1)
        for name, kind in kinds().items()
        if kind.category in SINGLE_FACTS
    }
    return map(_conversation, _mixture(weights | CLOSED_OTHERS, rng, SINGLE_FACTS))


def _mixture(
    weights: Mapping[str, float], rng: Random, whole_categories: Sequence[str]
) -> Iterator[Question]:
    """Questions in training wordings; about test subjects only within `whole_categories`."""
    streams = []
    for name in weights:
        whole = kinds()[name].category in whole_categories
        subjects = [s for s in kinds()[name].subjects if whole or not is_test_subject(s)]
        streams.append(questions(name, subjects, "train", rng))
    while True:
        yield next(rng.choices(streams, list(weights.values()))[0])


def _conversation(question: Question) -> dict[str, Any]:
    turns = {"user": question.text, "assistant": question.reference}
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()]}
