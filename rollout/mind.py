"""What an agent holds in mind during one episode. No model lives here."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from omnijarvis.configs.data import SequenceSettings
from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.frames import fit
from omnijarvis.data_pipeline.memory import Memory, inventory_text
from omnijarvis.data_pipeline.unclear import clarified
from omnijarvis.rollout.motor import Body
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.vla.pieces import Code, Dialogue, Reply, Turn
from omnijarvis.vla.sequence import Situation, dialogue, one_line

LONGEST_INSTRUCTION = 1000  # characters


@dataclass(frozen=True)
class Decision:
    thought: str
    tokens: Code | None  # one digit for each FSQ level; None when it asked back
    question: str | None = None


def checked(text: str, what: str = "instruction", limit: int = LONGEST_INSTRUCTION) -> str:
    if not isinstance(text, str) or not text.strip():
        raise UserError(f"The {what} is empty. Say in words what you want.")
    if len(text) > limit:
        raise UserError(f"The {what} has {len(text):,} characters. Keep it under {limit:,}.")
    return one_line(text)


class Mind:
    def __init__(
        self, tokenizer: Tokenizer, settings: SequenceSettings, instruction: str, seed: int | None
    ) -> None:
        self.spec, self.settings = tokenizer.spec, settings
        self.body, self.memory = Body(tokenizer, seed), Memory(tokenizer.spec)
        self.decision: Decision | None = None
        self.decisions = 0
        self.question: str | None = None  # asked, and not yet replied to
        self.seen = False
        self._given = ""  # the instruction, before any reply was joined to it
        self.instruct(instruction)

    def instruct(self, text: str) -> None:
        text = checked(text)
        if self.question:
            self.task = clarified(self._given, self.question, text)
        else:
            self.task = self._given = text
        self.memory.instruct()
        self._history: deque[tuple[Situation, Reply]] = deque(maxlen=self.settings.history)
        self.question = None
        self.due = True  # a decision is needed before the next action
        self.may_ask = True  # asking back answers an instruction, so it can only come first
        self.script: Iterator[Code] | None = None

    def follow(self, codes: Sequence[Code]) -> None:
        """Play these codes in turn, over and over, with no LM, until the next instruction."""
        self.script = cycle(codes) if codes else None
        self.question, self.due = None, True

    def see(
        self, frame: np.ndarray, inventory: Mapping[str, int], events: Mapping[str, int]
    ) -> None:
        inventory = dict(inventory)
        self.body.see(fit(frame, self.spec.frame_size).copy(), inventory, events)
        self.memory.observe(events, inventory)
        self.seen = True

    def situation(self) -> Situation:
        """How things stand. Asking changes nothing."""
        held = inventory_text(self.body.inventory, self.spec)
        return Situation(self.memory.recall(), held, self.body.frame)

    def prompt(self, situation: Situation) -> Dialogue:
        return dialogue(self.task, [*self._history, (situation, None)], self.settings)

    def scene(self) -> Turn:
        """The present moment, to go before a question about it."""
        return dialogue(self.task, [(self.situation(), None)], self.settings)[0]

    def accept(self, situation: Situation, reply: Reply) -> None:
        """Take the LM's reply to `prompt(situation)`: a new chunk, or a question for the user."""
        if reply.code is None:
            self.question = reply.text or "?"
            self.decision = Decision("", None, self.question)
        else:
            self.body.command(reply.code)
            self.memory.end_chunk()
            self._history.append((situation, reply))
            self.decision, self.question = Decision(reply.text, reply.code), None
        self.due = self.may_ask = False
        self.decisions += 1
