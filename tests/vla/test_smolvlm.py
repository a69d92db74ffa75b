"""The real default base, whose activations have the outliers that a random model lacks."""

import numpy as np
import pytest
import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla.base import find_base
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.passes import Cache, Span
from omnijarvis.vla.pieces import Reply, Text, Turn
from tests.vla.conftest import DIALOGUES, make_job, stock_logits

PASSAGE = (
    "To make a torch, place a piece of coal above a stick in the crafting grid. This gives four "
    "torches, which light up caves and stop monsters from appearing nearby. The capital of France "
    "is Paris, and the river that runs through it is the Seine. If you have 3 apples and buy 4 "
    "more, you have 7 apples in all."
)


@pytest.fixture(scope="module")
def base():
    try:
        return find_base(LmSettings.base)
    except UserError as error:
        pytest.skip(str(error))


def test_the_default_precision_agrees_with_float32(base):
    engine = Engine.base(LmSettings(), "cpu")
    (answer,) = engine.generate([(Turn((Text("What is the capital of France?"),)),)], max_tokens=12)
    assert "Paris" in answer.text

    ids = engine.vocabulary.encode((Turn((Text("Tell me facts."),), Reply(PASSAGE)),)).ids
    network, passes, rows = engine._network, engine._passes, range(len(ids))
    cache = Cache(network, engine.device, passes.cache_dtype)
    cache.reserve(len(ids))
    x = network.embed(torch.tensor(ids), torch.float32)
    rope = network.rope(torch.from_numpy(np.tile(rows, (3, 1))))
    hidden = passes.hidden(x, rope, [Span(cache, 0, rows)], list(rows))
    ours = torch.from_numpy(passes.text_logits(hidden)).log_softmax(1)
    exact = stock_logits(base.load().float(), ids, {}).log_softmax(1)
    assert (exact.exp() * (exact - ours)).sum(1).mean() < 0.02


def test_a_few_steps_lower_the_loss(base):
    job = make_job(base.name, DIALOGUES[:1])
    optimizer, losses = torch.optim.AdamW(job.parameter_groups(), lr=5e-4, fused=True), []
    for _ in range(4):
        losses.append(job.model(job.batch([0], False))["loss"])
        losses[-1].backward()
        optimizer.step()
        optimizer.zero_grad()
    assert losses[-1] < losses[0] / 2
