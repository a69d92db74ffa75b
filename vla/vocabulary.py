"""Turning a dialogue into token ids, in the same way for training and for acting."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from omnijarvis.configs.errors import UserError
from omnijarvis.vla.backbones import Family
from omnijarvis.vla.base import Base
from omnijarvis.vla.pieces import Code, Dialogue, Reply, Text

# No token is longer, so a text beyond this many characters a token need not be read to be refused.
_LONGEST_TOKEN = 128


@dataclass
class Encoded:
    ids: list[int] = field(default_factory=list)
    pictures: dict[int, np.ndarray] = field(default_factory=dict)  # first index -> (S, S, 3) uint8
    # For each reply, the index of its first token and what the model should write from there on.
    replies: list[tuple[int, list[int]]] = field(default_factory=list)

    def keys(self) -> list[Hashable]:
        """One value a token. Dialogues that begin with equal keys begin with equal states."""
        keys: list[Hashable] = list(self.ids)
        for start, picture in self.pictures.items():
            keys[start] = picture.tobytes()
        return keys


def picture_shape(family: Family, config: Any, image_size: int) -> tuple[int, int]:
    """The tokens along a picture's side, and in all."""
    grid = max(1, round(image_size / family.cell(config)))
    return grid, grid**2 + family.extra_tokens(config)


class Vocabulary:
    """The base model's tokens, then one for each digit of each level of a code."""

    def __init__(
        self, base: Base, levels: tuple[int, ...], image_size: int, text_size: int | None = None
    ) -> None:
        family, text_config = base.family, base.config.get_text_config()
        self.levels = levels
        self.text_size: int = text_size or text_config.vocab_size
        self.limit: int = text_config.max_position_embeddings
        self.level_starts = list(accumulate(levels, initial=self.text_size))
        self.size = self.level_starts[-1]
        self.image: int = base.config.image_token_id

        self._grid, self.picture_tokens = picture_shape(family, base.config, image_size)
        self.image_size = self._grid * family.cell(base.config)
        self._grid_positions = family.grid_positions

        # A twin that knows no added tokens, so that nothing a user writes can become one.
        self._plain = Tokenizer(base.tokenizer.model)
        for part in ("normalizer", "pre_tokenizer", "decoder"):
            setattr(self._plain, part, getattr(base.tokenizer, part))

        def control(text: str) -> list[int]:
            return base.tokenizer.encode(text, add_special_tokens=False).ids

        if (end := base.tokenizer.token_to_id(family.end)) is None:
            raise UserError(f"{base.name} has no {family.end} token. Choose its instruct version.")
        self.end: int = end
        added = base.tokenizer.get_added_tokens_decoder().keys()
        unused = range(self._plain.get_vocab_size(), self.text_size)
        self.never_written = sorted(i for i in {*added, *unused} - {self.end} if i < self.text_size)
        self._gap = family.gap
        self._opening, self._between = control(family.opening), control(family.between)
        # An untuned model needs its whole chat format. A tuned one is spared what it would pay
        # for in every decision.
        before, after = ("", "") if levels else family.around_picture
        self._cue = [self.end] if levels else control(family.cue)
        self._before_picture, self._after_picture = control(before), control(after)

    def encode(self, dialogue: Dialogue) -> Encoded:
        """Ids up to the end of the last reply or, if it has none yet, up to where that begins."""
        if not dialogue or any(turn.reply is None for turn in dialogue[:-1]):
            raise ValueError("a dialogue needs a turn, and a reply in each turn but the last")
        encoded = Encoded()
        ids = encoded.ids
        for number, turn in enumerate(dialogue):
            ids += [self.end, *self._between] if number else self._opening
            for index, piece in enumerate(turn.prompt):
                if isinstance(piece, Text):
                    ids += self._text_ids(piece.text if index else self._gap + piece.text)
                else:
                    ids += self._before_picture
                    encoded.pictures[len(ids)] = self._resized(piece.frame)
                    ids += [self.image] * self.picture_tokens + self._after_picture
            ids += self._cue
            if turn.reply is not None:
                written = self.reply_ids(turn.reply)
                encoded.replies.append((len(ids), written))
                ids += written if turn.reply.code else written[:-1]
            self._check_length(len(ids))
        return encoded

    def reply_ids(self, reply: Reply) -> list[int]:
        """The text, then the code or the end of the turn."""
        ids = self._text_ids(self._gap + reply.text) if reply.text else []
        return ids + ([self.end] if reply.code is None else self._code_ids(reply.code))

    def decode(self, ids: Sequence[int]) -> Reply:
        """The reply that the model wrote, or as much of it as there is."""
        text = self._plain.decode([i for i in ids if i < self.text_size and i != self.end])
        digits = [i for i in ids if i >= self.text_size]
        code = tuple(i - start for i, start in zip(digits, self.level_starts, strict=False))
        return Reply(text.strip(), code or None)

    def positions(self, encoded: Encoded, length: int) -> np.ndarray:
        """Rotary positions (3, length) along time, rows and columns; text moves along all three."""
        positions = np.tile(np.arange(length), (3, 1))
        if self._grid_positions:
            cells = np.indices((1, self._grid, self._grid)).reshape(3, -1)
            for start in encoded.pictures:
                stop = start + self.picture_tokens
                positions[:, start:stop] = positions[0, start] + cells
                positions[:, stop:] -= self.picture_tokens - self._grid
        return positions

    def _text_ids(self, text: str) -> list[int]:
        self._check_length(len(text) // _LONGEST_TOKEN)
        # A terminal that is not UTF-8 yields lone surrogates, which the tokenizer rejects.
        return self._plain.encode(text.encode(errors="replace").decode()).ids

    def _code_ids(self, code: Code) -> list[int]:
        if len(code) != len(self.levels) or not all(
            0 <= digit < level for digit, level in zip(code, self.levels, strict=True)
        ):
            raise ValueError(f"{code} is not a code of the levels {self.levels}")
        return [start + int(digit) for start, digit in zip(self.level_starts, code, strict=False)]

    def _resized(self, frame: np.ndarray) -> np.ndarray:
        if frame.ndim != 3 or frame.shape[2] != 3 or frame.dtype != np.uint8 or not frame.size:
            raise UserError(
                f"A picture has shape {frame.shape} and type {frame.dtype}. "
                "Give RGB as (height, width, 3) uint8."
            )
        size = (self.image_size, self.image_size)
        return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC))

    def _check_length(self, tokens: int) -> None:
        if tokens >= self.limit:
            raise UserError(f"The text is past the model's {self.limit:,} tokens. Shorten it.")
