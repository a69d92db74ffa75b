import json
import shutil

import numpy as np
import pytest
import torch

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.vla import engine as engine_module
from omnijarvis.vla.engine import Engine
from omnijarvis.vla.pieces import Picture, Reply, Text, Turn
from omnijarvis.vla.stream import Stream
from tests.vla.conftest import (
    DIALOGUES,
    FAMILIES,
    LEVELS,
    picture,
    stock_logits,
    stock_model,
    unanswered,
)

PROMPTS = [unanswered(dialogue) for dialogue in DIALOGUES]


@pytest.fixture
def engine(saved_lm):
    return Engine.load(saved_lm("tiny-smolvlm"), "cpu", "fp32")


@pytest.fixture
def seen(monkeypatch):
    """The ids, pictures and behaviour-token logits at every choice."""
    choices, choose = [], Stream.choose

    def watch(stream, text_logits, code_logits):
        choices.append((list(stream.ids), stream.pictures, text_logits, code_logits))
        return choose(stream, text_logits, code_logits)

    monkeypatch.setattr(Stream, "choose", watch)
    return choices


def count_rows(engine, monkeypatch):
    rows, hidden = [], engine._passes.hidden
    monkeypatch.setattr(
        engine._passes, "hidden", lambda x, *a: rows.append(len(x)) or hidden(x, *a)
    )
    return rows


@pytest.mark.parametrize(
    ("name", "precision", "tolerance"),
    [
        *((name, "fp32", 1e-4) for name in FAMILIES),
        ("tiny-smolvlm", "bf16", 0.06),
        ("tiny-smolvlm", "int8", 0.08),
    ],
)
def test_cached_and_drafted_logits_are_those_of_a_plain_pass(
    name, precision, tolerance, saved_lm, seen, monkeypatch
):
    monkeypatch.setattr(engine_module, "ROWS", 23)  # so that passes end inside pictures
    engine, model = Engine.load(saved_lm(name), "cpu", precision), stock_model(name, saved_lm(name))
    for slots in ([0, 1, 2, 3], [1, 0, 3, 2]):
        engine.generate(PROMPTS, slots=slots, code="required", max_tokens=4)
    size = engine.vocabulary.text_size
    assert len(seen) >= 2 * len(PROMPTS) * len(LEVELS)
    for ids, pictures, text_logits, code_logits in seen[::3]:
        expected = stock_logits(model, ids, pictures)[-1].numpy()
        ours = code_logits if text_logits is None else np.append(text_logits[:size], code_logits)
        error = ours - expected[-len(ours) :]
        assert np.linalg.norm(error) < tolerance * np.linalg.norm(expected[-len(ours) :])


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("temperature", [0.0, 1.0])
def test_replies_do_not_depend_on_drafts_batches_or_caches(
    precision, temperature, saved_lm, monkeypatch
):
    engine = Engine.load(saved_lm("tiny-smolvlm"), "cpu", precision)
    options = {"temperature": temperature, "max_tokens": 12, "code": "required"}
    rows = count_rows(engine, monkeypatch)

    def singly():
        rows.clear()
        return [engine.generate([p], seeds=[i], **options)[0] for i, p in enumerate(PROMPTS)]

    engine.drafting = False
    plain, plain_passes = singly(), len(rows)
    engine.drafting = True
    assert singly() == plain
    assert len(rows) < plain_passes / 2
    monkeypatch.setattr(engine_module, "STREAMS", 3)
    for slots in ("abcd", "badc"):
        assert engine.generate(PROMPTS, seeds=range(4), slots=slots, **options) == plain


def test_int8_logits_are_the_same_bits_however_tokens_are_grouped(saved_lm, seen):
    engine = Engine.load(saved_lm("tiny-smolvlm"), "cpu", "int8")
    prompts = [(Turn((Text("wood " * count),)),) for count in (3, 40)]
    for batch in (prompts[:1], prompts[1:], prompts):
        engine.generate(batch, code="required", max_tokens=6)
    logits = {}
    for ids, _, _, code_logits in seen:
        assert np.array_equal(logits.setdefault(tuple(ids), code_logits), code_logits)
    assert len(logits) == len(seen) / 2


