"""The loss of a packed batch.

At each place in a thought the model chooses among the text tokens and "a code comes next", whose
probability is that of the first level's tokens together. Each digit is then chosen among its own
level's tokens alone. The engine decodes by the same two rules.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla import cpu
from omnijarvis.vla.network import rms_norm
from omnijarvis.vla.saved import Model


class Learner(nn.Module):
    def __init__(self, model: Model, settings: LmSettings) -> None:
        super().__init__()
        self.network, self.eyes, self.vocabulary = model.network, model.eyes, model.vocabulary
        self.settings = settings
        self._prepared_for: tuple[torch.device, torch.dtype] | None = None
        self._fused = False
        self._int8_head: Any = None

    def forward(self, batch: dict[str, Any]) -> dict[str, Tensor]:
        device = batch["ids"].device
        half = torch.is_autocast_enabled(device.type)
        dtype = torch.get_autocast_dtype(device.type) if half else torch.float32
        if self._prepared_for != (device, dtype):
            self._prepare(device, dtype)
        # Everything is cast once, by hand. Autocast would go back and forth around each norm.
        with torch.autocast(device.type, enabled=False):
            return self.network(lambda: self._losses(self._hidden(batch, dtype), batch))

    def _prepare(self, device: torch.device, dtype: torch.dtype) -> None:
        self._prepared_for = (device, dtype)
        self._fused = cpu.repays(self.network.config, device)
        int8 = self.settings.int8 and self._fused and cpu.has_fast_int8()
        self.eyes.prepare(device, dtype, int8)
        for layer in self.network.layers:
            layer.fused = self._fused
        # A whole int8 copy on each rank would undo ZeRO-3's sharding.
        int8 = int8 and self.settings.tuning == "lora" and not hasattr(self.network.norm, "ds_id")
        for _, projection in self.network.projections():
            projection.int8 = int8
        self._int8_head = None
        if int8:
            from omnijarvis.vla.cpu.int8 import Int8Matrix

            self._int8_head = Int8Matrix(self.network.text_rows)

    def _hidden(self, batch: dict[str, Any], dtype: torch.dtype) -> Tensor:
        """The states (T, D) from which the targets are predicted."""
        network = self.network
        x = network.embed(batch["ids"], dtype)
        if len(batch["pictures"]):
            x[batch["ids"] == self.vocabulary.image] = self.eyes(batch["pictures"]).flatten(0, 1)
        attend = self._attention(batch, network.rope(batch["positions"].cpu()).to(x.device))
        for layer in network.layers:
            keep = batch["readers"] if layer is network.layers[-1] else None
            if self.settings.gradient_checkpointing and torch.is_grad_enabled():
                x = checkpoint(layer, x, attend, keep, use_reentrant=False)
            else:
                x = layer(x, attend, keep)
        return rms_norm(x, network.norm, network.eps)

    def _attention(self, batch: dict[str, Any], rope: Tensor) -> Callable[[Tensor], Tensor]:
        paths, lengths, shared = batch["paths"], batch["lengths"], batch["shared"]
        if self._fused:
            from omnijarvis.vla.cpu.training import Attention

            sequences = zip(paths.numpy(), lengths.tolist(), shared.tolist(), strict=True)
            own = [(path[:length], first) for path, length, first in sequences if first < length]
            return lambda qkv: Attention.apply(qkv, rope, own, self.network.key_heads)

        # Only attention sees padding. Tokens are numbered in the order that they were brought.
        steps = torch.arange(paths.shape[1], device=paths.device)
        brought = ((steps >= shared[:, None]) & (steps < lengths[:, None])).nonzero(as_tuple=True)

        def padded(heads: Tensor) -> Tensor:
            # Unlike indexing, this adds up a shared token's gradients in a fixed order.
            rows = functional.embedding(paths, heads.flatten(1))
            return rows.unflatten(2, heads.shape[1:]).transpose(1, 2)

        def attend(qkv: Tensor) -> Tensor:
            queries, keys, values = map(padded, self.network.split_heads(qkv, rope))
            read = functional.scaled_dot_product_attention(
                queries, keys, values, is_causal=True, enable_gqa=True
            )
            return read.transpose(1, 2)[brought].flatten(1)

        return attend

    def _text_scores(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logsumexp of each row's text logits, its target's logit and its largest."""
        head = self.network.text_rows
        if self._int8_head:
            from omnijarvis.vla.cpu.training import TextScores

            return TextScores.apply(hidden, targets, head, self._int8_head)
        logits = functional.linear(hidden, head.to(hidden.dtype)).float()
        return (
            logits.logsumexp(1),
            logits.gather(1, targets[:, None])[:, 0],
            logits.detach().amax(1),
        )

    def _losses(self, hidden: Tensor, batch: dict[str, Any]) -> dict[str, Tensor]:
        vocabulary, targets = self.vocabulary, batch["targets"]
        size, levels = vocabulary.text_size, vocabulary.levels
        starts = torch.tensor(vocabulary.level_starts, device=targets.device)
        level = torch.bucketize(targets, starts, right=True) - 1  # -1 for text
        digit = level >= 0
        textual = ~digit | (level == 0)

        code_logits = hidden.float() @ self.network.code_rows.float().T
        begin = code_logits[textual, : levels[0]].logsumexp(1)
        log_sum, picked, peak = self._text_scores(
            hidden[textual], targets[textual].clamp(max=size - 1)
        )
        picked = torch.where(targets[textual] < size, picked, begin)
        text_loss = torch.logaddexp(log_sum, begin) - picked
        text_wrong = (picked < torch.maximum(peak, begin)).float()

        tokens = torch.arange(size, vocabulary.size, device=targets.device)
        elsewhere = torch.bucketize(tokens, starts, right=True) - 1 != level[digit, None]
        digit_logits = code_logits[digit].masked_fill(elsewhere, -torch.inf)
        code_loss = functional.cross_entropy(digit_logits, targets[digit] - size, reduction="none")
        code_wrong = (digit_logits.argmax(1) != targets[digit] - size).float()

        def by(group: str, text: Tensor, code: Tensor) -> Tensor:
            """Sum text and code terms over each example or reply."""
            owners = batch[group]
            sums = torch.zeros(int(owners[-1]) + 1, device=hidden.device)
            return sums.index_add(0, owners[textual], text).index_add(0, owners[digit], code)

        weight = self.settings.code_weight
        counts = by("examples", torch.ones_like(text_loss), torch.full_like(code_loss, weight))
        coded = by("replies", torch.zeros_like(text_loss), torch.ones_like(code_loss)) > 0
        metrics = {
            "text_loss": text_loss,
            "code_loss": code_loss,
            "replies_right": by("replies", text_wrong, code_wrong) == 0,
            "codes_right": by("replies", torch.zeros_like(text_loss), code_wrong)[coded] == 0,
        }
        return {
            "loss": (by("examples", text_loss, code_loss * weight) / counts).mean(),
            **{name: _sum_and_count(values) for name, values in metrics.items()},
        }


def _sum_and_count(values: Tensor) -> Tensor:
    total = values.detach().float().sum()
    return torch.stack([total, torch.full_like(total, len(values))])
