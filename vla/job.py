"""Tuning the language model, as a job for the training loop."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint, read_json
from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla import saved
from omnijarvis.vla.base import find_base
from omnijarvis.vla.learner import Learner
from omnijarvis.vla.network import Network
from omnijarvis.vla.packing import pack
from omnijarvis.vla.pieces import Dialogue
from omnijarvis.vla.saved import Model, Record


class Examples(Protocol):
    @property
    def validation_size(self) -> int: ...

    def example(self, index: int, validation: bool) -> Dialogue:
        """A pure function. Training indices count up without end."""


class LmJob:
    def __init__(
        self,
        settings: LmSettings,
        levels: tuple[int, ...],
        examples: Examples,
        inputs: dict[str, Any],
        start: Path | None = None,
    ) -> None:
        """`inputs["tokenizer"]` is the behaviour tokenizer's fingerprint. `start` has lm.json."""
        levels, tokenizer = tuple(levels), inputs.get("tokenizer")
        adapters: dict[str, Tensor] = {}
        generator = torch.Generator().manual_seed(torch.initial_seed())
        if start is None:
            base = find_base(settings.base, settings.revision)
            self._lm = Model.build(base, levels, settings.image_size, tuned=False)
            self._record = Record(
                settings, levels, base.name, base.revision, base.fingerprint, tokenizer
            )
            _add_code_rows(self._lm.network, sum(levels), generator)
        else:
            before = Record.read(start)
            self._record = replace(before, settings=settings, levels=levels, tokenizer=tokenizer)
            _check_start(start, before, self._record)
            self._lm, adapters = saved.load(
                start, replace(before, settings=_seen(before, settings))
            )
        _unfreeze(self._lm.network, settings, adapters, generator)
        self._examples = examples
        self.model = Learner(self._lm, settings)
        self.validation_size = examples.validation_size
        self.inputs = {**inputs, "lm": asdict(settings), "base": self._record.base_fingerprint}
        if start:
            self.inputs["start"] = fingerprint(read_json(start / "lm.json"))

    def parameter_groups(self) -> list[dict[str, Any]]:
        tuned = {name: p for name, p in self._lm.network.named_parameters() if p.requires_grad}
        rows = [tuned.pop(name) for name in list(tuned) if name.startswith("code_")]
        return [
            {"params": list(tuned.values())},
            {"params": rows, "lr": self._record.settings.token_lr, "weight_decay": 0.0},
        ]

    def batch(self, indices: Sequence[int], validation: bool) -> dict[str, Any]:
        dialogues = [self._examples.example(index, validation) for index in indices]
        return pack(self._lm.vocabulary, dialogues)

    def export(self, state: dict[str, Tensor], folder: Path, metrics: dict[str, float]) -> None:
        state = {name.removeprefix("network."): tensor for name, tensor in state.items()}
        record = self._record
        if record.settings.tuning == "lora":
            saved.save_adapter(self._lm, state, record, folder)
        else:
            record = replace(record, base_fingerprint=saved.save_whole(self._lm, state, folder))
        record.write(folder, metrics)


def _seen(before: Record, settings: LmSettings) -> LmSettings:
    """The saved model's settings, but for the size at which it is now shown pictures."""
    return replace(before.settings, image_size=settings.image_size)


def _check_start(start: Path, before: Record, now: Record) -> None:
    if (before.levels, before.tokenizer) != (now.levels, now.tokenizer):
        raise UserError(
            f"The LM in {start} was trained on another behaviour tokenizer. "
            "Keep that agent's tokenizer, or start from the base model."
        )
    # An adapter can be merged and tuned in full, but a whole model is no base for an adapter.
    for name in ("base", "tuning", "rank") if now.settings.tuning == "lora" else ("base",):
        if (old := getattr(before.settings, name)) != getattr(now.settings, name):
            raise UserError(f"The LM in {start} has lm.{name}={old}. Set that to go on from it.")


def _add_code_rows(network: Network, count: int, generator: torch.Generator) -> None:
    """Start near the mean token, so that the base model's own predictions are left as they were."""
    for name, table in (("code_embedding", network.embedding), ("code_head", network.head)):
        if table is not None:
            sample = table[:: max(1, len(table) // 4096)].float()
            noise = torch.randn(count, table.shape[1], generator=generator)
            spread = 0.5 if name == "code_embedding" else 0.05
            setattr(network, name, nn.Parameter(sample.mean(0) + noise * sample.std(0) * spread))


def _unfreeze(
    network: Network, settings: LmSettings, adapters: dict[str, Tensor], generator: torch.Generator
) -> None:
    if settings.tuning == "lora":
        for _, projection in network.projections():
            projection.add_lora(settings.rank, generator)
        network.load_state_dict(adapters, strict=False)
    else:
        for _, projection, merged in network.merged(adapters):
            projection.weight.data = merged
    for name, weight in network.named_parameters():
        if settings.tuning == "full" or name.startswith("code_"):
            weight.data = weight.data.to(torch.float32, copy=True)
            weight.requires_grad_()
