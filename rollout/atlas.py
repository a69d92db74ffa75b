"""An HTML atlas of a codebook: how often each code is used, and what happens under it."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic
from omnijarvis.configs.progress import track
from omnijarvis.data_pipeline.chunks import Chunk, cut
from omnijarvis.data_pipeline.drawing import TOKEN_COLOURS
from omnijarvis.data_pipeline.store import Episode
from omnijarvis.tokenizer.codebook import SURVEYED_STEPS
from omnijarvis.tokenizer.encoder import Code, code_values
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.tokenizer.tokens import KIND, read_tokens
from omnijarvis.worlds.wording import spoken

CARDS, CLIPS, CLIP_FRAMES = 36, 3, 32
NOTHING, OTHER = "nothing", "other"
COLOURS = (
    *("#5fb0ff", "#ffa04d", "#5fd37a", "#ff6b6b", "#b58cff", "#ffe066", "#ff8fd0", "#4fdcd2"),
    *("#c08f6a", "#b6e354", "#6f7dff", "#f2d0b0"),
)


@dataclass
class Entry:
    """The chunks that fell to one code."""

    chunks: list[tuple[Episode, Chunk]] = field(default_factory=list)

    @property
    def outcome(self) -> str:
        return Counter(_outcome(chunk) for _, chunk in self.chunks).most_common(1)[0][0]


def write_atlas(
    tokenizer: Tokenizer, episodes: Sequence[Episode], path: Path, title: str
) -> dict[str, Any]:
    """One page that needs no other file. Returns its headline figures."""
    entries = _survey(tokenizer, episodes)
    uses = np.array([len(entry.chunks) for entry in entries.values()])
    shares, outcomes = uses / uses.sum(), [entry.outcome for entry in entries.values()]
    weights: Counter[str] = Counter()
    for outcome, count in zip(outcomes, uses.tolist(), strict=True):
        weights[outcome] += count
    named = [name for name, _ in weights.most_common() if name != NOTHING]
    colours = dict(zip(named, COLOURS, strict=False)) | {NOTHING: "#667089"}
    if len(named) > len(COLOURS):
        colours[OTHER] = "#d5d9e3"
    places = _project(list(entries), shares, tokenizer.levels)
    codes = [
        {"digits": code, "share": share, "outcome": outcome, "x": x, "y": y}
        | {"colour": colours.get(outcome) or colours[OTHER]}
        for code, share, outcome, (x, y) in zip(entries, shares, outcomes, places, strict=True)
    ]
    cards = [c | _card(entry) for c, entry in zip(codes[:CARDS], entries.values(), strict=False)]
    figures = {
        "chunks": int(uses.sum()),
        "codes_in_use": len(codes),
        "codes": int(np.prod(tokenizer.levels)),
        "perplexity": float(np.exp(-(shares * np.log(shares)).sum())),
    }
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("atlas.jinja")
    page = template.render(
        title=title, figures=figures, codes=codes, cards=cards, legend=colours, chips=TOKEN_COLOURS
    )
    with atomic(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return figures


def _survey(tokenizer: Tokenizer, episodes: Sequence[Episode]) -> dict[Code, Entry]:
    """The commonest code first. A large dataset is sampled, by whole episodes."""
    if not episodes:
        raise UserError("The dataset has no episodes. Collect or import some.")
    shuffled = sorted(episodes, key=lambda episode: episode.digest)
    enough = np.searchsorted(np.cumsum([episode.steps for episode in shuffled]), SURVEYED_STEPS)
    entries, maker = defaultdict[Code, Entry](Entry), tokenizer.fingerprint
    for episode in track(shuffled[: enough + 1], "surveying"):
        chunks = cut(episode.log(), tokenizer.chunk)
        if episode.beside(KIND, maker).exists():
            codes = list(read_tokens(episode, maker).values())
        else:
            codes = tokenizer.encode_episode(episode, chunks)
        for chunk, code in zip(chunks, codes, strict=True):
            entries[code].chunks.append((episode, chunk))
    return dict(sorted(entries.items(), key=lambda item: (-len(item[1].chunks), item[0])))


def _outcome(chunk: Chunk) -> str:
    return spoken(max(chunk.events, key=chunk.events.__getitem__)) if chunk.events else NOTHING


def _project(codes: list[Code], shares: np.ndarray, levels: Sequence[int]) -> np.ndarray:
    """(N, 2) in [0, 1]: the two directions along which the codes in use differ most."""
    values = code_values(codes, levels).numpy()
    values = np.pad(values - shares @ values, ((0, 0), (0, 1)))  # one level alone has no second
    _, directions = np.linalg.eigh(values.T * shares @ values)
    places = values @ directions[:, [-1, -2]]
    span = np.ptp(places, axis=0)
    return np.where(span > 1e-6, (places - places.min(0)) / np.maximum(span, 1e-6), 0.5)


def _card(entry: Entry) -> dict[str, Any]:
    chunks = [chunk for _, chunk in entry.chunks]
    seen = Counter(name for chunk in chunks for name in chunk.events)
    events = [
        (spoken(name), n / len(chunks), sum(chunk.events.get(name, 0) for chunk in chunks) / n)
        for name, n in seen.most_common(3)
    ]
    goals = Counter(chunk.goal.name for chunk in chunks if chunk.goal).most_common(1)
    # Spread evenly and never chosen by outcome, so that the clips are a fair sample.
    picks = np.unique(np.linspace(0, len(chunks) - 1, CLIPS).astype(int))
    return {
        "count": len(chunks),
        "steps": float(np.median([chunk.stop - chunk.start for chunk in chunks])),
        "events": events,
        "goals": [(spoken(name), n / len(chunks)) for name, n in goals],
        "clips": [_clip(*entry.chunks[i]) for i in picks],
    }


def _clip(episode: Episode, chunk: Chunk) -> dict[str, str]:
    frames = episode.frames(chunk.start, chunk.stop + 1)
    stride = -(-len(frames) // CLIP_FRAMES)
    first, *rest = map(Image.fromarray, frames[::stride])
    durations = [round(1000 * stride / episode.spec.tick_rate)] * len(rest) + [800]
    file, options = io.BytesIO(), {"lossless": episode.spec.lossless, "quality": 50, "method": 1}
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=durations, **options)
    return {
        "url": f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}",
        "about": f"{episode.name}, steps {chunk.start}-{chunk.stop}: {_outcome(chunk)}",
    }
