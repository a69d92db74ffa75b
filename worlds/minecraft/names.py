"""Minecraft's items and mobs in running text: writing their names, and finding them again."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from omnijarvis.worlds.minecraft.recipes import DATA, FAMILIES, ITEMS, MOB_DROPS, TABLES, WOODS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = TABLES["numbers"].split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMBER_WORDS = {w: n for n, w in enumerate(_UNITS)} | {w: 20 + 10 * n for n, w in enumerate(_TENS)}
_MULTIPLES = {"dozen": 12, "stack": 64, "stacks": 64}
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+|[^\w\s'’*`\"-]|\n")  # noqa: RUF001
_SPELLINGS = {"wooden": "wood", "golden": "gold", "grey": "gray", "armour": "armor"}
_OTHER_WORDS = {
    "pickaxe": ("pickax", "pick"),
    "axe": ("ax",),
    "shovel": ("spade",),
    "leggings": ("pants",),
    "chestplate": ("chest piece",),
}
_BETWEEN_COUNT_AND_NAME = word_set(
    "x × more extra additional of piece pieces block blocks unit units raw any the"  # noqa: RUF001
)
_LONGEST_NAME = 6
ORDINARY = word_set(TABLES["ordinary"])


@dataclass(frozen=True)
class Mention:
    name: str  # an item, a mob or a family such as "planks"
    count: int | None
    start: int  # its words
    end: int
    count_at: int | None = None


@dataclass(frozen=True)
class Reading:
    words: tuple[str, ...]  # lower case, with punctuation, and numbers as digits
    mentions: tuple[Mention, ...]

    def text(self, mention: Mention) -> str:
        return " ".join(self.words[mention.start : mention.end])


def label(name: str, count: int = 1) -> str:
    """An item's name as people write it, in the plural unless `count` is 1."""
    text = TABLES["labels"].get(name) or name.replace("_", " ")
    if count == 1 or not _countable(text):
        return text
    if text.endswith("y") and text[-2] not in "aeiou":
        return f"{text[:-1]}ies"
    return text + ("es" if text.endswith(("ch", "sh", "x", "to")) else "s")


def one(name: str) -> str:
    """With "a" or "an", unless the name takes none."""
    text = label(name)
    return f"{'an' if text[0] in 'aeiou' else 'a'} {text}" if _countable(text) else text


def amount(name: str, count: int) -> str:
    return f"{count} {label(name, count)}"


def amounts(items: Mapping[str, int]) -> str:
    return series(amount(name, count) for name, count in items.items())


def series(parts: Iterable[str], last: str = "and") -> str:
    *most, final = parts
    return f"{', '.join(most)} {last} {final}" if most else final


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def is_count(word: str) -> bool:
    return word.isdecimal() and len(word) <= 9


def split(text: str) -> list[str]:
    """Words and punctuation marks, in lower case and with numbers as digits."""
    words: list[str] = []
    before = ""
    for word in _WORD.findall(re.sub(r"['’]|minecraft:", "", text.casefold())):  # noqa: RUF001
        if before in _TENS and word in _UNITS[1:10]:
            words[-1] = str(NUMBER_WORDS[before] + NUMBER_WORDS[word])
        elif word in _MULTIPLES and words and (words[-1] == "a" or is_count(words[-1])):
            words[-1] = str(_MULTIPLES[word] * (1 if words[-1] == "a" else int(words[-1])))
        else:
            words.append(str(NUMBER_WORDS.get(word, word)))
        before = word
    return words


@lru_cache(maxsize=4096)
def read(text: str, forgiving: bool = False) -> Reading:
    """Find the names in a text, each with its amount. A forgiving reading mends typing errors."""
    words = split(text)
    if forgiving:
        words = _mend(words)
    spans = _spans(words)
    starts = {start for _, start, _ in spans}
    mentions: list[Mention] = []
    for name, start, end in spans:
        at = start - 1
        while at > 0 and words[at] in _BETWEEN_COUNT_AND_NAME:
            at -= 1
        taken = bool(mentions) and (mentions[-1].count_at == at or mentions[-1].end > at)
        if at < 0 or taken or not is_count(words[at]):
            # "stick x2", "stick (2)" and "stick: 2", but not "torch: 1 coal"
            mark, number = [*words[end : end + 2], "", ""][:2]
            follows = mark in ("x", "×") or (mark in ("(", ":", "=") and end + 2 not in starts)  # noqa: RUF001
            at = end + 1 if follows and is_count(number) else -1
        found = (int(words[at]), at) if at >= 0 else (None, None)
        mentions.append(Mention(name, found[0], start, end, found[1]))
    return Reading(tuple(words), tuple(mentions))


