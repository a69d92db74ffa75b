"""Settings for collecting data, and for reading it in training."""

from dataclasses import dataclass

from omnijarvis.configs.errors import UserError


@dataclass(frozen=True)
class CollectSettings:
    episodes: int = 100
    max_steps: int = 10_000
    noise: float = 0.03  # share of steps on which a random action is taken, in half the episodes


@dataclass(frozen=True)
class DataSettings:
    validation: float = 0.03  # share of the episodes held out
    span: int = 128  # consecutive steps in one example for the decoder
    shake: int = 0  # in training, each span's frames are moved by up to this many pixels
    drop_idle: bool = False  # learn nothing from steps on which the player did nothing
    weights: tuple[float, ...] = ()  # for each of --data; by default, by size
    balance: float = 0.0  # 0 to 1: how far rare kinds of chunk are drawn as often as common ones

    def __post_init__(self) -> None:
        if not 0 < self.validation < 1:
            raise UserError(f"data.validation must be between 0 and 1, not {self.validation}.")
        if self.span < 2 or self.shake < 0 or any(weight <= 0 for weight in self.weights):
            raise UserError("data.span must be at least 2, shake 0 or more and weights above 0.")


@dataclass(frozen=True)
class SequenceSettings:
    """What the language model reads and writes. Each switch is also an ablation."""

    notes: str | None = None  # which annotations, as `annotate` names them; by default hindsight's
    history: int = 0  # earlier decisions kept in the prompt
    memory: bool = True
    image: bool = True
    thought: bool = True
    caption: bool = False
    ask_back: float = 0.04  # share of examples that are unclear or impossible instructions
    openings: float = 0.0  # share that are a task's first decision, to set against those
    talk: float = 0.03  # share that are questions about the present moment
    conversations: float = 0.2  # share drawn from JSONL files, when there are also episodes
    temperature: float = 0.0  # for sampling in play

    def __post_init__(self) -> None:
        if self.history < 0 or min(self.ask_back, self.openings, self.talk, self.conversations) < 0:
            raise UserError("The sequence settings cannot be negative.")
