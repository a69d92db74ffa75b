"""Training the encoder, FSQ and decoder together."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from omnijarvis.configs.models import LossSettings
from omnijarvis.configs.progress import say
from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.tokenizer.cloning import clone, tally
from omnijarvis.tokenizer.codebook import survey
from omnijarvis.tokenizer.encoder import Clips
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.spans import IGNORE, Spans

MOST_EVENTS, MOST_LABELS = 64, 256  # that the heads tell apart; the commonest are taken
COUNTS = 5  # an event's count in a chunk is 0, 1, 2, 3 or more
HIDDEN = 128


class Autoencoder(nn.Module):
    """The tokenizer, with the heads that keep its code from collapsing. They are not saved."""

    def __init__(self, tokenizer: Tokenizer, loss: LossSettings, events: int, labels: int) -> None:
        super().__init__()
        self.encoder, self.decoder, self.weights = tokenizer.encoder, tokenizer.decoder, loss
        self.heads = list(tokenizer.spec.actions.heads)
        actions = sum(self.heads) if loss.actions else 0
        self.from_code = [events * COUNTS, labels, actions]
        self.from_step = [events, actions]
        self.code_head = nn.Sequential(
            nn.Linear(len(tokenizer.levels), HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, max(sum(self.from_code), 1)),
        )
        self.step_head = nn.Linear(tokenizer.encoder_settings.width, max(sum(self.from_step), 1))

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        clips = Clips(*(batch[name] for name in Clips._fields))
        values, steps = self.encoder(clips)
        result = clone(self.decoder, batch, values)
        if not self.training:
            others = clone(self.decoder, batch, values.roll(len(values) // 2, 0))
            result["shuffled_code_loss"] = others["action_loss"]
        events, labels, actions = _split(self.code_head(values.to(steps.dtype)), self.from_code)
        step_events, step_actions = _split(self.step_head(steps), self.from_step)
        owner, losses = clips.owner[clips.owner >= 0], {}
        if events.numel():
            happened = batch["step_events"]
            totals = happened.new_zeros(len(values), happened.shape[1]).index_add(
                0, owner, happened
            )
            losses["events"] = _cross_entropy(
                events.reshape(-1, COUNTS), totals.flatten().clamp(max=COUNTS - 1)
            ) + functional.binary_cross_entropy_with_logits(
                step_events, (happened > 0).float(), reduction="sum"
            )
        if labels.numel():
            losses["intent"] = _cross_entropy(labels, batch["label"])
        if actions.numel():
            guesses = zip(
                actions.split(self.heads, -1), step_actions.split(self.heads, -1), strict=True
            )
            losses["actions"] = sum(
                (_cross_entropy(whole[owner], taken) + _cross_entropy(each, taken)) / 4
                for (whole, each), taken in zip(guesses, batch["step_actions"].T, strict=True)
            )  # type: ignore[assignment]
        for name, loss in losses.items():
            # A chunk counts for 16 steps.
            weight = getattr(self.weights, name) * 16 / batch["done"].numel()
            result["loss"] = result["loss"] + weight * loss
            result[f"{name}_loss"] = tally(loss, len(values))
        return result


class TokenizerJob:
    def __init__(self, settings: Settings, mixture: Mixture, inputs: dict[str, Any]) -> None:
        self.settings, self.inputs = settings, inputs
        self.spans = Spans(mixture, settings.chunk, settings.data, settings.tokenizer.seed)
        self.validation_size = self.spans.validation_size
        events: Counter[str] = Counter()
        for episode in mixture.training if settings.loss.events else ():
            events.update(episode.events)
        self.events = [name for name, _ in events.most_common(MOST_EVENTS)]
        labels: Counter[str] = Counter()
        sampled = sorted(mixture.training, key=lambda episode: episode.digest)[:300]
        for episode in sampled if settings.loss.intent else ():
            labels.update(filter(None, self.spans.script(episode).labels))
        self.labels = {name: i for i, (name, _) in enumerate(labels.most_common(MOST_LABELS))}
        self.model = self._build(Tokenizer.new(mixture.spec, settings))

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.model.parameters())}]

    def batch(self, indices: Sequence[int], validation: bool) -> dict[str, Tensor]:
        spans = [self.spans.span(index, validation) for index in indices]
        dropout = 0 if validation else self.settings.loss.code_dropout
        windows = [(s.script, s.chunks[0].start, s.chunks[-1].stop) for s in spans]
        labels = [s.script.labels[i] or "" for s in spans for i in s.members]
        extra = {
            "keep": np.concatenate([s.rng.random(len(s.members)) >= dropout for s in spans]),
            "label": np.array([self.labels.get(label, IGNORE) for label in labels]),
            "step_events": np.concatenate([x.happened(self.events, a, b) for x, a, b in windows]),
            "step_actions": np.concatenate([x.previous[a + 1 : b + 1] for x, a, b in windows]),
        }
        return self.spans.collate(spans) | {k: torch.from_numpy(v).long() for k, v in extra.items()}

    def export(self, state: dict[str, Tensor], folder: Path, metrics: dict[str, float]) -> None:
        tokenizer = Tokenizer.new(self.spans.spec, self.settings)
        self._build(tokenizer).eval().load_state_dict(state, strict=False)
        tokenizer.encoder.to(next(self.model.parameters()).device)
        tokenizer.repertoire, report = survey(tokenizer, self.spans)
        tokenizer.report = report | metrics
        tokenizer.save(folder)
        right, wrong = metrics["action_loss"], metrics["shuffled_code_loss"]
        say(
            f"{report['codes_in_use']} codes in use. Action loss: {right:.3f} with the right "
            f"code, {wrong:.3f} with another chunk's."
        )
        if wrong < 1.05 * right:
            say(
                "WARNING: THE CODE CARRIES NOTHING. The decoder plays as well with another "
                "chunk's code, so no LM can steer it. Train for longer, raise loss.events or "
                "loss.actions, or record more varied behaviour."
            )

    def _build(self, tokenizer: Tokenizer) -> Autoencoder:
        return Autoencoder(tokenizer, self.settings.loss, len(self.events), len(self.labels))


def _split(output: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
    return output.float()[:, : sum(sizes)].split(sizes, -1)


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(logits, targets, reduction="sum", ignore_index=IGNORE)
