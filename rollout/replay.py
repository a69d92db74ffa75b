"""An episode of a dataset as a video, with its keys, events, thoughts and tokens."""

from collections import Counter
from collections.abc import Iterator

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.models import ChunkSettings
from omnijarvis.configs.progress import track
from omnijarvis.data_pipeline import annotate
from omnijarvis.data_pipeline.chunks import cut
from omnijarvis.data_pipeline.drawing import Caption, tally
from omnijarvis.data_pipeline.film import Film
from omnijarvis.data_pipeline.store import BLOCK, Dataset, Episode
from omnijarvis.tokenizer import tokens
from omnijarvis.tokenizer.model import Tokenizer
from omnijarvis.vla.pieces import Code


def find_episode(dataset: Dataset, which: str) -> Episode:
    """By its name, or else by its place in the dataset."""
    if not len(dataset):
        raise UserError(f"{dataset.path} has no episodes. Collect or import some.")
    episodes = {str(i): e for i, e in enumerate(dataset)} | {e.name: e for e in dataset}
    if which not in episodes:
        raise UserError(
            f"{dataset.path} has no episode {which!r}. Give a number from 0 to "
            f"{len(dataset) - 1}, or a name such as {dataset[0].name!r}."
        )
    return episodes[which]


def replay(
    episode: Episode, film: Film, tokenizer: Tokenizer | None = None, steps: int | None = None
) -> None:
    count = min(steps or episode.steps + 1, episode.steps + 1)
    blocks = (episode.frames(t, min(t + BLOCK, count)) for t in range(0, count, BLOCK))
    frames = track((frame for block in blocks for frame in block), "drawing", count)
    for frame, caption in zip(frames, captions(episode, tokenizer), strict=False):
        film.add(frame, caption)


def captions(episode: Episode, tokenizer: Tokenizer | None = None) -> Iterator[Caption]:
    """One for each step and one for the outcome. Events are those of the last two seconds."""
    log, actions = episode.log(), episode.spec.actions
    codes: dict[int, Code] = dict(log.codes)
    if tokenizer:
        chunks = cut(log, tokenizer.chunk)
        starts = (chunk.start for chunk in chunks)
        codes = dict(zip(starts, tokenizer.encode_episode(episode, chunks), strict=True))
    elif makers := _makers(episode, tokens.KIND):
        codes = tokens.read_tokens(episode, makers[0])
    stored = [annotate.read_notes(episode, name) for name in _makers(episode, annotate.KIND)]
    # Best are the notes that were written for these very chunks.
    stored.sort(key=lambda notes: [note.start for note in notes] != list(codes))
    if not stored:
        chunk = tokenizer.chunk if tokenizer else ChunkSettings(end_early=bool(log.goals))
        stored = [annotate.Hindsight(episode.spec, chunk).notes(episode)]
    notes = {note.start: note for note in stored[0]}
    note, code, lately = stored[0][0], Code(), round(2 * episode.spec.tick_rate)
    for t in range(len(log) + 1):
        note, code = notes.get(t, note), codes.get(t, code)
        events = sum(map(Counter, log.events[max(t - lately, 0) : t]), Counter[str]())
        keys = actions.describe(log.actions[t]) if t < len(log) else "the end"
        task = log.instructions[min(t, len(log) - 1)] or note.task
        yield Caption(task, note.thought, code, tally(events), f"step {t} · {keys}")


def _makers(episode: Episode, kind: str) -> list[str]:
    """Who has stored annotations or tokens beside the episode, the latest first."""
    example = episode.beside(kind, "maker")
    found = example.parent.parent.glob(f"*/{example.name}")
    return [path.parent.name for path in sorted(found, key=lambda p: -p.stat().st_mtime)]
