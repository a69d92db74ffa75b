"""What a question is about: its goal, what the asker holds, and names that the game lacks."""

from collections import Counter
from dataclasses import dataclass

from omnijarvis.worlds.minecraft.names import ORDINARY, Mention, Reading, is_count, read, word_set
from omnijarvis.worlds.minecraft.recipes import FAMILIES, MOB_DROPS

_HOLDING = word_set(
    "have ive got had has hold holds holding held carry carrying own with using given inventory "
    "bag backpack hotbar pockets from contains"
)
_WANTING = word_set(
    "make making made craft crafting crafted build building create get getting obtain obtaining "
    "want wanted need for toward towards goal target produce reach smelt smelting cook mine mining "
    "break breaking into to after"
)
_MINING = word_set("mine mines mined mining break breaks broke breaking harvest harvests dig")
_NEW_CLAUSE = word_set(". ? ! ; how what whats which why can could is will would but so")
_DETERMINERS = word_set("a an the some my me myself of more x is : only just")
_MATERIALS = word_set(
    "wood wooden stone cobblestone iron gold golden diamond netherite emerald obsidian glass "
    "leather redstone lapis quartz coal dirt bone"
)


@dataclass(frozen=True)
class Request:
    text: str  # the question in lower case, with "_" for each name
    subject: str | None
    count: int | None
    held: Counter[str]  # the other things named, where the asker has them
    others: tuple[str, ...]  # all the other things named
    unknown: str | None  # a name that the game lacks


def parse(question: str) -> Request:
    reading = read(question, forgiving=True)
    words, mentions = reading.words, list(reading.mentions)
    owned = _owned(reading)
    # In "what does sand become in a furnace", the furnace only says what kind of question it is.
    places = [m for m in mentions if _is_place(reading, m) and m not in owned]
    if len(places) < len(mentions):
        mentions = [m for m in mentions if m not in places]

    def prominence(mention: Mention) -> tuple[bool, ...]:
        before = _word_before(reading, mention)
        asked_for = before in ("many", "much", "which", "what", "weakest", "lowest", "cheapest")
        is_tool = mention.name.endswith(("pickaxe", "axe", "shovel")) and (
            mention.name in FAMILIES or not _MINING.isdisjoint(words)
        )
        return not asked_for, mention not in owned, before in _WANTING, not is_tool

    subject = max(reversed(mentions), key=prominence, default=None)
    others = [m for m in mentions if m is not subject]
    held: Counter[str] = Counter()
    for mention in others:
        if mention in owned or mention.count is not None or "enough" in words:
            lacks = _word_before(reading, mention) in ("no", "without")
            held[mention.name] += 0 if lacks else 1 if mention.count is None else mention.count
    masked = list(words)
    for mention in reversed(mentions):
        masked[mention.start : mention.end] = ["_"]
    return Request(
        " ".join(masked),
        subject.name if subject else None,
        subject.count if subject else None,
        held,
        tuple(m.name for m in others),
        _unknown(reading, mentions if mentions != places else []),
    )


def _word_before(reading: Reading, mention: Mention) -> str:
    for at in range(mention.start - 1, -1, -1):
        if (word := reading.words[at]) not in _DETERMINERS and not is_count(word):
            return word
    return ""


def _is_place(reading: Reading, mention: Mention) -> bool:
    if mention.name not in ("furnace", "crafting_table") or mention.count is not None:
        return False
    before, after = _word_before(reading, mention), reading.words[mention.end : mention.end + 1]
    acts = after in (("turn",), ("turns",), ("make",), ("makes",), ("produce",), ("produces",))
    put = before == "into" and bool({"put", "throw", "load"} & set(reading.words))
    return acts or put or before in ("in", "at", "on", "out", "through")


def _owned(reading: Reading) -> set[Mention]:
    """The mentions in a clause that says what the asker has."""
    starts = {mention.start: mention for mention in reading.mentions}
    inside = {at for mention in reading.mentions for at in range(mention.start, mention.end)}
    owned, holding = set(), False
    for at, word in enumerate(reading.words):
        if at in starts and holding:
            owned.add(starts[at])
        elif at not in inside and word in _HOLDING:
            holding = reading.words[at - 1 : at + 1] != ("up", "with")
        elif at not in inside and word in _WANTING | _NEW_CLAUSE:
            holding = holding and word == "is" and reading.words[at - 1] in _HOLDING
    return owned


def _unknown(reading: Reading, mentions: list[Mention]) -> str | None:
    """A material and a kind that do not go together or, if nothing is known, the words left."""
    words = ("", *reading.words, "")  # so that every word has neighbours

    def strange(word: str) -> bool:
        return word.isalpha() and word not in ORDINARY and not word.endswith(("ly", "ing", "est"))

    for mention in mentions:
        before, after, text = words[mention.start], words[mention.end + 1], reading.text(mention)
        # "a ruby sword", but not the "minimum pickaxe" for some block
        article = words[max(mention.start - 1, 0)] in ("a", "an")
        particular = len(mentions) == 1 or article or before in _MATERIALS
        family = mention.name in FAMILIES and mention.name not in ("log", "planks")
        if family and particular and strange(before):
            return f"{before} {text}"
        # "an iron hammer" and "an obsidian golem", but not "does a stone last"
        modifies = text in _MATERIALS and before in ("a", "an") and mention.name not in MOB_DROPS
        if modifies and strange(after):
            return f"{text} {after}"
    if mentions:
        return None
    named = {at + 1 for mention in reading.mentions for at in range(mention.start, mention.end)}
    left = [at for at, word in enumerate(words) if strange(word) and at not in named]
    after_article = [at for at in left if words[at - 1] in ("a", "an", "the")]
    if not left:
        return None
    first = (after_article or left)[0]
    return " ".join(words[first : first + (2 if first + 1 in left else 1)])
