"""Writing replies with a tuned model: batched, cached and drafted."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.lm import LmSettings
from omnijarvis.launch.devices import pick_device, pick_dtype
from omnijarvis.vla import cpu, saved
from omnijarvis.vla.base import find_base
from omnijarvis.vla.drafts import Ngrams
from omnijarvis.vla.passes import Cache, FloatPasses, Passes, Span
from omnijarvis.vla.pieces import Dialogue, Reply
from omnijarvis.vla.saved import Model, Record
from omnijarvis.vla.stream import Rules, Stream

STREAMS = 64  # replies written at once; more wait their turn, so memory stays bounded
ROWS = 768  # prompt tokens in a pass
PASS_COST = 40  # what a pass costs before its first token, in tokens


class Engine:
    def __init__(
        self,
        model: Model,
        adapters: dict[str, Tensor],
        device: str | torch.device | None = None,
        precision: str = "auto",
        tokenizer_fingerprint: str | None = None,
    ) -> None:
        """`precision` is auto, int8, bf16 or fp32; auto is the fastest that the device has."""
        self.levels, self.tokenizer_fingerprint = model.vocabulary.levels, tokenizer_fingerprint
        self.vocabulary, self._network, self._eyes = model.vocabulary, model.network, model.eyes
        self.device = pick_device(None if device is None else str(device))
        config = model.network.config
        if precision == "auto" and cpu.repays(config, self.device) and cpu.has_fast_int8():
            precision = "int8"
        int8 = precision == "int8"
        if int8 and not (self.device.type == "cpu" and cpu.fits(config)):
            raise UserError("int8 needs a CPU and sizes that are multiples of 64. Choose auto.")
        dtype = pick_dtype(self.device, "fp32" if int8 else precision)
        self.precision = "int8" if int8 else "fp32" if dtype == torch.float32 else "bf16"
        self._passes: Passes
        if int8:
            from omnijarvis.vla.cpu.passes import Int8Passes

            self._passes = Int8Passes(model.network, adapters)
        else:
            self._passes = FloatPasses(model.network, adapters, self.device, dtype)
        self._eyes.prepare(self.device, dtype, int8)
        self._code_rows = model.network.code_rows.detach().numpy()
        self._slots: dict[Hashable, Cache] = {}
        self._latest: Cache | None = None
        self._history = Ngrams()
        self._lock = threading.Lock()
        self.drafting = True

    @classmethod
    def load(
        cls, folder: Path | str, device: str | torch.device | None = None, precision: str = "auto"
    ) -> "Engine":
        """Load the folder that holds `lm.json`."""
        record = Record.read(Path(folder))
        return cls(*saved.load(Path(folder), record), device, precision, record.tokenizer)

    @classmethod
    def base(
        cls, settings: LmSettings, device: str | torch.device | None = None, precision: str = "auto"
    ) -> "Engine":
        """The untuned model, in its own chat format. It has no behaviour tokens."""
        base = find_base(settings.base, settings.revision)
        return cls(Model.build(base, (), settings.image_size, tuned=False), {}, device, precision)

    def release(self, slot: Hashable) -> None:
        """Free the slot's attention cache, if it has one."""
        self._slots.pop(slot, None)

    def generate(
        self,
        dialogues: Sequence[Dialogue],
        *,
        slots: Sequence[Hashable] | None = None,
        temperature: float = 0.0,
        code_temperature: float | None = None,
        seeds: Sequence[int | None] | None = None,
        code: Literal["optional", "required", "never"] = "optional",
        thought: Sequence[str | None] | None = None,
        max_tokens: int = 96,
        on_text: Callable[[int, str], None] | None = None,
    ) -> list[Reply]:
        """Write the reply to each dialogue's last turn.

        A slot keeps its attention cache for the next call. A `thought` is taken as the reply's
        text, and only its code is asked for. After `max_tokens` of text a reply must end, in a
        code or without. The code is sampled at `temperature` too, unless it is given its own.
        """
        if code not in ("optional", "required", "never"):
            raise ValueError(f"code must be optional, required or never, got {code!r}")
        code_temperature = temperature if code_temperature is None else code_temperature
        if not (temperature >= 0 and code_temperature >= 0 and max_tokens >= 0):
            raise UserError("The temperature or the number of tokens is negative. Give 0 or more.")
        if not self.levels and (code == "required" or any(t is not None for t in thought or ())):
            raise UserError("An untuned model has no behaviour tokens. Load a trained agent.")
        rules = Rules(code if self.levels else "never", max_tokens, temperature, code_temperature)
        absent = [None] * len(dialogues)
        slots, thought = slots or absent, thought or absent
        seeds = absent if seeds is None else seeds  # which may be an array
        named = [slot for slot in slots if slot is not None]
        if len(set(named)) < len(named):
            raise ValueError("two dialogues of one call cannot share a slot")
        waiting = deque(enumerate(zip(dialogues, slots, seeds, thought, strict=True)))
        replies = [Reply("")] * len(dialogues)
        active: dict[Stream, int] = {}
        with self._lock, torch.inference_mode():
            while waiting or active:
                # Prompts go first, so that later passes serve as many replies as they can.
                reading = [stream for stream in active if _unread(stream) > 1]
                while waiting and len(active) < STREAMS and sum(map(_unread, reading)) < ROWS:
                    index, (dialogue, slot, seed, text) = waiting.popleft()
                    stream = Stream(self.vocabulary, dialogue, rules, text, seed)
                    self._attach_cache(stream, slot)
                    active[stream] = index
                    reading.append(stream)
                others = [stream for stream in active if stream not in reading]
                crowded = waiting and len(active) < STREAMS
                for stream in self._step(reading if crowded else reading + others, len(active)):
                    if on_text:
                        # A character may be split over two tokens.
                        on_text(active[stream], stream.reply.text.rstrip("\ufffd"))
                    if stream.done:
                        replies[active.pop(stream)] = stream.reply
                        self._history.add(stream.ids, stream.start)
        return replies

    def _attach_cache(self, stream: Stream, slot: Hashable) -> None:
        """Give the stream its slot's cache, or the latest dialogue's start if that is more."""
        cache = self._slots.get(slot) or Cache(self._network, self.device, self._passes.cache_dtype)
        if slot is not None:
            self._slots[slot] = cache
        reusable = stream.keys[:-1]  # the last token is run again, for its logits
        cache.reserve(len(stream.ids))
        del cache.tokens[cache.common(reusable) :]
        if self._latest and (length := self._latest.common(reusable)) > len(cache.tokens):
            cache.copy_from(self._latest, length)
        stream.cache = cache

    def _step(self, streams: list[Stream], crowd: int) -> list[Stream]:
        """Run one pass, and return the streams that it added tokens to."""
        # A drafted token pays if it is likely to save more of a pass's fixed cost than it adds.
        least = crowd / (crowd + PASS_COST) if self.drafting else 1.0
        ids: list[int] = []
        keep: list[int] = []
        spans, drafts = [], {}
        for stream in streams:
            at = len(stream.cache.tokens)
            new = stream.ids[at : at + ROWS]
            if at + len(new) == len(stream.ids):
                drafts[stream] = stream.draft(self._history, least)
                keep += range(len(ids) + len(new) - 1, len(ids) + len(new) + len(drafts[stream]))
                new += drafts[stream]
            stream.cache.reserve(at + len(new))
            spans.append(Span(stream.cache, at, range(len(ids), len(ids) + len(new))))
            ids += new

        x = self._network.embed(torch.tensor(ids), torch.float32)
        self._insert_pictures(x, streams, spans)
        positions = [
            stream.positions[:, span.at : span.at + len(span.rows)]
            for stream, span in zip(streams, spans, strict=True)
        ]
        rope = self._network.rope(torch.from_numpy(np.concatenate(positions, axis=1)))
        self._accept(self._passes.hidden(x, rope, spans, keep), drafts)

        for stream, span in zip(streams, spans, strict=True):
            # What a rejected draft left in the cache lies past this, and is written over.
            held = len(stream.ids) - 1 if stream in drafts else span.at + len(span.rows)
            stream.cache.tokens += stream.keys[span.at : held]
        self._latest = streams[-1].cache
        return list(drafts)

    def _insert_pictures(self, x: Tensor, streams: list[Stream], spans: list[Span]) -> None:
        size = self.vocabulary.picture_tokens
        found = [
            (picture, span.rows, start - span.at)
            for stream, span in zip(streams, spans, strict=True)
            for start, picture in stream.pictures.items()
            if -size < start - span.at < len(span.rows)
        ]
        if found:
            features = self._eyes(torch.from_numpy(np.stack([picture for picture, _, _ in found])))
            for tokens, (_, rows, offset) in zip(features.cpu(), found, strict=True):
                # A pass may hold only a part of a picture.
                part = rows[max(offset, 0) : offset + size]
                x[part.start : part.stop] = tokens[max(-offset, 0) :][: len(part)]

    def _accept(self, hidden: np.ndarray, drafts: dict[Stream, list[int]]) -> None:
        """Choose each stream's tokens in turn, for as long as they are the drafted ones."""
        textual = [
            stream.reads_text(len(stream.ids) + step, last)
            for stream, draft in drafts.items()
            for step, last in enumerate([stream.ids[-1], *draft])
        ]
        rows = np.flatnonzero(textual)
        text_logits = dict(zip(rows, self._passes.text_logits(hidden[rows]), strict=True))
        first = 0
        for stream, draft in drafts.items():
            for row, drafted in enumerate([*draft, None], first):
                code_logits = np.einsum("cd,d->c", self._code_rows, hidden[row])
                if stream.choose(text_logits.get(row), code_logits) != drafted:
                    break
            first += len(draft) + 1


def _unread(stream: Stream) -> int:
    return len(stream.ids) - len(stream.cache.tokens)
