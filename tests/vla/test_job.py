import json
from itertools import pairwise

import pytest
import torch
from torch.nn import functional

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.configs.train import TrainSettings
from omnijarvis.launch.loop import train
from omnijarvis.vla import cpu
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.job import LmJob
from tests.vla.conftest import (
    DIALOGUES,
    FAMILIES,
    LEVELS,
    Listed,
    disturbed,
    make_job,
    stock_logits,
    stock_model,
    trained_state,
    unanswered,
)

ALL = range(len(DIALOGUES))


def loss_of(job, indices=ALL):
    return job.model(job.batch(indices, False))["loss"]


def gradient(job, half=False):
    with torch.autocast("cpu", enabled=half):
        loss = loss_of(job)
    tuned = [p for p in job.model.parameters() if p.requires_grad]
    return loss.item(), torch.cat([g.flatten() for g in torch.autograd.grad(loss, tuned)])


def stock_loss(model, vocabulary, dialogue):
    encoded = vocabulary.encode(dialogue)
    logits = stock_logits(model, encoded.ids, encoded.pictures)
    size, starts = vocabulary.text_size, vocabulary.level_starts
    terms = []
    for start, written in encoded.replies:
        for row, token in zip(logits[start - 1 :], written, strict=False):
            opening = row[: starts[1]].log_softmax(0)
            if token < size:
                terms.append(opening[token])
            elif token < starts[1]:
                terms.append(opening[size:].logsumexp(0))
            for first, stop in pairwise(starts):
                if first <= token < stop:
                    terms.append(row[first:stop].log_softmax(0)[token - first])
    return -torch.stack(terms).mean().item()


@pytest.mark.parametrize("name", FAMILIES)
def test_packed_loss_is_that_of_plain_peft_on_the_saved_adapter(name, saved_lm):
    job = make_job(name, start=saved_lm(name))
    model = stock_model(name, saved_lm(name))
    each = [stock_loss(model, job.model.vocabulary, dialogue) for dialogue in DIALOGUES]
    assert loss_of(job).item() == pytest.approx(sum(each) / len(each), abs=1e-4)
    assert loss_of(job, [3, 3, 1]).item() == pytest.approx((2 * each[3] + each[1]) / 3, abs=1e-4)


def test_dialogues_that_begin_alike_share_tokens_up_to_their_pictures():
    batch = make_job().batch([0, 1, 0], False)
    opening = len("_User: TASK: wood\nSEE:")
    assert batch["shared"].tolist() == [0, opening, batch["lengths"][0]]
    assert len(batch["ids"]) == (batch["lengths"] - batch["shared"]).sum()
    assert len(batch["pictures"]) == 2


def test_lora_gradient_matches_a_finite_difference():
    job = disturbed(make_job())
    _, grad = gradient(job)
    tuned = [p for p in job.model.parameters() if p.requires_grad]
    before, losses = torch.nn.utils.parameters_to_vector(tuned), []
    for sign in (1, -1):
        torch.nn.utils.vector_to_parameters(before + sign * 1e-2 * grad / grad.norm(), tuned)
        losses.append(loss_of(job).item())
    assert (losses[0] - losses[1]) / 2e-2 == pytest.approx(grad.norm().item(), rel=1e-2)


@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_kernels_and_checkpointing_give_the_plain_gradient(tuning, monkeypatch):
    loss, grad = gradient(disturbed(make_job(tuning=tuning)))
    monkeypatch.setattr(cpu, "SMALLEST", 0)
    job = disturbed(make_job(tuning=tuning, gradient_checkpointing=True, int8=False))
    half_loss, half_grad = gradient(job, half=True)
    assert all(layer.fused for layer in job.model.network.layers)
    assert half_loss == pytest.approx(loss, rel=5e-3)
    assert (half_grad - grad).norm() < 0.04 * grad.norm()


@pytest.mark.parametrize("half", [True, False])
def test_int8_gradient_points_the_same_way(half, monkeypatch):
    loss, grad = gradient(disturbed(make_job()))
    monkeypatch.setattr(cpu, "SMALLEST", 0)
    monkeypatch.setattr(cpu, "has_fast_int8", lambda: True)
    job = disturbed(make_job())
    int8_loss, int8_grad = gradient(job, half)
    assert all(projection.int8 for _, projection in job.model.network.projections())
    assert int8_loss == pytest.approx(loss, rel=1e-2)
    assert functional.cosine_similarity(int8_grad, grad, dim=0) > 0.995


@pytest.mark.parametrize("tuning", ["lora", "full"])
def test_a_trained_model_writes_what_it_was_taught(tuning, tmp_path):
    taught = DIALOGUES[:3]
    settings = TrainSettings(steps=70, batch_size=3, lr=5e-3, precision="fp32")
    result = train(lambda: make_job(dialogues=taught, tuning=tuning), settings, tmp_path)
    assert result["replies_right"] == result["codes_right"] == 1
    engine = Engine.load(tmp_path, "cpu")
    assert (engine.levels, engine.tokenizer_fingerprint) == (LEVELS, "t")
    act, think, answer = engine.generate([unanswered(dialogue) for dialogue in taught])
    assert (act, answer) == (taught[0][0].reply, taught[2][0].reply)
    assert think.text == "Look." and len(think.code) == len(LEVELS)


@pytest.mark.parametrize("name", FAMILIES)
def test_an_adapter_goes_on_in_full_and_is_saved_whole(name, saved_lm, tmp_path):
    job = make_job(name, start=saved_lm(name), tuning="full")
    assert loss_of(job).item() == pytest.approx(
        loss_of(make_job(name, start=saved_lm(name))).item(), abs=1e-4
    )
    disturbed(job).export(trained_state(job), tmp_path, {})
    again = make_job(name, start=tmp_path, tuning="full")
    assert loss_of(again).item() == pytest.approx(loss_of(job).item(), abs=1e-4)
    with pytest.raises(UserError, match=r"lm\.tuning=full"):
        make_job(name, start=tmp_path)


def test_a_start_that_does_not_fit_is_refused(saved_lm):
    start = saved_lm("tiny-smolvlm")
    with pytest.raises(UserError, match=r"lm\.rank=16"):
        make_job(start=start, rank=8)
    with pytest.raises(UserError, match=r"lm\.base=tiny-smolvlm"):
        make_job("tiny-llava", start=start)
    with pytest.raises(UserError, match="another behaviour tokenizer"):
        LmJob(LmSettings("tiny-smolvlm"), LEVELS, Listed([]), {"tokenizer": "other"}, start)


def test_the_record_names_what_the_adapter_belongs_to(saved_lm):
    record = json.loads((saved_lm("tiny-llava") / "lm.json").read_text())
    assert (record["format"], record["base"], record["tokenizer"]) == (1, "tiny-llava", "t")
    assert record["levels"] == list(LEVELS)
