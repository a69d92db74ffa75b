"""What anyone can read in a game's manual: its recipes, and what people call things."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product


@dataclass(frozen=True)
class Recipe:
    """One way to get something: mining, crafting, smelting, placing or killing."""

    event: str  # what the game logs when it is done
    verb: str  # "mine", "craft", ...
    product: str
    amount: int = 1
    source: str | None = None  # the block or creature that it is got from
    uses: Mapping[str, int] = field(default_factory=dict)
    tools: tuple[str, ...] = ()  # any one will do, cheapest first; not used up
    stations: tuple[str, ...] = ()  # all must be at hand; not used up


@dataclass(frozen=True)
class Phrase:
    """Ways to ask for one activity. "{n}" stands where an amount, or "some", may go."""

    commands: tuple[str, ...]  # "chop {n} wood"; the first is the plainest
    wants: tuple[str, ...] = ()  # "{n} wood", to follow "I need"
    unseen_commands: tuple[str, ...] = ()  # kept for evaluation
    unseen_wants: tuple[str, ...] = ()


@dataclass(frozen=True)
class Facts:
    recipes: Sequence[Recipe]  # for each product, the usual way comes first
    phrases: Mapping[str, Phrase] = field(default_factory=dict)  # by event, goal or task name
    needs: Mapping[str, str] = field(default_factory=dict)  # goal -> the vital that it restores
    reasons: Mapping[str, str] = field(default_factory=dict)  # goal -> why, if no recipe says
    impossible: Sequence[str] = ()  # things people ask for that this game lacks
    look_up: Callable[[str], list[str]] | None = None  # a question -> the facts that bear on it


def crossed(verbs: str, nouns: str, more: str = "", wanted: bool = True) -> Phrase:
    """Cross verbs with nouns. In each list, "," separates and what follows "|" is unseen."""
    (verb, new_verb), (noun, new_noun), (extra, new_extra) = map(word_lists, (verbs, nouns, more))
    unseen = (*product(new_verb, noun + new_noun), *product(verb[:3], new_noun))
    return Phrase(
        commands=(*map(" ".join, product(verb, noun)), *extra),
        wants=noun if wanted else (),
        unseen_commands=(*map(" ".join, unseen), *new_extra),
        unseen_wants=new_noun if wanted else (),
    )


def word_lists(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    seen, _, unseen = text.partition("|")
    first, second = (
        tuple(word.strip() for word in part.split(",") if word.strip()) for part in (seen, unseen)
    )
    return first, second
