"""Reading a free-text answer: what it asserts, apart from what it repeats or denies."""

import re
from dataclasses import dataclass
from functools import cached_property

from omnijarvis.worlds.minecraft.names import Mention, Reading, label, read, split, stem, word_set
from omnijarvis.worlds.minecraft.recipes import members

NEGATIONS = word_set("no not never cannot cant couldnt wont isnt arent dont doesnt didnt without")
_OTHER_UNITS = word_set("saturation drumstick shank x × second percent %")  # noqa: RUF001
STEP_NUMBER = re.compile(r"\bstep ?\d+ ?[:.)]|^ *\d+[.)](?=\s)", re.IGNORECASE | re.MULTILINE)


def final_part(text: str) -> str:
    """Without the reasoning that some models put before their answer."""
    text = text.rpartition("</think>")[2].rpartition("<answer>")[2]
    return text.partition("</answer>")[0].strip()


@dataclass(frozen=True)
class Answer:
    question: str
    raw: str

    @cached_property
    def numbered(self) -> str:
        """The answer without its echo of the question, and without any other question."""
        text = final_part(self.raw)
        if echo := self.question.rstrip("?.! "):
            text = re.sub(re.escape(echo) + "[?.!]*", "", text, flags=re.IGNORECASE)
        sentences = re.split(r"(?<=[.!?\n])", text)
        return "".join(part for part in sentences if not part.endswith("?")).strip()

    @cached_property
    def reading(self) -> Reading:
        return read(STEP_NUMBER.sub("\n", self.numbered))

    @cached_property
    def asked(self) -> Reading:
        return read(self.question, forgiving=True)

    @cached_property
    def text(self) -> str:
        return " ".join(self.reading.words)

    @cached_property
    def claims(self) -> list[Mention]:
        """The mentions that no "not" or "instead of" takes back."""
        return [mention for mention in self.reading.mentions if not self._denied(mention)]

    def _denied(self, mention: Mention) -> bool:
        for word in reversed(self.reading.words[max(mention.start - 4, 0) : mention.start]):
            if not word.isalnum() or word in ("but", "need"):
                return False
            if word in NEGATIONS or word in ("instead", "than"):
                return True
        return False

    def repeats(self, mention: Mention) -> bool:
        """Whether the question names the same thing, or one of the family."""
        named = {m.name for m in self.asked.mentions}
        return mention.name in named or not named.isdisjoint(members(mention.name))

    def copies(self, mention: Mention) -> bool:
        """Whether the question has these very words: "chicken" is a copy, "raw chicken" is not."""
        words = " ".join(map(stem, self.reading.words[mention.start : mention.end]))
        return any(
            words == " ".join(map(stem, self.asked.words[m.start : m.end]))
            for m in self.asked.mentions
        )

    def is_plural(self, mention: Mention) -> bool:
        plural = split(label(mention.name, 2))[-1]
        return self.reading.words[mention.end - 1] == plural != split(label(mention.name))[-1]

    def means(self, said: str, wanted: str) -> bool:
        """Any planks do for "planks"; "planks" do for spruce ones if the question says spruce."""
        if said == wanted or said in members(wanted):
            return True
        particular = {stem(word) for word in split(wanted)} - {stem(word) for word in split(said)}
        return wanted in members(said) and particular <= set(map(stem, self.asked.words))

    def loose_numbers(self) -> set[float]:
        """Numbers that count no item and no other unit."""
        words, counts = self.reading.words, {m.count_at for m in self.reading.mentions}
        return {
            float(word)
            for at, word in enumerate(words)
            if re.fullmatch(r"\d+(\.\d+)?", word)
            and at not in counts
            and _OTHER_UNITS.isdisjoint(map(stem, words[max(at - 1, 0) : at + 2]))
            and words[at : at + 2] not in (("1", "craft"), ("1", "batch"))
        }
