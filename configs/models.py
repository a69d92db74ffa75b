"""Settings of the behaviour tokenizer and the policy decoder."""

from dataclasses import dataclass

from omnijarvis.configs.errors import UserError


@dataclass(frozen=True)
class ChunkSettings:
    window: int = 128  # the most steps in a chunk
    end_early: bool = False  # also end where the goal, or the kind of event, changes
    repeats: int = 4  # with end_early and no stated goal, the most events in a chunk

    def __post_init__(self) -> None:
        if self.window < 1 or self.repeats < 1:
            raise UserError("chunk.window and chunk.repeats must be at least 1.")


@dataclass(frozen=True)
class VisionSettings:
    kind: str = "conv"  # conv, or efficientnet (B0)
    patch: int = 8  # the first layer's size and stride; best aligned to a game's tiles
    channels: int = 32
    blocks: int = 2  # residual 3x3 convolutions at each scale
    pointers: int = 0  # above 0, so many soft maxima sum up the map: for aiming, with little data

    def __post_init__(self) -> None:
        if self.kind not in ("conv", "efficientnet"):
            raise UserError(f"vision.kind must be conv or efficientnet, not {self.kind!r}.")


@dataclass(frozen=True)
class EncoderSettings:
    vision: VisionSettings = VisionSettings(channels=16, blocks=0)
    width: int = 128
    layers: int = 1
    levels: tuple[int, ...] = (8, 8, 8, 6, 5)


@dataclass(frozen=True)
class DecoderSettings:
    kind: str = "recurrent"  # recurrent, or vpt
    vision: VisionSettings = VisionSettings()
    width: int = 256
    senses: bool = False  # also read the inventory, its own events and its previous action
    previous_dropout: float = 0.0  # how often training hides that action, so that it has to look
    carry_on: bool = False  # in play, a code that is repeated after a full window is not new to it
    temperature: float = 1.0  # for sampling actions in play
    guidance: float = 0.0  # the default push away from the code-free logits
    vpt_model: str | None = None
    vpt_weights: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("recurrent", "vpt"):
            raise UserError(f"decoder.kind must be recurrent or vpt, not {self.kind!r}.")


@dataclass(frozen=True)
class LossSettings:
    """Weights of what is added to behaviour cloning. All 0 gives the paper's objective."""

    events: float = 1.0  # the chunk's event counts from its code, and each step's from its frames
    intent: float = 1.0  # its stated goal, or else its instruction, from its code
    actions: float = 0.0  # how often it took each action, from its code; needs no log at all
    code_dropout: float = 0.05  # share of chunks played with no code, for guidance
