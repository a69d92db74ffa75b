"""VPT's network as the policy decoder, from OpenAI's released weights or from scratch."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.models import DecoderSettings
from omnijarvis.decoder_policy.policy import Percept, Policy, Prediction, State
from omnijarvis.decoder_policy.senses import MOST, sense_size
from omnijarvis.decoder_policy.vision import EfficientNet
from omnijarvis.decoder_policy.vpt_files import Sizes, read_model, read_weights
from omnijarvis.decoder_policy.vpt_layers import Block, Impala, Window, dense_unit
from omnijarvis.decoder_policy.vpt_packed import packed
from omnijarvis.launch.devices import pick_dtype
from omnijarvis.worlds.world import WorldSpec

_OURS = ("sizes", "film.", "done.")  # what OpenAI's weights do not have
_FILM_WIDTH = 128
_ACTION_WIDTH = 16


def uncoded(frames: Tensor) -> Percept:
    """Frames (B, H, W, 3) as one step's input to a network that takes no code."""
    nothing = torch.zeros(len(frames), 0, device=frames.device)
    return Percept(frames, nothing, nothing.any(1), nothing, nothing)


class _Film(nn.Module):
    """Turns all but the frame into scales and shifts, which are exactly 0 until it is trained."""

    def __init__(self, spec: WorldSpec, code_size: int, senses: bool, outputs: int) -> None:
        super().__init__()
        heads = spec.actions.heads if senses else ()
        self.previous = nn.ModuleList(nn.Embedding(classes, _ACTION_WIDTH) for classes in heads)
        inputs = code_size + 1 + senses * sense_size(spec) + len(heads) * _ACTION_WIDTH
        self.hidden = nn.Linear(inputs, _FILM_WIDTH)
        self.out = nn.Linear(_FILM_WIDTH, outputs, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, percept: Percept) -> Tensor:
        told = [percept.code, percept.fresh[..., None]]
        if self.previous:
            told.append(percept.senses / MOST)
            told += [embed(percept.previous[..., i]) for i, embed in enumerate(self.previous)]
        return self.out(nn.functional.silu(self.hidden(torch.cat(told, -1))))


