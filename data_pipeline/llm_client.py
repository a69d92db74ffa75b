"""Chat completions from an OpenAI-compatible endpoint or a local model, each paid for once."""

import hashlib
import json
import os
import random
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import read_json, write_json
from omnijarvis.configs.progress import track

KEY_VARIABLES = ("OMNIJARVIS_API_KEY", "OPENAI_API_KEY")  # the first that is set is used
_LONGEST_WAIT = 60.0
_GIVE_UP_AFTER = 24  # conversations in a row that ran out of retries

Messages = Sequence[Mapping[str, Any]]  # [{"role": "user", "content": "..."}, ...]


@dataclass(frozen=True)
class Failure:
    """One conversation got no reply. It is not cached, so the next run asks again."""

    cause: str


@dataclass
class LlmClient:
    """Greedy replies from `model`: a name at `endpoint`, or else a Hub id or folder to run here."""

    model: str | None = None  # an endpoint that serves a single model needs no name
    endpoint: str | None = None  # such as http://localhost:8000/v1
    cache: Path | None = None
    concurrency: int = 8  # requests in flight, or the local batch size
    retries: int = 4
    max_tokens: int = 256
    timeout: float = 120.0
    first_wait: float = 1.0  # seconds before the first retry; it doubles
    device: str | None = None
    _given_up: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        if not self.model and not self.endpoint:
            raise UserError("No language model was named. Give a model, an endpoint, or both.")
        if self.concurrency < 1:
            raise UserError(f"The concurrency must be 1 or more, not {self.concurrency}.")
        if self.endpoint:
            self.endpoint = _completions_url(self.endpoint)

    def missing(self, conversations: Iterable[Messages]) -> int:
        """How many calls `complete` would make."""
        return sum(self._recall(key) is None for key in set(map(self._key, conversations)))

    def complete(self, conversations: Sequence[Messages]) -> list[str | Failure]:
        """A reply to each conversation. What would fail them all, such as a bad key, is raised."""
        keys = [self._key(messages) for messages in conversations]
        replies: dict[str, str | Failure] = {}
        todo = {}
        for key, messages in zip(keys, conversations, strict=True):
            if (known := self._recall(key)) is None:
                todo[key] = messages
            else:
                replies[key] = known

        def keep(key: str, reply: str | Failure) -> None:
            replies[key] = reply
            if self.cache and isinstance(reply, str):
                write_json(self.cache / key[:2] / f"{key}.json", reply)

        if todo:
            (self._ask_endpoint if self.endpoint else self._ask_local)(todo, keep)
        return [replies[key] for key in keys]

    def _key(self, messages: Messages) -> str:
        request = [self.endpoint, self.model, self.max_tokens, [dict(m) for m in messages]]
        return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()

    def _recall(self, key: str) -> str | None:
        if self.cache and (path := self.cache / key[:2] / f"{key}.json").exists():
            return read_json(path)
        return None

    def _ask_endpoint(
        self, todo: Mapping[str, Messages], keep: Callable[[str, str | Failure], None]
    ) -> None:
        secret = _secret()
        stop = threading.Event()
        with (
            httpx2.Client(
                headers={"Authorization": f"Bearer {secret}"} if secret else {},
                timeout=self.timeout,
                limits=httpx2.Limits(max_connections=self.concurrency),
                follow_redirects=False,
            ) as http,
            ThreadPoolExecutor(self.concurrency) as pool,
        ):

            def ask(key: str) -> None:
                try:  # cached from the worker, so that replies in flight at a Ctrl-C are kept
                    keep(key, self._post(http, todo[key], secret, stop))
                except (UserError, OSError):
                    stop.set()
                    raise

            try:
                futures = [pool.submit(ask, key) for key in todo]
                for future in track(as_completed(futures), "asking", len(futures)):
                    future.result()
            finally:
                stop.set()

    def _post(
        self, http: httpx2.Client, messages: Messages, secret: str, stop: threading.Event
    ) -> str | Failure:
        def hide(text: str) -> str:
            return text.replace(secret, "[key]") if secret else text

        body = {"messages": list(messages), "temperature": 0, "max_tokens": self.max_tokens}
        body |= {"model": self.model} if self.model else {}
        wait, cause, reached = 0.0, "stopped", True
        for attempt in range(self.retries + 1):
            if stop.wait(min(wait, _LONGEST_WAIT)):
                return Failure(cause)
            wait = self.first_wait * 2**attempt * random.uniform(1, 1.5)
            try:
                response = http.post(str(self.endpoint), json=body)
            except httpx2.HTTPError as error:
                reached = not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                cause = hide(f"{type(error).__name__}: {error}")
                continue
            status, reached = response.status_code, True
            # Some servers quote the key when they reject it.
            cause = f"HTTP {status}: {hide(response.text)[:200]!r}"
            if response.is_success:
                try:
                    text = response.json()["choices"][0]["message"]["content"]
                    text, self._given_up = hide(text.strip()), 0
                    return text
                except (ValueError, LookupError, TypeError, AttributeError):
                    cause = f"no chat completion in {cause}"
            elif 300 <= status < 400:
                raise UserError(f"{self.endpoint} redirects elsewhere. Give the final address.")
            elif status in (401, 403):
                raise UserError(f"{self.endpoint} refused ({cause}). Set {KEY_VARIABLES[0]}.")
            elif status in (404, 405):
                raise UserError(
                    f"{self.endpoint} answered {cause}. Check the model's name and the address, "
                    "which usually ends in /v1."
                )
            elif status < 500 and status not in (408, 409, 429):
                return Failure(cause)
            elif (asked := response.headers.get("Retry-After", "")).isdecimal():
                wait = max(wait, float(asked))
        if not reached:
            raise UserError(f"Cannot reach {self.endpoint} ({cause}). Is the server running?")
        self._given_up += 1
        if self._given_up >= _GIVE_UP_AFTER:
            raise UserError(f"{self.endpoint} keeps failing ({cause}). Try again later.")
        return Failure(cause)

    @cached_property
    def _local(self) -> "_LocalModel":
        return _LocalModel(str(self.model), self.device)

    def _ask_local(
        self, todo: Mapping[str, Messages], keep: Callable[[str, str | Failure], None]
    ) -> None:
        prompts = {key: self._local.prompt(messages) for key, messages in todo.items()}
        keys = []
        for key in sorted(prompts, key=lambda key: len(prompts[key])):  # for the least padding
            if len(prompts[key]) + self.max_tokens > self._local.context:
                keep(key, Failure(f"longer than the model's {self._local.context} tokens"))
            else:
                keys.append(key)
        batches = [keys[i : i + self.concurrency] for i in range(0, len(keys), self.concurrency)]
        for batch in track(batches, "asking"):
            texts = self._local.generate([prompts[key] for key in batch], self.max_tokens)
            for key, text in zip(batch, texts, strict=True):
                keep(key, text)


