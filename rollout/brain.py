"""An agent's trained models, serving any number of episodes at once."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from omnijarvis.configs.data import SequenceSettings
from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_record
from omnijarvis.configs.settings import typed
from omnijarvis.data_pipeline.frames import fit
from omnijarvis.launch.devices import pick_device
from omnijarvis.rollout.folders import find_agent
from omnijarvis.rollout.mind import Mind, checked
from omnijarvis.rollout.motor import Motor
from omnijarvis.tokenizer.model import Tokenizer, stage_of
from omnijarvis.vla import card
from omnijarvis.vla.conversations import question_turn
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.pieces import Reply, Turn
from omnijarvis.vla.sequence import Situation
from omnijarvis.worlds.registry import facts_of
from omnijarvis.worlds.world import WorldSpec

LONGEST_QUESTION = 8000  # characters
LONGEST_ANSWER = 256  # tokens
OnText = Callable[[int, str], None]


class Brain:
    def __init__(
        self, name: str | PathLike[str], device: str | None = None, guidance: float | None = None
    ) -> None:
        self.folder: Path = find_agent(name)
        if not (self.folder / card.RECORD).exists():
            missing = "vla" if stage_of(self.folder) else "tokenizer"
            raise UserError(f"{self.folder} is not an agent yet. Run `omnijarvis train {missing}`.")
        record = read_record(self.folder / card.RECORD, card.FORMAT)
        try:
            self.spec = WorldSpec.from_json(record["world"])
            self.settings = typed(SequenceSettings, record["sequence"], card.RECORD)
        except (KeyError, TypeError) as error:
            raise UserError(f"{self.folder / card.RECORD} is damaged ({error!r}).") from None
        where, stage = pick_device(device), stage_of(self.folder)
        self._motor = Motor(Tokenizer.load(stage, where), guidance) if stage else None
        self.engine = Engine.load(self.folder / card.STAGE, where)
        found = self._motor and self._motor.tokenizer.fingerprint
        if self.engine.tokenizer_fingerprint != found:
            raise UserError(
                f"The adapter in {self.folder} was trained on another tokenizer's codes "
                f"({self.engine.tokenizer_fingerprint}, not {found or 'none'}). "
                "Restore its own tokenizer, or run `omnijarvis train vla` again."
            )

    @property
    def motor(self) -> Motor:
        if self._motor is None:
            raise UserError(
                "This agent answers questions but does not play. Use `omnijarvis ask`, "
                "or train one on recordings of play."
            )
        return self._motor

    def mind(self, instruction: str, seed: int | None = None) -> Mind:
        return Mind(self.motor.tokenizer, self.settings, instruction, seed)

    def act(self, minds: Sequence[Mind]) -> list[Any]:
        """Each mind's action on what it last saw, or None where it must `think` first."""
        chunk, actions = self.motor.tokenizer.chunk, {}
        for mind in minds:
            if mind.question:
                actions[mind] = self.spec.actions.noop()
            elif mind.body.age >= chunk.window:
                mind.due = True
        ready = [mind for mind in minds if not mind.due and not mind.question]
        samples = self.motor.step([mind.body for mind in ready]) if ready else []
        for mind, (classes, done) in zip(ready, samples, strict=True):
            if done and chunk.end_early and mind.body.age:
                mind.due = True
            else:
                mind.memory.acted()
                actions[mind] = self.motor.take(mind.body, classes)
        return [actions.get(mind) for mind in minds]

    def think(
        self, minds: Sequence[Mind], on_text: OnText | None = None, thought: str | None = None
    ) -> None:
        """Make each mind's next decision. With a `thought`, only the tokens are the LM's."""
        for mind in minds:
            if mind.script:
                mind.accept(mind.situation(), Reply("", next(mind.script)))
        free = [mind for mind in minds if not mind.script]
        for group in [[mind for mind in free if mind.may_ask == asks] for asks in (True, False)]:
            situations, write = self.prepare(group, thought)
            for mind, now, reply in zip(group, situations, write(on_text=on_text), strict=True):
                mind.accept(now, reply)

    def prepare(
        self, minds: Sequence[Mind], thought: str | None = None
    ) -> tuple[list[Situation], Callable[..., list[Reply]]]:
        """How things stand, and the LM's work on that, which any thread may do at any time."""
        situations = [mind.situation() for mind in minds]
        asks = self.settings.ask_back and not thought and all(mind.may_ask for mind in minds)
        return situations, partial(
            self.engine.generate,
            [mind.prompt(now) for mind, now in zip(minds, situations, strict=True)],
            slots=minds,
            temperature=self.settings.temperature,
            seeds=[int(mind.body.rng.integers(2**31)) for mind in minds],
            code="optional" if asks else "required",
            thought=[thought] * len(minds),
        )

    def forget(self, mind: Mind) -> None:
        self.engine.release(mind)

    def answer(
        self,
        questions: Sequence[str],
        images: Sequence[np.ndarray | None] | None = None,
        open_book: bool = True,
        scene: Turn | None = None,
        on_text: OnText | None = None,
    ) -> list[str]:
        look_up = facts_of(self.spec).look_up if open_book else None
        dialogues = []
        for text, image in zip(questions, images or [None] * len(questions), strict=True):
            question = checked(text, "question", LONGEST_QUESTION)
            if image is not None:
                fit(image, self.spec.frame_size)  # for its refusal of what is not a picture
            facts = look_up(question) if look_up else []
            dialogues.append((question_turn(question, facts, image, scene),))
        replies: list[Reply] = self.engine.generate(
            dialogues, code="never", max_tokens=LONGEST_ANSWER, on_text=on_text
        )
        return [reply.text for reply in replies]
