"""`train --dry-run`: a stage's parameters, and an estimate of its memory a device."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.launch import ranks, zero
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.vla.estimate import Footprint, estimate
from omnijarvis.worlds.registry import load_world
from omnijarvis.worlds.world import WorldSpec

SHARDINGS = {"none": (0, False), "zero2": (2, False), "zero3": (3, False), "offload": (3, True)}
RANKS = (1, 2, 4, 8, 16)


def dry_run(stage: str, settings: Settings, data: Sequence[Path]) -> dict[str, Any]:
    train = settings.tokenizer if stage == "tokenizer" else settings.vla
    half = train.precision != "fp32"
    if stage == "tokenizer":
        footprint = _tokenizer(_spec(settings, data), settings, half)
    else:
        footprint = estimate(
            settings.lm, settings.encoder.levels, settings.sequence.history + 1, half
        )

    def gigabytes(count: int, zero_stage: int, offload: bool) -> dict[str, float]:
        examples = -(-train.batch_size // (train.accumulation * count))
        parts = footprint.memory(examples, count, zero_stage, offload)
        parts["total"] = sum(parts.values())
        return {name: round(size / 1e9, 3) for name, size in parts.items()}

    name = zero.chosen(train)
    own = zero.complete_config(name, train, ranks.size())["zero_optimization"] if name else {}
    offload = own.get("offload_optimizer", {}).get("device") == "cpu"
    return {
        "parameters": footprint.trainable + footprint.frozen + footprint.vision,
        "trainable": footprint.trainable,
        "precision": "bf16" if half else "fp32",
        "ranks": ranks.size(),
        "deepspeed": name,
        "gb_a_device": gigabytes(ranks.size(), own.get("stage", 0), offload),
        "gb_a_device_by_ranks": {
            sharding: {str(count): gigabytes(count, *how)["total"] for count in RANKS}
            for sharding, how in SHARDINGS.items()
        },
    }


def _spec(settings: Settings, data: Sequence[Path]) -> WorldSpec:
    if not data and not settings.world:
        raise UserError("The tokenizer's size depends on the game. Add --data or world=NAME.")
    return open_dataset(data[0]).spec if data else load_world(str(settings.world)).spec


def _tokenizer(spec: WorldSpec, settings: Settings, half: bool) -> Footprint:
    decoder = settings.decoder
    if decoder.vpt_model:
        from omnijarvis.decoder_policy.vpt_files import read_model

        # A new network of a released one's width has its sizes.
        width = read_model(Path(decoder.vpt_model).expanduser())[0].width
        vision = replace(decoder.vision, kind="conv")
        decoder = replace(decoder, width=width, vision=vision, vpt_model=None, vpt_weights=None)
    with torch.device("meta"):
        tokenizer = Tokenizer.new(spec, replace(settings, decoder=decoder))
    models = (tokenizer.encoder, tokenizer.decoder)
    step = sum(_kept_of_a_step(model, spec) for model in models) * (2 if half else 4)
    parameters = sum(weight.numel() for model in models for weight in model.parameters())
    return Footprint(parameters, example_bytes=step * settings.data.span, pass_bytes=2 * parameters)


def _kept_of_a_step(model: Any, spec: WorldSpec) -> int:
    """The numbers kept for the backward pass: traced in the frame encoder, counted after it."""
    model.vision.to_empty(device="cpu")  # autocast's queries fail on the meta device
    weights = {id(weight) for weight in model.parameters()}
    saved: dict[int, Tensor] = {}

    def note(tensor: Tensor) -> Tensor:
        whole = tensor if tensor._base is None else tensor._base
        if id(whole) not in weights:
            saved[id(whole)] = whole
        return tensor

    frames = torch.zeros(2, *spec.frame_size, 3, dtype=torch.uint8)
    film = getattr(model.vision, "film", None)
    condition = [] if film is None else [torch.zeros(2, film.in_features)]
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model.vision(frames, *condition)
    later = [
        module.in_features + module.out_features
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and not name.startswith("vision")
    ]
    return sum(tensor.numel() for tensor in saved.values()) // len(frames) + sum(later)