def _countable(text: str) -> bool:
    compound = " of " in text or " on a " in text or " and " in text
    return not (compound or text.endswith("s") or text.split()[-1] in TABLES["uncounted"])


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for a word's singular and plural, and for "wood" and "wooden"."""
    word = _SPELLINGS.get(word, word)
    word = re.sub(r"(?<=ch|sh|ss|to)es$|(?<=x)es$|(?<=[^s])s$", "", word)
    return re.sub(r"ie$", "y", word)


def _key(words: Iterable[str]) -> str:
    """Without spaces, so that "sugarcane" and "pick axe" are found."""
    return "".join(map(stem, words))


@cache
def _spellings() -> dict[str, str]:
    """Each way to write a name -> the name. Where two share a key, the earlier has it."""
    ways = {label(name): name for name in ITEMS}
    plain = [(name.replace("_", " "), name) for name in [*ITEMS, *MOB_DROPS, *FAMILIES]]
    shown = [(item["displayName"], item["name"]) for item in DATA.items_list[1:]]
    nicknames = [(nick, name) for name, nicks in TABLES["nicknames"].items() for nick in nicks]
    for text, name in plain + shown + nicknames:
        ways.setdefault(text, name)
    for name in [*ITEMS, *FAMILIES]:
        first, _, last = name.rpartition("_")
        for other in _OTHER_WORDS.get(last, ()):
            if first or other != "pick":  # which alone is a verb
                ways.setdefault(f"{first} {other}", name)
        if first in WOODS:
            ways.setdefault(f"{first} wood {last}", name)
    return ways


@cache
def _names() -> dict[str, str]:
    return {_key(split(text)): name for text, name in reversed(_spellings().items())}


@cache
def _vocabulary() -> list[str]:
    return sorted({word for text in _spellings() for word in split(text) if len(word) > 3})


def _spans(words: list[str]) -> list[tuple[str, int, int]]:
    """(name, start, end) of the longest names, from the left."""
    names, stems, spans, start = _names(), list(map(stem, words)), [], 0
    while start < len(words):
        longest = _LONGEST_NAME if len(words[start]) > 2 else 1  # "do or" is no door
        for end in range(min(start + longest, len(words)), start, -1):
            if name := names.get("".join(stems[start:end])):
                spans.append((name, start, end))
                start = end - 1
                break
        start += 1
    return spans


@lru_cache(maxsize=4096)
def _nearest(word: str) -> tuple[str, float]:
    # Typing errors seldom touch the first letter, and "copper" is not a mistyped "hopper".
    alike = [w for w in _vocabulary() if w[0] == word[0] and abs(len(w) - len(word)) < 3]
    best = difflib.get_close_matches(word, alike, n=1, cutoff=0.8)
    return (best[0], difflib.SequenceMatcher(None, word, best[0]).ratio()) if best else (word, 0.0)


def _mend(words: list[str]) -> list[str]:
    """Respell a word if it is very near a name, or near enough and completes a longer one."""
    words = list(words)
    known = {at for _, start, end in _spans(words) for at in range(start, end)}
    for at, word in enumerate(words):
        if at in known or len(word) < 4 or not word.isalpha() or word in ORDINARY:
            continue
        guess, likeness = _nearest(word)
        if not likeness:
            continue
        left = max(at - _LONGEST_NAME, 0)
        trial = [*words[left:at], guess, *words[at + 1 : at + _LONGEST_NAME]]
        sizes = [end - start for _, start, end in _spans(trial) if start <= at - left < end]
        very_near = len(word) > 4 and (likeness > 0.87 or sorted(word) == sorted(guess))
        if sizes and (sizes[0] > 1 or very_near):
            words[at] = guess
    return words
