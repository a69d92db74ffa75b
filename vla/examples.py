"""The language model's training examples: decisions from play, mixed with conversations."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.annotate import Note, read_notes
from omnijarvis.data_pipeline.mixture import Mixture, draw
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.data_pipeline.unclear import unclear
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.tokens import read_tokens
from omnijarvis.vla.conversations import Conversations, question_turn
from omnijarvis.vla.pieces import Dialogue, Reply
from omnijarvis.vla.sequence import Situation, decision_reply, dialogue
from omnijarvis.vla.talk import talk
from omnijarvis.worlds.registry import facts_of
from omnijarvis.worlds.wording import pick

VALIDATION_SIZE = 128
FRUITLESS = 0.25  # the weight of chunks in which nothing happened, whose codes record bad luck


class Decisions:
    """Draws annotated and tokenized chunks. Only a weight for each episode stays in memory."""

    def __init__(
        self, mixture: Mixture, notes: str, tokenizer: Tokenizer, settings: Settings
    ) -> None:
        self.mixture, self.notes, self.settings = mixture, notes, settings.sequence
        self.maker, self.repertoire = tokenizer.fingerprint, tokenizer.repertoire
        self.facts = facts_of(mixture.spec)
        kinds = [Counter(n.kind for n in read_notes(e, notes)) for e in mixture.training]
        total: Counter[str] = Counter()
        for counts in kinds:
            total.update(counts)
        # A floor, so that a kind seen twice is not drawn thousands of times.
        floor, balance = total.total() / 200, settings.data.balance
        self.weights: Mapping[str, float] = {
            kind: max(count, floor) ** -balance * (1 if kind else FRUITLESS)
            for kind, count in total.items()
        }
        mass = [sum(self.weights[kind] * n for kind, n in counts.items()) for counts in kinds]
        steps = [episode.steps for episode in mixture.training]
        self._cumulative = np.cumsum(mixture.shares / steps * mass)

    def example(self, rng: np.random.Generator, validation: bool) -> Dialogue:
        episode = self.mixture.training[draw(self._cumulative, rng)]
        if validation:
            episode = pick(rng, self.mixture.validation)
        notes, roll = read_notes(episode, self.notes), rng.random()
        if roll < self.settings.ask_back:
            situation = self._situation(episode, pick(rng, [n for n in notes if n.first]))
            instruction, question = unclear(self.facts, rng)
            return dialogue(instruction, [(situation, Reply(question))], self.settings)
        rarest = max(self.weights.values())
        last = draw(np.cumsum([self.weights.get(note.kind, rarest) for note in notes]), rng)
        if roll > 1 - self.settings.openings:
            last = pick(rng, [i for i, note in enumerate(notes) if note.first])
        note = notes[last]
        if roll < self.settings.ask_back + self.settings.talk:
            (scene,) = dialogue(note.task, [(self._situation(episode, note), None)], self.settings)
            question, answer = talk(note, self.mixture.spec, self.facts, rng)
            return (question_turn(question, scene=scene, answer=answer),)
        first = last
        while not notes[first].first and last - first < self.settings.history:
            first -= 1
        own = read_tokens(episode, self.maker)
        decisions = []
        for past in notes[first : last + 1]:
            # A chunk's own code also records its luck, so a stated goal takes its usual code.
            code = self.repertoire.get(past.goal or "") or own[past.start]
            reply = decision_reply(past.caption, past.thought, code, self.settings)
            decisions.append((self._situation(episode, past), reply))
        return dialogue(note.task, decisions, self.settings)

    def _situation(self, episode: Episode, note: Note) -> Situation:
        return Situation(note.memory, note.inventory, episode.frames(note.start, note.start + 1)[0])


class Examples:
    """Example i is the same whoever asks for it, so ranks and resumed runs agree."""

    def __init__(
        self, decisions: Decisions | None, files: Sequence[Conversations], settings: Settings
    ) -> None:
        self.decisions, self.seed = decisions, settings.vla.seed
        self.share = settings.sequence.conversations if decisions else 1.0
        self.lines = {
            held_out: [(file, offset) for file in files for offset in file.offsets[held_out]]
            for held_out in (False, True)
        }
        np.random.default_rng(self.seed).shuffle(self.lines[False])
        self.validation_size = min(VALIDATION_SIZE, 4 * settings.vla.steps)
        if not decisions:
            self.validation_size = min(self.validation_size, len(self.lines[True]))

    def example(self, index: int, validation: bool) -> Dialogue:
        lines, before = self.lines[validation], int(index * self.share)
        if lines and int((index + 1) * self.share) > before:
            file, offset = lines[before % len(lines)]
            return file.read(offset)
        assert self.decisions is not None
        rng = np.random.default_rng([0 if validation else self.seed, validation, index])
        return self.decisions.example(rng, validation)
