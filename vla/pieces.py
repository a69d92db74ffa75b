"""What the language model reads and writes, before any backbone turns it into token ids."""

from dataclasses import dataclass

import numpy as np

Code = tuple[int, ...]  # one digit for each FSQ level


@dataclass(frozen=True)
class Text:
    """Plain text. Nothing in it ever becomes a control, image or behaviour token."""

    text: str


@dataclass(frozen=True, eq=False)
class Picture:
    frame: np.ndarray  # (H, W, 3) uint8, of any size


@dataclass(frozen=True)
class Reply:
    """A thought that ends in behaviour tokens or, with no code, an answer or a question."""

    text: str
    code: Code | None = None


@dataclass(frozen=True)
class Turn:
    """What the model is shown and, except in the turn it is about to write, its reply."""

    prompt: tuple[Text | Picture, ...]
    reply: Reply | None = None


Dialogue = tuple[Turn, ...]
