"""Instructions that call for a question or a refusal instead of action, and the replies."""

import re

import numpy as np

from omnijarvis.worlds.facts import Facts
from omnijarvis.worlds.wording import COMMAND_FRAMES, pick

# (verbs, what they lack, the question). In each list, every fourth is kept for evaluation.
_VAGUE = (
    (
        ("get", "collect", "gather", "go grab", "get me", "bring me", "find", "fetch me", "mine"),
        ("some", "it", "that", "a couple", "more", "something", "them", "that stuff", "a few"),
        "What should I get?",
    ),
    (
        ("make", "craft", "build", "put together", "make me", "create"),
        ("one", "it", "something", "a thing", "a tool", "that", "another", "whatever it was"),
        "What should I make?",
    ),
    (
        ("place", "put down", "set up", "drop"),
        ("it", "one", "something", "the thing", "that"),
        "What should I place?",
    ),
    (
        ("kill", "attack", "fight", "get rid of", "defeat"),
        ("it", "that", "them", "that thing", "something"),
        "What should I attack?",
    ),
    (
        ("do", "try", "finish", "sort out", "start"),
        ("it", "that", "something", "the usual", "the thing", "what I said"),
        "What should I do?",
    ),
)
REFUSAL = "That cannot be done in this world. What should I do instead?"


def _part(options: tuple[str, ...] | list[str], unseen: bool) -> list[str]:
    return [option for i, option in enumerate(options) if (i % 4 == 3) == unseen]


def unclear(facts: Facts, rng: np.random.Generator, unseen: bool = False) -> tuple[str, str]:
    """An instruction that is vague or impossible, and what to answer."""
    frame = pick(rng, COMMAND_FRAMES[unseen])
    impossible = _part(list(facts.impossible), unseen)
    if impossible and rng.random() < 0.55:
        return frame.format(pick(rng, impossible)), REFUSAL
    verbs, objects, question = pick(rng, _VAGUE)
    new_verb = unseen and rng.random() < 0.5
    verb = pick(rng, _part(verbs, new_verb))
    return frame.format(f"{verb} {pick(rng, _part(objects, unseen and not new_verb))}"), question


def clarified(instruction: str, question: str, reply: str) -> str:
    """The task once the user has replied. Only the question's last sentence is kept."""
    return f"{instruction} / {re.split(r'(?<=[.!]) ', question)[-1]} / {reply}"
