"""Behaviour cloning: the decoder's loss on a batch of spans, given a code for each chunk."""

import torch
from torch import Tensor
from torch.nn import functional

from omnijarvis.decoder_policy.policy import Percept, Policy
from omnijarvis.tokenizer.encoder import commanded
from omnijarvis.tokenizer.spans import IGNORE


def tally(total: Tensor, count: Tensor | int) -> Tensor:
    """A metric, as the training loop takes them."""
    return torch.stack([total.detach().float(), torch.as_tensor(count).to(total.device).float()])


def clone(decoder: Policy, batch: dict[str, Tensor], values: Tensor) -> dict[str, Tensor]:
    """`values` is (chunks, levels). Chunks where batch["keep"] is false are played with no code."""
    code = commanded(values) * batch["keep"][:, None]
    frames = batch["frames"].index_select(0, batch["frame"].flatten())
    percept = Percept(
        frames.unflatten(0, batch["frame"].shape),
        code[batch["chunk"]],
        batch["fresh"],
        batch["senses"],
        batch["previous"],
    )
    prediction, _ = decoder(percept, decoder.initial_state(len(batch["frame"])))
    targets, done = batch["target"].flatten(0, 1), batch["done"]
    logits = [head.flatten(0, 1).float() for head in prediction.logits]
    action_loss = torch.stack(
        [
            functional.cross_entropy(head, target, reduction="sum", ignore_index=IGNORE)
            for head, target in zip(logits, targets.T, strict=True)
        ]
    ).sum()
    real = done != IGNORE
    done_loss = functional.binary_cross_entropy_with_logits(
        prediction.done[real].float(), done[real].float(), reduction="sum"
    )
    taught, played = (targets[:, 0] != IGNORE).sum(), (done == 0).sum()
    right = (torch.stack([head.argmax(-1) for head in logits], -1) == targets).all(-1).sum()
    return {
        "loss": (action_loss + done_loss) / done.numel(),
        "action_loss": tally(action_loss, taught),
        "action_accuracy": tally(right, taught),
        "done_recall": tally(((prediction.done > 0) & (done == 1)).sum(), (done == 1).sum()),
        "idle_dropped": tally(played - taught, played),
    }
