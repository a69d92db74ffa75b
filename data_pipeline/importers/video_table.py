"""A video beside a table, whose row i is the action taken on seeing frame i."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint
from omnijarvis.data_pipeline.importers.job import Context, Job, Report, reading
from omnijarvis.data_pipeline.importers.table import Row, read_table
from omnijarvis.data_pipeline.importers.table_actions import Columns, SpaceGuess, looks_like_action
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.data_pipeline.store import read_episode
from omnijarvis.data_pipeline.writer import EpisodeWriter
from omnijarvis.worlds.world import WorldSpec

_COUNTERS = ("frame", "frame.index", "step")


def jobs(pairs: Sequence[tuple[Path, Path]], spec: WorldSpec | None, report: Report) -> list[Job]:
    """A job for each (video, table). Without a `spec`, one is inferred from all the tables."""
    if pairs and spec is None:
        rates, guess = {}, SpaceGuess()
        for video, table in pairs:
            with report.guard(table), open_video(video) as opened:
                guess.see(row for _, row in read_table(table, looks_like_action))
                rates[video, table] = opened.rate
        pairs = list(rates)
        try:
            spec = guess.spec("recorded", rates[pairs[0]]) if pairs else None
        except UserError as error:
            for _, table in pairs:
                report.fail(table, str(error))
    return [Job(str(pair[1]), spec, partial(_import, *pair), pair) for pair in pairs if spec]


def steps_of(rows: Iterable[Row], spec: WorldSpec, where: str) -> list[tuple[Any, str | None]]:
    """Each row's action and instruction. An empty instruction leaves the last one standing."""
    columns, steps = Columns(spec.actions), []
    before: dict[str, float] = {}
    for number, row in rows:
        try:
            # A sheet sorted by another column would otherwise go in, with every action misplaced.
            for name in _COUNTERS:
                if str(row.get(name)).isdecimal():
                    if (count := int(row[name])) <= before.get(name, -1):
                        raise UserError(f"{name} does not rise. Put the rows in order.")
                    before[name] = count
            instruction = " ".join(str(row.get("instruction") or "").split())
            steps.append((columns.action(row), instruction or None))
        except UserError as error:
            raise UserError(f"{where}, row {number}: {error}") from None
    return steps


def write_steps(
    episode: EpisodeWriter,
    steps: Sequence[tuple[Any, str | None]],
    frames: Iterator[np.ndarray],
    context: Context,
) -> None:
    """Write until the steps or the frames run out."""
    for (action, instruction), frame in zip(steps, frames, strict=False):
        episode.add(frame, action, instruction=instruction)
        context.tick(1)


def _import(video: Path, table: Path, context: Context) -> None:
    writer = context.writer
    rows = read_table(table, Columns(writer.spec.actions).is_action)
    steps = steps_of(rows, writer.spec, table.name)
    # Named by content too, as every folder may hold a video.mp4, and folders get moved.
    with reading("The video"), video.open("rb") as file:
        name = f"{video.stem}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
    content = [(writer.spec.actions.flatten(action).tolist(), text) for action, text in steps]
    source = {"format": "table", "table": fingerprint(content)}
    if (shard := writer.shard(name)).exists() and read_episode(shard, writer.spec).source != source:
        raise UserError(f"Its video went in with another table. To replace it, delete {shard}.")
    if context.already_has(name):
        return
    with open_video(video, context.threads) as opened, writer.episode(name, source=source) as out:
        frames = opened.frames()
        write_steps(out, steps, frames, context)
        if (outcome := next(frames, None)) is not None:
            out.end(outcome)
        count = out.steps + (outcome is not None) + sum(1 for _ in frames)
        if count - len(steps) not in (0, 1):
            row = rows[min(count, len(rows) - 1)][0]
            raise UserError(
                f"{table.name}, row {row}: the table has {len(steps)} rows, but {video.name} has "
                f"{count} frames{' before it breaks off' * opened.damaged}. Give one row a frame."
            )
    context.report.count(out.steps)