class VptPolicy(Policy):
    """The code scales and shifts each block's input.

    The state is the number of frames seen, then each block's keys and values.
    """

    sizes: Tensor
    precision = "auto"  # of `step` on a CPU: auto, bf16 or fp32; read at the first step

    def __init__(
        self,
        sizes: Sizes,
        spec: WorldSpec,
        code_size: int,
        senses: bool = False,
        vision: nn.Module | None = None,
    ) -> None:
        super().__init__()
        width, heads, layers, window, mlp_ratio, channels = sizes
        self.memory_shape = (heads, window, width // heads)
        # Kept with the weights, so that a trained agent has no need of the .model file.
        self.register_buffer("sizes", torch.tensor([*sizes[:-1], *channels]))
        self.vision = vision or Impala(spec.frame_size, channels, width)
        self.blocks = nn.ModuleList(
            Block(width, heads, window, mlp_ratio, layers) for _ in range(layers)
        )
        self.lastlayer = dense_unit(width, width)
        self.final_ln = nn.LayerNorm(width)
        self.heads = nn.ModuleList(nn.Linear(width, classes) for classes in spec.actions.heads)
        self.done = nn.Linear(width, 1)
        self.film = _Film(spec, code_size, senses, layers * 2 * width)
        self.register_load_state_dict_post_hook(VptPolicy._forget_packed)

    @classmethod
    def build(
        cls,
        settings: DecoderSettings,
        spec: WorldSpec,
        code_size: int,
        saved: Mapping[str, Tensor] | None = None,
    ) -> Self:
        """A decoder to train or, given its `saved` state dict, one of the sizes to load that."""
        if bool(settings.vpt_model) != bool(settings.vpt_weights):
            raise UserError("Give both decoder.vpt_model and decoder.vpt_weights, or neither.")
        if not (settings.vpt_model and settings.vpt_weights):
            return cls._from_scratch(settings, spec, code_size)
        if saved is not None:
            width, heads, layers, window, ratio, *channels = saved["sizes"].tolist()
            sizes = Sizes(width, heads, layers, window, ratio, tuple(channels))
            return cls(sizes, spec, code_size, settings.senses)
        model, weights = (Path(p).expanduser() for p in (settings.vpt_model, settings.vpt_weights))
        return cls.from_pair(model, weights, spec, code_size, settings.senses)

    @classmethod
    def _from_scratch(cls, settings: DecoderSettings, spec: WorldSpec, code_size: int) -> Self:
        """In the proportions of the released models, of which a width of 1024 is the 1x."""
        width = settings.width
        if width < 16 or (width > 128 and width % 128):
            raise UserError("With VPT, decoder.width must be 16 to 128, or a multiple of 128.")
        channels = (width // 16, width // 8, width // 8)
        sizes = Sizes(width, max(1, width // 128), 4, 128, 4, channels)
        vision = EfficientNet(width) if settings.vision.kind == "efficientnet" else None
        return cls(sizes, spec, code_size, settings.senses, vision)

    @classmethod
    def from_pair(
        cls, model: Path, weights: Path, spec: WorldSpec, code_size: int = 0, senses: bool = False
    ) -> Self:
        sizes, temperature = read_model(model)
        tensors = read_weights(weights, temperature)
        with torch.device("meta"):  # sizes that do not fit the weights must cost no memory
            wanted = cls(sizes, spec, code_size).state_dict()
        for name, tensor in wanted.items():
            found = getattr(tensors.get(name), "shape", None)
            if not name.startswith(_OURS) and found != tensor.shape:
                raise UserError(
                    f"{weights} does not fit {model.name} in the world {spec.name}: {name} is "
                    f"{'missing' if found is None else list(found)}, not {list(tensor.shape)}. "
                    "Use a .model and .weights of one size, with Minecraft's frames and actions."
                )
        policy = cls(sizes, spec, code_size, senses)
        policy.load_state_dict(tensors, strict=False)  # they include a value head
        return policy

    def initial_state(self, batch: int) -> State:
        seen, shape = self.sizes.new_zeros(batch), (batch, *self.memory_shape)
        return seen, *(self.final_ln.weight.new_zeros(shape) for _ in range(2 * len(self.blocks)))

    def forward(
        self, percept: Percept, state: State, in_place: bool = False
    ) -> tuple[Prediction, State]:
        """With `in_place`, the one new frame is written into the tensors of `state`."""
        batch, steps = percept.fresh.shape
        seen, *memory = state
        window = Window.of(seen, steps, self.memory_shape[1], in_place)
        x = self.vision(percept.frames.flatten(0, 1)).unflatten(0, (batch, steps))
        films = self.film(percept).chunk(len(self.blocks), -1)
        for i, (block, film) in enumerate(zip(self.blocks, films, strict=True)):
            x, *memory[2 * i : 2 * i + 2] = block(x, film, *memory[2 * i : 2 * i + 2], window)
        x = self.final_ln(self.lastlayer(x.relu()))
        logits = tuple(head(x) for head in self.heads)
        return Prediction(logits, self.done(x)[..., 0]), (seen + steps, *memory)

    @torch.no_grad()
    def step(self, percept: Percept, state: State) -> tuple[Prediction, State]:
        percept = Percept(*(part[:, None] for part in percept))
        if self.sizes.is_cpu and torch.backends.mkldnn.is_available() and not self.training:
            with torch.autocast("cpu", enabled=False):  # it would convert the memory at every step
                (logits, done), state = self._packed(percept, state, in_place=True)
        else:
            (logits, done), state = self(percept, state, in_place=True)
        return Prediction(tuple(head[:, 0] for head in logits), done[:, 0]), state

    def train(self, mode: bool = True) -> Self:
        if mode or self.training:
            self._forget_packed()
        return super().train(mode)

    @cached_property
    def _packed(self) -> Self:
        return packed(self, pick_dtype(self.sizes.device, self.precision))

    def _forget_packed(self, *_: Any) -> None:
        vars(self).pop("_packed", None)
