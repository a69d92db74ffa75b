"""Video as the instruction: a clip becomes codes, which the decoder plays with no LM."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.clips import read_clip
from omnijarvis.rollout.brain import Brain
from omnijarvis.rollout.players import AgentPlayer
from omnijarvis.rollout.runner import Seat, Trial
from omnijarvis.tokenizer.model import ROW, Tokenizer
from omnijarvis.vla.pieces import Code

SHORT_WINDOW = 40  # steps a code where chunks end at events, which a clip does not log


def clip_codes(path: Path, tokenizer: Tokenizer, window: int | None = None) -> list[Code]:
    """A code for every `window` steps of a video of any size, length or frame rate."""
    return frame_codes(read_clip(path, tokenizer.spec), tokenizer, window)


def frame_codes(
    frames: Iterable[np.ndarray], tokenizer: Tokenizer, window: int | None = None
) -> list[Code]:
    """The same from (H, W, 3) uint8 frames of the world's size, one for each step."""
    longest = tokenizer.chunk.window
    if window is None:
        window = min(SHORT_WINDOW, longest) if tokenizer.chunk.end_early else longest
    if not 1 <= window <= longest:
        raise UserError(f"The window must be from 1 to {longest} steps, not {window}.")
    stream, codes = iter(frames), list[Code]()
    row = list(islice(stream, 1))
    while more := list(islice(stream, window * max(ROW // window, 1))):
        row = [row[-1], *more]  # a chunk ends on the frame that the next begins with
        lengths, rest = [window] * (len(more) // window), len(more) % window
        if 2 * rest >= window or not (codes or lengths):  # a mere scrap shows no behaviour
            lengths.append(rest)
        if lengths:
            codes += tokenizer.encode([(np.stack(row[: sum(lengths) + 1]), lengths)])
    if not codes:
        raise UserError("The clip is too short to show a behaviour. Give two steps or more.")
    return codes


class Imitator(AgentPlayer):
    """For evaluation: plays each trial's codes and never reads its instruction.

    `name` must change whenever the codes would, as saved results are kept under it.
    """

    def __init__(self, brain: Brain, codes: Callable[[Trial], Sequence[Code]], name: str) -> None:
        super().__init__(brain)
        self.codes, self.identity = codes, self.identity | {"imitates": name}

    def join(self, seat: Seat) -> None:
        super().join(seat)
        self.minds[seat].follow(self.codes(seat.trial))
