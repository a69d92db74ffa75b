"""What makes an answer right. Each question carries one of these checks."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from omnijarvis.qa_eval.answers import NEGATIONS, Answer
from omnijarvis.worlds.minecraft.names import ORDINARY, Mention, is_count, stem
from omnijarvis.worlds.minecraft.recipes import FAMILIES, TIERS, members

STATIONS = ("crafting_table", "furnace", "smithing_table")
_TOOLS = {m: kind for kind in ("pickaxe", "axe", "shovel", "hoe", "sword") for m in FAMILIES[kind]}
_LACK = re.compile(r"lack\w*|missing|need\w*|short|require\w*|no|without|dont|not|forgot")
_HAVE = re.compile(r"have|has|had|got|hold\w*")
_DENIAL = re.compile(
    r"\bno such\b|\b(doesnt|dont|not) (actually |really )?exist|\bthere (is|are) no\b|^no\b"
    r"|\b(theres no|there isnt|nothing is called|no recipe|nonexistent)\b"
    r"|\b(not|isnt|arent) (an? )?(real|actual|valid|item|thing|mob|craftable|part of|in the game"
    r"|in minecraft|in vanilla)\b|\b(cannot|cant|not possible to) (be )?(craft|ma[kd]e)"
)


class Check(Protocol):
    def passes(self, answer: Answer) -> bool: ...


def verdict(answer: Answer) -> bool | None:
    """Whether the answer says yes or no; None if it says neither, or both."""
    text = answer.text
    yes = re.search(r"\b(yes|yeah|yep)\b|^(sure|true)\b", text)
    no = re.search(r"\b(no|nope)( [^\w\s]| \n| or\b|$)|^(no|false)\b", text)
    if yes or no:
        return None if yes and no else bool(yes)
    refusing = re.search(r"\b(lack\w*|missing|short|insufficient|too weak|\d+ more)\b", text)
    if re.search(r"\bnothing\b", text):
        return True
    if refusing or NEGATIONS & set(answer.reading.words):
        return False
    agreeing = r"\b(you can|it can|enough|sufficient|suffices|works|will work|have everything)\b"
    return True if re.search(agreeing, text) else None


@dataclass(frozen=True)
class YesNo:
    expected: bool

    def passes(self, answer: Answer) -> bool:
        return verdict(answer) is self.expected


@dataclass(frozen=True)
class Ingredients:
    """All of one option with its amounts (None: any), and nothing that is in no option."""

    options: Sequence[Mapping[str, int | None]]

    def passes(self, answer: Answer) -> bool:
        known = {item for option in self.options for item in option}
        for mention in answer.claims:
            harmless = answer.repeats(mention) or mention.name in STATIONS
            if not harmless and not any(answer.means(mention.name, item) for item in known):
                return False
        return any(
            all(self._states(answer, item, count) for item, count in option.items())
            for option in self.options
        )

    def _states(self, answer: Answer, item: str, count: int | None) -> bool:
        said = [m for m in answer.claims if answer.means(m.name, item) and not _subject(answer, m)]
        counts = [m.count for m in said if m.count is not None]
        if not counts and not any(answer.is_plural(m) for m in said):
            counts = [1]
        # "1 stick in the middle and 1 stick below" makes 2.
        return bool(said) and (count is None or set(counts) == {count} or sum(counts) == count)


def _subject(answer: Answer, mention: Mention) -> bool:
    """In "red wool takes 1 white wool", the first is no ingredient."""
    return any(mention.name == m.name for m in answer.asked.mentions)


@dataclass(frozen=True)
class Number:
    """One of `values` and no other, said of `item` or on its own."""

    values: Sequence[float]
    item: str | None = None

    def passes(self, answer: Answer) -> bool:
        about = [m for m in answer.claims if self.item and answer.means(m.name, self.item)]
        stated = {float(m.count) for m in about if m.count is not None} or answer.loose_numbers()
        if not stated and any(answer.reading.words[m.start - 1] in ("a", "an") for m in about):
            stated = {1.0}
        return len(stated) == 1 and stated <= set(self.values)


@dataclass(frozen=True)
class Names:
    """At least one of `accepted`, and nothing but those and the `tolerated`."""

    accepted: Sequence[str]
    tolerated: Sequence[str] = ()
    loosely: bool = False  # whether "swords" will do for "iron sword"

    def passes(self, answer: Answer) -> bool:
        found = False
        for mention in answer.claims:
            if self._among(answer, mention.name, self.accepted) and not answer.copies(mention):
                found = True
            elif not answer.repeats(mention) and not self._among(
                answer, mention.name, [*self.tolerated, *STATIONS]
            ):
                return False
        return found

    def _among(self, answer: Answer, said: str, names: Sequence[str]) -> bool:
        return any(answer.means(said, n) or (self.loosely and n in members(said)) for n in names)


@dataclass(frozen=True)
class Tool:
    """This kind of tool and no other; with a `tier`, that must be the weakest one named."""

    kind: str
    tier: str | None = None

    def passes(self, answer: Answer) -> bool:
        tools = [m.name for m in answer.claims if members(m.name)[0] in _TOOLS]
        if any(_TOOLS[members(name)[0]] != self.kind for name in tools):
            return False
        if self.tier is None:
            return bool(tools)
        tiers = {name.partition("_")[0] for name in tools if name in _TOOLS}
        # A bare "stone" or "iron or better" names a tier too.
        bare = {stem(answer.reading.text(m)) for m in answer.claims if not answer.copies(m)}
        tiers |= {tier for tier in TIERS if stem(tier) in bare}
        return min(tiers, key=TIERS.index, default=None) == self.tier


@dataclass(frozen=True)
class Missing:
    """Names exactly what is lacking. An amount, if given, is the shortfall or the total."""

    items: Mapping[str, Sequence[int]]  # empty: the right answer is that nothing is

    def passes(self, answer: Answer) -> bool:
        if not self.items:
            return verdict(answer) is True
        said = self._lacking(answer)
        right = {
            mention: item
            for mention in said
            for item, counts in self.items.items()
            if answer.means(mention.name, item) and mention.count in (None, *counts)
        }
        return (
            not answer.text.startswith("yes")
            and set(right.values()) == set(self.items)
            and all(mention in right for mention in said)
        )

    def _lacking(self, answer: Answer) -> list[Mention]:
        """The mentions that are not about what the asker has, or is trying to make."""
        words, found = answer.reading.words, []
        for mention in answer.reading.mentions:
            role, since = "", mention.start
            while not role and (since := since - 1) >= 0 and words[since] not in (".", "!"):
                if _HAVE.fullmatch(words[since]):
                    negated = NEGATIONS & set(words[max(since - 1, 0) : since])
                    role = "lack" if negated else "have"
                elif _LACK.fullmatch(words[since]):
                    role = "lack"
            wanted = any(answer.means(mention.name, item) for item in self.items)
            if role == "have" or (answer.repeats(mention) and not wanted and mention.count is None):
                continue
            if role or not answer.repeats(mention) or _named_as_missing(answer, mention):
                found.append(mention)
        return found


def _named_as_missing(answer: Answer, mention: Mention) -> bool:
    """Something from the question is offered as the answer, not just talked about."""
    words = answer.reading.words
    if any(map(_LACK.fullmatch, set(words[mention.end : mention.end + 3]) - NEGATIONS)):
        return True
    named = {at for m in answer.reading.mentions for at in range(m.start, m.end)}
    rest = {word for at, word in enumerate(words) if at not in named and word.isalpha()}
    return rest <= {"a", "an", "and", "the", "more", "no", "just", "only"}


@dataclass(frozen=True)
class Denial:
    """Says that the thing does not exist, and gives no recipe for it."""

    def passes(self, answer: Answer) -> bool:
        invents = any(mention.count for mention in answer.claims)
        return bool(_DENIAL.search(answer.text)) and not invents


@dataclass(frozen=True)
class Choice:
    """Matches the pattern `right`, once any match of `wrong` is ruled out."""

    right: str
    wrong: str

    def passes(self, answer: Answer) -> bool:
        return bool(re.search(self.right, answer.text)) and not re.search(self.wrong, answer.text)


@dataclass(frozen=True)
class Keywords:
    """For references that name nothing of the game's: their numbers, or half their key words."""

    words: Sequence[str]

    def passes(self, answer: Answer) -> bool:
        said = Counter(key_words(answer.reading.words))
        if numbers := set(filter(is_count, self.words)):
            return (
                set(filter(is_count, said)) - set(answer.asked.words) | (numbers & set(said))
                == numbers
            )
        hits = sum(word in said for word in self.words)
        new = set(said) - set(key_words(answer.asked.words))
        return 2 * hits >= len(self.words) and len(new) <= 3 * len(self.words) + 3


def key_words(words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(stem(w) for w in words if w.isalnum() and w not in ORDINARY))
