"""A question, its reference answer, and how answers to it are graded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omnijarvis.configs.files import fingerprint
from omnijarvis.qa_eval.answers import Answer
from omnijarvis.qa_eval.checks import Check

SINGLE_FACTS = ("recipe", "amount", "use", "tool", "drop", "food", "smelting")
LONGEST_ANSWER = 8000  # characters; what follows is not graded


@dataclass(frozen=True)
class Question:
    category: str
    text: str
    reference: str
    check: Check | None  # None: only a judge can grade it
    subject: str  # questions about one subject tend to be right or wrong together
    image: Path | None = None

    def grade(self, answer: str) -> bool | None:
        if self.check is None:
            return None
        return self.check.passes(Answer(self.text, answer[:LONGEST_ANSWER]))


@dataclass(frozen=True)
class QuestionSet:
    name: str
    questions: Sequence[Question]
    skipped: int = 0  # questions whose picture is missing

    @property
    def fingerprint(self) -> str:
        rows = [[q.category, q.text, q.reference, q.image and q.image.name] for q in self.questions]
        return fingerprint(rows)[:8]
