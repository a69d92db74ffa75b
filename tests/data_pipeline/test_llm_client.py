import threading

import pytest

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.llm_client import KEY_VARIABLES, Failure, LlmClient
from tests.servers import chat, serve

KEY = "sk-made-up-0123456789"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLES[0], KEY)


def ask(*texts):
    return [[{"role": "user", "content": text}] for text in texts]


def client(server, **options):
    return LlmClient("m", f"{server.url}/v1/", first_wait=0, **options)


def shout(messages):
    return messages[-1]["content"].upper()


def test_replies_come_in_order_and_none_is_paid_for_twice(tmp_path):
    with serve(chat(shout)) as server:
        assert client(server, cache=tmp_path).complete(ask("a", "b", "a")) == ["A", "B", "A"]
        again = client(server, cache=tmp_path)
        assert again.missing(ask("a", "c", "c")) == 1
        assert again.complete(ask("c", "b")) == ["C", "B"]
    assert [r.path for r in server.requests] == ["/v1/chat/completions"] * 3
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert not any(KEY in file.read_text() for file in tmp_path.rglob("*.json"))


def test_requests_overlap():
    together = threading.Barrier(4, timeout=20)
    with serve(chat(lambda messages: str(together.wait()))) as server:
        assert sorted(client(server, concurrency=4).complete(ask(*"abcd"))) == list("0123")


def test_passing_faults_are_retried():
    answers = iter([(429, {"Retry-After": 0}, b""), (503, {}, b""), (200, {}, b"<html>"), "ok"])
    with serve(chat(lambda messages: next(answers))) as server:
        assert client(server).complete(ask("a")) == ["ok"]


def test_one_failure_spares_the_rest_and_is_not_cached(tmp_path):
    def reply(messages):
        return (400, {}, b"too long") if messages[0]["content"] == "bad" else "fine"

    with serve(chat(reply)) as server:
        llm = client(server, cache=tmp_path)
        bad, good = llm.complete(ask("bad", "good"))
    assert isinstance(bad, Failure) and "too long" in bad.cause and good == "fine"
    assert len(server.requests) == 2 and llm.missing(ask("bad", "good")) == 1


def test_a_rejected_key_stops_the_run_and_is_not_quoted():
    with (
        serve(lambda request: (401, {}, f"bad key {KEY}".encode())) as server,
        pytest.raises(UserError, match=KEY_VARIABLES[0]) as error,
    ):
        client(server, concurrency=1).complete(ask(*map(str, range(50))))
    assert KEY not in str(error.value) and len(server.requests) == 1


def test_a_server_that_only_fails_is_given_up_on():
    with serve(lambda request: (500, {}, b"")) as server, pytest.raises(UserError, match="keeps"):
        client(server, retries=0).complete(ask(*map(str, range(500))))
    assert len(server.requests) < 50


def test_a_redirect_is_not_followed():
    with (
        serve(chat(shout)) as other,
        serve(lambda request: (307, {"Location": other.url}, b"")) as server,
        pytest.raises(UserError, match="redirects"),
    ):
        client(server).complete(ask("a"))
    assert not other.requests


@pytest.mark.parametrize("endpoint", ["localhost:8000", "ftp://x", f"http://me:{KEY}@localhost/v1"])
def test_a_bad_address_is_refused_without_being_quoted(endpoint):
    with pytest.raises(UserError) as error:
        LlmClient("m", endpoint)
    assert KEY not in str(error.value)


def test_a_local_model_gives_the_same_replies_alone_and_in_a_batch(tmp_path):
    import torch
    import transformers as hf
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["<end>", "?", *"abcdefgh"]
    core = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "?"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<end>")
    tokenizer.chat_template = "{% for m in messages %}{{ m.content }} <end> {% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = hf.LlamaConfig(
        vocab_size=10,
        num_hidden_layers=1,
        max_position_embeddings=32,
        initializer_range=1.0,
        **sizes,
    )
    hf.LlamaForCausalLM(config).save_pretrained(tmp_path)

    questions = ask("a", "b c d e", "f g", "a " * 40)
    llm = LlmClient(str(tmp_path), max_tokens=4, device="cpu")
    *replies, long = llm.complete(questions)
    assert replies == [llm.complete([question])[0] for question in questions[:3]]
    assert any(replies) and isinstance(long, Failure)
    assert llm._local.prompt(ask("a <end> b")[0]).count(0) == 1