class _LocalModel:
    """A transformers chat model, given text alone even if it could see."""

    def __init__(self, name: str, device: str | None) -> None:
        import torch
        import transformers as hf

        try:
            config = hf.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self.sees = hasattr(config, "vision_config")
            loader = hf.AutoModelForImageTextToText if self.sees else hf.AutoModelForCausalLM
            self.tokenizer = hf.AutoTokenizer.from_pretrained(name, padding_side="left")
            self.model = loader.from_pretrained(name)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise UserError(f"Cannot load {name} ({cause}). Give a Hub id or a folder.") from None
        if not self.tokenizer.chat_template:
            raise UserError(f"{name} has no chat template. Use an instruction-tuned model.")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.context = getattr(config.get_text_config(), "max_position_embeddings", 1 << 30)
        self.model.to(device or torch.accelerator.current_accelerator(True) or "cpu")

    def prompt(self, messages: Messages) -> list[int]:
        turns = []
        for message in messages:
            text = message["content"]
            if not isinstance(text, str):
                raise UserError("A local model is given text alone. Use an endpoint for pictures.")
            for token in self.tokenizer.added_tokens_decoder.values():
                if token.special:  # quoted text must not be able to end its own turn
                    text = text.replace(token.content, " ".join(token.content))
            content = [{"type": "text", "text": text}] if self.sees else text
            turns.append({**message, "content": content})
        return self.tokenizer.apply_chat_template(
            turns, add_generation_prompt=True, return_dict=False
        )

    def generate(self, prompts: list[list[int]], max_tokens: int) -> list[str]:
        batch = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
        output = self.model.generate(
            **batch.to(self.model.device),
            max_new_tokens=max_tokens,
            do_sample=False,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        new = output[:, batch["input_ids"].shape[1] :]
        return [text.strip() for text in self.tokenizer.batch_decode(new, skip_special_tokens=True)]


def _secret() -> str:
    for name in KEY_VARIABLES:
        if secret := os.environ.get(name, "").strip():
            # The HTTP library would quote a malformed header in its error.
            if not (secret.isascii() and secret.isprintable()):
                raise UserError(f"{name} holds a character that no key has. Copy it again.")
            return secret
    return ""


def _completions_url(endpoint: str) -> str:
    try:
        url = httpx2.URL(endpoint)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.userinfo or url.query:  # the address is shown and saved, so it may hold no secret
        raise UserError(
            f"Give the endpoint without a password or a query; put the key in {KEY_VARIABLES[0]}."
        )
    if url.scheme not in ("http", "https") or not url.host:
        raise UserError("The endpoint must be an address such as http://localhost:8000/v1.")
    return str(url).rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
