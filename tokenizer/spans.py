"""Training examples for the tokenizer and decoder: runs of consecutive chunks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor

from omnijarvis.configs.data import DataSettings
from omnijarvis.configs.models import ChunkSettings
from omnijarvis.data_pipeline.chunks import Chunk, cut
from omnijarvis.data_pipeline.mixture import Mixture, draw
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.decoder_policy.senses import counts, senses
from omnijarvis.tokenizer.encoder import Clips, Code

CACHED_STEPS = 4_000_000  # of parsed logs, at about 100 bytes a step
MOST_VALIDATION_SPANS = 512
IGNORE = -100


@dataclass(frozen=True)
class Script:
    """An episode's log as arrays."""

    chunks: list[Chunk]
    labels: list[str | None]  # for each chunk: its stated goal, or else its instruction
    codes: list[Code | None]  # for each chunk: the code last commanded
    targets: np.ndarray  # (T, heads)
    previous: np.ndarray  # (T + 1, heads): the action before each frame
    inventory: np.ndarray  # (T + 1, items)
    events: np.ndarray  # (T, events)
    logged: Sequence[Mapping[str, int]]  # each step's events, under any name

    def happened(self, names: Sequence[str], start: int, stop: int) -> np.ndarray:
        """(stop - start, len(names)) counts."""
        return counts(names, self.logged[start:stop])


@dataclass(frozen=True)
class Span:
    episode: Episode
    script: Script
    members: range  # which of the episode's chunks
    rng: np.random.Generator  # for whatever else is random about this example
    skip: int = 0  # steps of the first chunk that the decoder does not get
    shift: tuple[int, ...] = ()  # of its frames, down and right

    @property
    def chunks(self) -> list[Chunk]:
        return [self.script.chunks[i] for i in self.members]


class Spans:
    """Example i is the same whoever asks for it, so ranks and resumed runs agree."""

    def __init__(
        self, mixture: Mixture, chunk: ChunkSettings, data: DataSettings, seed: int
    ) -> None:
        self.mixture, self.chunk, self.data, self.seed = mixture, chunk, data, seed
        self.spec = mixture.spec
        self._cumulative = np.cumsum(mixture.shares)
        self._held_out = np.cumsum([episode.steps for episode in mixture.validation])
        self.validation_size = min(-(-int(self._held_out[-1]) // data.span), MOST_VALIDATION_SPANS)
        self._scripts: LRUCache[str, Script] = LRUCache(
            CACHED_STEPS, lambda script: min(len(script.targets), CACHED_STEPS)
        )

    def script(self, episode: Episode) -> Script:
        if episode.digest not in self._scripts:
            self._scripts[episode.digest] = self._read(episode)
        return self._scripts[episode.digest]

    def span(self, index: int, validation: bool) -> Span:
        rng = np.random.default_rng([0 if validation else self.seed, validation, index])
        if validation:  # evenly spaced through the held-out episodes
            position = index * int(self._held_out[-1]) // self.validation_size
            which = int(np.searchsorted(self._held_out, position, side="right"))
            episode = self.mixture.validation[which]
            script, step = self.script(episode), position - self._held_out[which] + episode.steps
            first = next(i for i, chunk in enumerate(script.chunks) if chunk.stop > step)
        else:
            episode = self.mixture.training[draw(self._cumulative, rng)]
            script = self.script(episode)
            first = int(rng.integers(len(script.chunks)))
        chunk = script.chunks[first]
        # A span shorter than its chunk may begin inside it, or the chunk's end would go unlearned.
        spare = chunk.stop - chunk.start - self.data.span
        skip = int(rng.integers(spare + 1 + chunk.finished)) if spare > 0 else 0
        last, filled = first, -skip
        while last < len(script.chunks) and filled < self.data.span:
            chunk = script.chunks[last]
            last, filled = last + 1, filled + chunk.stop - chunk.start + chunk.finished
        shake = 0 if validation else self.data.shake
        shift = tuple(rng.integers(-shake, shake + 1, 2)) if shake else ()
        return Span(episode, script, range(first, last), rng, skip, shift)

    def collate(self, spans: Sequence[Span], encoded: bool = True) -> dict[str, Tensor]:
        """The encoder's `Clips`, and (B, span) rows for the decoder that point into them.

        After a finished chunk the decoder has one more step, which shows it the outcome under the
        old code and teaches it to say that it is done. The next chunk begins on the same frame.
        Where the chunks are not to be `encoded`, only the decoder's frames are read.
        """
        clips, rows = [], []
        frames_before = chunks_before = 0
        for span in spans:
            chunks, script = span.chunks, span.script
            first, last = chunks[0].start, chunks[-1].stop
            parts = [_steps(script, chunk, chunks_before + i) for i, chunk in enumerate(chunks)]
            row = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
            row = {key: values[span.skip :][: self.data.span] for key, values in row.items()}
            if not encoded:
                first, last = int(row["frame"][0]), int(row["frame"][-1])
            frames = span.episode.frames(first, last + 1)
            frames = np.roll(frames, span.shift, (1, 2)) if span.shift else frames
            clips.append((frames, [c.stop - c.start for c in chunks]))
            row["frame"] += frames_before - first
            rows.append(row)
            frames_before += last + 1 - first
            chunks_before += len(chunks)
        if encoded:
            batch = Clips.of(clips)._asdict()
        else:
            batch = {"frames": torch.from_numpy(np.concatenate([frames for frames, _ in clips]))}
        for key, sample in rows[0].items():
            fill = IGNORE if key in ("target", "done") else 0
            table = np.full((len(rows), self.data.span, *sample.shape[1:]), fill, sample.dtype)
            for b, row in enumerate(rows):
                table[b, : len(row[key])] = row[key]
            batch[key] = torch.from_numpy(table)
        return batch

    def _read(self, episode: Episode) -> Script:
        log, actions = episode.log(), self.spec.actions
        chunks = cut(log, self.chunk)
        idle = actions.encode(actions.flatten(actions.noop())[None])
        targets = actions.encode(log.advised).astype(np.int32)
        if self.data.drop_idle:
            targets[(targets == idle).all(1)] = IGNORE
        # Only DAgger's labels answer to the code; in a console recording a person may have played.
        given = log.codes if episode.source.get("commanded") else {}
        codes: list[Code | None] = []
        for chunk in chunks:
            codes.append(given.get(chunk.start, codes[-1] if codes else None))
        return Script(
            chunks=chunks,
            labels=[c.goal.label if c.goal else log.instructions[c.start] for c in chunks],
            codes=codes,
            targets=targets,
            previous=np.concatenate([idle, actions.encode(log.actions)]).astype(np.int32),
            inventory=counts(self.spec.items, log.inventory),
            events=counts(self.spec.events, log.events),
            logged=log.events,
        )


def _steps(script: Script, chunk: Chunk, number: int) -> dict[str, np.ndarray]:
    frame = np.arange(chunk.start, chunk.stop + chunk.finished)
    done = frame == chunk.stop
    so_far = np.zeros((len(frame), script.events.shape[1]), np.int32)
    np.cumsum(script.events[chunk.start : frame[-1]], 0, out=so_far[1:])
    target = script.targets[frame - done].astype(np.int64)
    target[done] = IGNORE
    return {
        "frame": frame,
        "chunk": np.full(len(frame), number),
        "fresh": frame == chunk.start,
        "senses": senses(script.inventory[frame], so_far),
        "previous": script.previous[frame].astype(np.int64),
        "target": target,
        "done": done.astype(np.int64),
    }
