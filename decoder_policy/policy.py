"""What every policy decoder takes and gives."""

from typing import NamedTuple

from torch import Tensor, nn

State = tuple[Tensor, ...]  # each with the batch first, so that episodes can join and leave


class Percept(NamedTuple):
    """The decoder's input. Leading shapes are (B, T) for `forward` and (B,) for `step`."""

    frames: Tensor  # (..., H, W, 3) uint8
    code: Tensor  # (..., C) float: the FSQ values and then a 1, or all 0 for no code
    fresh: Tensor  # (...) bool: the code has just arrived
    senses: Tensor  # (..., S) uint8 counts; S is 0 unless decoder.senses is set
    previous: Tensor  # (..., heads) int64: the classes of the last action taken


class Prediction(NamedTuple):
    logits: tuple[Tensor, ...]  # for each head, (..., classes)
    done: Tensor  # (...) the logit that the chunk is over


class Policy(nn.Module):
    """A causal policy. Stepping through a sequence gives the logits of one pass over it."""

    def initial_state(self, batch: int) -> State:
        """An empty memory, on the model's device."""
        raise NotImplementedError

    def forward(self, percept: Percept, state: State) -> tuple[Prediction, State]:
        raise NotImplementedError

    def step(self, percept: Percept, state: State) -> tuple[Prediction, State]:
        """One step, at constant cost. It may reuse the tensors of `state`."""
        prediction, state = self(Percept(*(part[:, None] for part in percept)), state)
        logits = tuple(head[:, 0] for head in prediction.logits)
        return Prediction(logits, prediction.done[:, 0]), state
