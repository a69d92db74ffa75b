"""What the codes have come to mean: how many are used, and which goal each stands for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from omnijarvis.data_pipeline.chunks import Chunk
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.tokenizer.encoder import Code
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.spans import Spans

SURVEYED_STEPS = 300_000
Sample = tuple[Chunk, str | None, Code]  # with its label


def survey(tokenizer: Tokenizer, spans: Spans) -> tuple[dict[str, Code], dict[str, Any]]:
    """Each stated goal's usual code, and a report on the codebook."""
    trained = list(_encode(tokenizer, spans, spans.mixture.training))
    held_out = list(_encode(tokenizer, spans, spans.mixture.validation))
    usage = np.array(list(Counter(code for _, _, code in trained).values())) / len(trained)
    report = {
        "chunks_surveyed": len(trained),
        "codes_in_use": len(usage),
        "perplexity": float(np.exp(-(usage * np.log(usage)).sum())),
        "behaviour_read_back": _read_back(trained, held_out),
    }
    return repertoire(trained), report


def repertoire(samples: Sequence[Sample]) -> dict[str, Code]:
    """A different code for each goal: common where it was met, and rare for other goals."""
    met = {label for chunk, label, _ in samples if chunk.goal and chunk.achieved}
    uses = Counter(code for _, _, code in samples)
    pairs = Counter(
        (label, code)
        for chunk, label, code in samples
        if chunk.goal and label and (chunk.achieved or label not in met)
    )
    chosen: dict[str, Code] = {}
    for label, code in sorted(pairs, key=lambda pair: (-(pairs[pair] ** 2) / uses[pair[1]], pair)):
        if label not in chosen and code not in chosen.values():
            chosen[label] = code
    return dict(sorted(chosen.items()))


def _encode(tokenizer: Tokenizer, spans: Spans, episodes: Sequence[Episode]) -> Iterator[Sample]:
    steps = 0
    for episode in sorted(episodes, key=lambda episode: episode.digest):
        script = spans.script(episode)
        codes = tokenizer.encode_episode(episode, script.chunks)
        yield from zip(script.chunks, script.labels, codes, strict=True)
        if (steps := steps + episode.steps) >= SURVEYED_STEPS:
            return


def _read_back(trained: Sequence[Sample], held_out: Sequence[Sample]) -> float | None:
    """How often a held-out chunk's behaviour is the commonest one of the nearest known code."""
    votes: defaultdict[Code, Counter[str]] = defaultdict(Counter)
    for chunk, label, code in trained:
        if label:
            votes[code][chunk.goal.name if chunk.goal else label] += 1
    tests = [(c.goal.name if c.goal else label, code) for c, label, code in held_out if label]
    if not votes or not tests:
        return None
    known, names = np.array(list(votes)), [v.most_common(1)[0][0] for v in votes.values()]
    guesses = (names[np.abs(known - code).sum(1).argmin()] for _, code in tests)
    return float(np.mean([guess == name for guess, (name, _) in zip(guesses, tests, strict=True)]))
