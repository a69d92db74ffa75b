"""One reply being written: what may come next, the choice of it, and drafts of what follows."""

from bisect import bisect_right
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.vla.drafts import Ngrams
from omnijarvis.vla.passes import Cache
from omnijarvis.vla.pieces import Dialogue, Reply
from omnijarvis.vla.vocabulary import Vocabulary

LONGEST_DRAFT = 24


@dataclass(frozen=True)
class Rules:
    code: str  # optional, required or never
    max_tokens: int  # of text
    temperature: float
    code_temperature: float


class Stream:
    cache: Cache

    def __init__(
        self,
        vocabulary: Vocabulary,
        dialogue: Dialogue,
        rules: Rules,
        thought: str | None,
        seed: int | None,
    ) -> None:
        if dialogue and dialogue[-1].reply is not None:
            raise ValueError("the last turn already has its reply")
        encoded = vocabulary.encode(dialogue)
        self._vocabulary, self._thought, self._rng = (
            vocabulary,
            thought,
            np.random.default_rng(seed),
        )
        self.start = len(encoded.ids)
        if thought is not None:
            encoded.ids += vocabulary.reply_ids(Reply(thought))[:-1]
            rules = replace(rules, code="required", max_tokens=len(encoded.ids) - self.start)
        self._rules = rules
        room = vocabulary.limit - len(vocabulary.levels)
        if len(encoded.ids) > room:
            raise UserError(
                f"The text is past the model's {vocabulary.limit:,} tokens. Shorten it."
            )
        self._text_end = min(self.start + rules.max_tokens, room)
        self.ids, self.pictures = encoded.ids, encoded.pictures
        self.keys: list[Hashable] = encoded.keys()
        self.positions = vocabulary.positions(encoded, self._text_end + len(vocabulary.levels))
        self._echoes = Ngrams(orders=(3, 2))
        self._echoes.add(self.ids[-512:], 1)  # a thought repeats its task, an answer its question

    @property
    def reply(self) -> Reply:
        reply = self._vocabulary.decode(self.ids[self.start :])
        return reply if self._thought is None else Reply(self._thought, reply.code)

    @property
    def done(self) -> bool:
        return len(self.ids) > self.start and self._ends(self.ids[-1])

    def reads_text(self, length: int, last: int) -> bool:
        """Whether the choice after `length` tokens that end in `last` needs the text logits."""
        forced = length >= self._text_end and self._rules.code == "required"
        return last < self._vocabulary.text_size and not forced

    def draft(self, history: Ngrams, least: float) -> list[int]:
        """Likely next tokens, for as long as the chance that all are right stays above `least`."""
        context, chance = self.ids[-16:], 1.0
        draft: list[int] = []
        room = self.positions.shape[1] - len(self.ids)
        while len(draft) < min(LONGEST_DRAFT, room):
            odds, token = history.guess(context)
            echo_odds, echo = self._echoes.guess(context)
            if echo_odds / 2 > odds:
                odds, token = echo_odds / 2, echo
            chance *= odds
            if chance <= least or self._ends(token):  # nothing is read after the last token
                break
            draft.append(token)
            context.append(token)
        return draft

    def choose(self, text_logits: np.ndarray | None, code_logits: np.ndarray) -> int:
        """Add the next token. Each choice takes its own draws, whatever was drafted."""
        vocabulary, rules = self._vocabulary, self._rules
        starts, size = vocabulary.level_starts, vocabulary.text_size
        level = bisect_right(starts, self.ids[-1])
        token = size
        if text_logits is not None:
            logits = np.append(text_logits[:size], np.float32(-np.inf))
            if len(self.ids) >= self._text_end:
                logits[:size] = -np.inf
            logits[vocabulary.never_written] = -np.inf
            logits[vocabulary.end] = (
                -np.inf if rules.code == "required" else text_logits[vocabulary.end]
            )
            if rules.code != "never":
                logits[size] = np.logaddexp.reduce(code_logits[: vocabulary.levels[0]])
            token = self._pick(logits, rules.temperature)
        if token == size:
            own = code_logits[starts[level] - size : starts[level + 1] - size]
            token = starts[level] + self._pick(own, rules.code_temperature)
        self.ids.append(token)
        self.keys.append(token)
        return token

    def _pick(self, logits: np.ndarray, temperature: float) -> int:
        if not temperature:
            return int(logits.argmax())
        odds = np.exp((logits - logits.max()) / temperature).cumsum(dtype=np.float64)
        return int(odds.searchsorted(self._rng.random() * odds[-1], side="right"))

    def _ends(self, token: int) -> bool:
        vocabulary = self._vocabulary
        last_level = vocabulary.level_starts[-2] if vocabulary.levels else vocabulary.text_size
        return token == vocabulary.end or token >= last_level