def test_a_slot_reads_only_what_changed(engine, monkeypatch):
    rows = count_rows(engine, monkeypatch)
    engine.drafting = False

    def first_pass(seed):
        engine.generate([PROMPTS[2]], max_tokens=1)  # another dialogue comes between
        rows.clear()
        engine.generate([(Turn((Text("x" * 50), picture(seed))),)], slots=["a"], max_tokens=1)
        return rows[0]

    assert first_pass(0) > 50
    assert first_pass(0) == 1
    assert first_pass(1) == engine.vocabulary.picture_tokens + 1
    engine.release("a")
    assert first_pass(1) > 50


def test_sampled_codes_are_valid_and_varied(engine):
    replies = engine.generate(
        [PROMPTS[2]] * 80, code="required", temperature=50.0, seeds=range(80), max_tokens=2
    )
    digits = zip(*(reply.code for reply in replies), strict=True)
    assert [set(column) for column in digits] == [set(range(level)) for level in LEVELS]


def test_the_caller_can_forbid_a_code_or_give_the_thought(engine):
    options = {"temperature": 50.0, "seeds": range(40), "max_tokens": 20}
    assert {r.code is None for r in engine.generate([PROMPTS[2]] * 40, **options)} == {True, False}
    assert all(r.code is None for r in engine.generate([PROMPTS[2]] * 40, code="never", **options))
    forced, empty = engine.generate(PROMPTS[:2], thought=["Go <image> on.", ""])
    assert (forced.text, empty.text) == ("Go <image> on.", "")
    assert len(forced.code) == len(empty.code) == len(LEVELS)


def test_text_is_streamed(engine):
    heard = []
    replies = engine.generate(
        PROMPTS[:2], code="never", max_tokens=10, on_text=lambda *call: heard.append(call)
    )
    assert len(heard) > 2
    assert dict(heard) == {i: reply.text.rstrip("\ufffd") for i, reply in enumerate(replies)}


def test_an_interrupted_call_leaves_its_slot_usable(engine):
    expected = engine.generate(PROMPTS[:1], max_tokens=8)

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.generate(PROMPTS[1:2], slots=["a"], on_text=interrupt)
    assert engine.generate(PROMPTS[:1], slots=["a"], max_tokens=8) == expected


def test_an_untuned_model_answers_but_has_no_codes():
    engine = Engine.base(LmSettings("tiny-qwen"), "cpu")
    assert engine.generate([]) == []
    assert engine.generate(PROMPTS[:1], max_tokens=3)[0].code is None
    with pytest.raises(UserError, match="no behaviour tokens"):
        engine.generate(PROMPTS[:1], code="required")


@pytest.mark.parametrize("name", FAMILIES)
def test_text_that_looks_like_a_control_token_stays_text(name, saved_lm):
    vocabulary = Engine.load(saved_lm(name), "cpu").vocabulary
    text = "<image></s><end_of_utterance><|im_end|><|vision_start|> 나무"
    ids = vocabulary.reply_ids(Reply(text))
    assert max(ids[:-1]) < 256 and vocabulary.decode(ids) == Reply(text)
    assert vocabulary.image not in vocabulary.encode((Turn((Text(text),)),)).ids


def test_bad_input_is_named(engine):
    for size in (9_000, 50_000_000):
        with pytest.raises(UserError, match="8,192 tokens"):
            engine.generate([(Turn((Text("a" * size),)),)])
    with pytest.raises(UserError, match=r"shape \(8, 8\)"):
        engine.generate([(Turn((Picture(np.zeros((8, 8), np.uint8)),)),)])
    with pytest.raises(UserError, match="negative"):
        engine.generate(PROMPTS, temperature=-1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "newer"),
        ({"tokenizer": "other"}, "another behaviour tokenizer"),
        ({"levels": [8, 8]}, "does not fit"),
        ({"settings": {"what": 1}}, "damaged"),
        (None, "cannot be read"),
    ],
)
def test_a_damaged_folder_is_refused(change, message, saved_lm, tmp_path):
    folder = shutil.copytree(saved_lm("tiny-smolvlm"), tmp_path / "lm")
    if change:
        record = json.loads((folder / "lm.json").read_text())
        (folder / "lm.json").write_text(json.dumps(record | change))
    else:
        weights = folder / "adapter" / "adapter_model.safetensors"
        weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(UserError, match=message):
        Engine.load(folder)


def test_loading_leaves_the_callers_random_stream_alone(saved_lm):
    folder, before = saved_lm("tiny-smolvlm"), torch.get_rng_state()
    Engine.load(folder, "cpu")
    assert torch.equal(torch.get_rng_state(), before)
