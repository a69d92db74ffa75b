"""Training the decoder alone, on codes whose meaning is frozen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from omnijarvis.configs.settings import Settings
from omnijarvis.data_pipeline.mixture import Mixture
from omnijarvis.decoder_policy.build import build_decoder
from omnijarvis.decoder_policy.policy import Policy
from omnijarvis.tokenizer.cloning import clone
from omnijarvis.tokenizer.encoder import Code, code_values
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.spans import Span, Spans
from omnijarvis.tokenizer.tokens import read_tokens, tokenize


class Cloner(nn.Module):
    def __init__(self, decoder: Policy) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return clone(self.decoder, batch, batch["values"])


class DecoderJob:
    def __init__(
        self, tokenizer: Tokenizer, mixture: Mixture, settings: Settings, seed: int
    ) -> None:
        tokenizer.spec.require_same(mixture.spec, f"The dataset {mixture.datasets[0].path}")
        self.tokenizer, self.settings = tokenizer, settings
        self.spans = Spans(mixture, tokenizer.chunk, settings.data, seed)
        self.validation_size = self.spans.validation_size
        self._maker, self._weights = tokenizer.fingerprint, tokenizer.decoder.state_dict()
        tokenize([e for e in mixture.episodes if not e.source.get("commanded")], tokenizer)
        self.model = Cloner(self._copy(self._weights).train())
        self.inputs = settings.sections("data") | {
            "datasets": mixture.fingerprints,
            "tokenizer": self._maker,
            "first decoder": tokenizer.decoder_fingerprint,
            "dagger.own_codes": settings.dagger.own_codes,
            "loss.code_dropout": settings.loss.code_dropout,
        }

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.model.parameters())}]

    def batch(self, indices: Sequence[int], validation: bool) -> dict[str, Tensor]:
        spans = [self.spans.span(index, validation) for index in indices]
        codes = [code for span in spans for code in self._codes(span)]
        dropout = 0 if validation else self.settings.loss.code_dropout
        keep = np.concatenate([s.rng.random(len(s.members)) >= dropout for s in spans])
        values = code_values(codes, self.tokenizer.levels)
        return self.spans.collate(spans, encoded=False) | {
            "values": values,
            "keep": torch.from_numpy(keep),
        }

    def export(self, state: dict[str, Tensor], folder: Path, metrics: dict[str, float]) -> None:
        trained = {name.removeprefix("decoder."): tensor for name, tensor in state.items()}
        decoder = self._copy(self._weights | {k: trained[k] for k in self._weights if k in trained})
        report = self.tokenizer.report | {f"refined_{k}": v for k, v in metrics.items()}
        replace(self.tokenizer, decoder=decoder, report=report).save(folder)

    def _copy(self, weights: dict[str, Tensor]) -> Policy:
        tokenizer = self.tokenizer
        size = len(tokenizer.levels) + 1
        decoder = build_decoder(tokenizer.decoder_settings, tokenizer.spec, size, weights)
        decoder.load_state_dict(weights)
        return decoder

    def _codes(self, span: Span) -> list[Code]:
        """The commanded code where there was one: encoding a student's own frames would tell the
        decoder that whatever it did was what it had been asked for."""
        codes, own = [], None
        for i in span.members:
            chunk, code = span.script.chunks[i], span.script.codes[i]
            keeps_own = chunk.achieved and span.rng.random() < self.settings.dagger.own_codes
            if code is None and chunk.goal and not keeps_own:
                code = self.tokenizer.repertoire.get(chunk.goal.label)
            if code is None:
                own = own or read_tokens(span.episode, self._maker)
                code = own[chunk.start]
            codes.append(code)
        return codes
