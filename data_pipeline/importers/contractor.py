"""OpenAI's contractor recordings: a video and a log for every five minutes of play."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.contractor_log import SegmentLog, read_log
from omnijarvis.data_pipeline.importers.cursor import with_cursor
from omnijarvis.data_pipeline.importers.download import size_of
from omnijarvis.data_pipeline.importers.job import Context, File, Job
from omnijarvis.data_pipeline.importers.joining import (
    Joiner,
    Part,
    Record,
    Step,
    drop_superseded,
    stretch_of,
)
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.data_pipeline.store import BLOCK, Episode
from omnijarvis.worlds.keyboard_mouse import KeyboardMouse
from omnijarvis.worlds.minecraft.spec import MINECRAFT


@dataclass(frozen=True)
class Segment:
    stem: str
    log: File
    video: File
    version: str | None  # of the recorder


def jobs(segments: Iterable[Segment]) -> list[Job]:
    """One job for each stretch of play."""
    stretches = defaultdict(list)
    for segment in segments:
        stretches[stretch_of(segment.stem)].append(segment)
    return [
        Job(
            stretch,
            MINECRAFT,
            partial(_import_stretch, offered),
            tuple(file for segment in offered for file in (segment.log, segment.video)),
            len(offered),
        )
        for stretch, offered in stretches.items()
    ]


def _import_stretch(offered: Sequence[Segment], context: Context) -> None:
    held: dict[str, tuple[Record, Episode, int]] = {}
    for episode in drop_superseded(context.shards, context):  # a killed run may have left some
        start = 0
        for fields in episode.source["segments"]:
            held[fields["stem"]] = Record(**fields), episode, start
            start += fields["steps"]
    copies = defaultdict(list)
    for segment in sorted(offered, key=_local_bytes, reverse=True):
        copies[segment.stem].append(segment)

    # By time, except that nothing may come between the segments of a stored episode.
    order = {stem: (stem, 0) for stem in copies}
    order |= {stem: (episode.name, start) for stem, (_, episode, start) in held.items()}

    with Joiner(context) as joiner:
        for stem in sorted(order, key=order.__getitem__):
            known, done = held[stem][0] if stem in held else None, False
            follows = order[stem][1] > 0
            for segment in copies[stem]:
                with ExitStack() as files:
                    part = None
                    with context.report.guard(segment.video):
                        if not done and _may_add_to(known, segment):
                            part = files.enter_context(_opened(segment, context, known))
                        context.report.skipped += part is None
                    if part:
                        joiner.add(part, follows)
                        done = True
            if not done and stem in held:
                joiner.add(Part(held[stem][0], _copy(*held[stem]), stored=True), follows)
    drop_superseded({*(episode.path for _, episode, _ in held.values()), *joiner.written}, context)


def _local_bytes(segment: Segment) -> int:
    files = (segment.log, segment.video)
    return sum(size_of(file) or 0 for file in files if isinstance(file, Path))


def _may_add_to(known: Record | None, segment: Segment) -> bool:
    """A quick test, which asks no server about a segment that came in whole."""
    if known is None:
        return True
    if not (known.cut or known.unreadable or isinstance(segment.video, Path)):
        return False
    return [size_of(segment.log), size_of(segment.video)] != known.sizes


@contextmanager
def _opened(segment: Segment, context: Context, known: Record | None) -> Iterator[Part | None]:
    """The segment, ready to be read, or None if it is no better than the `known` copy."""
    with context.downloads.fetch((segment.log, segment.video), context.tick) as paths:
        log = read_log(paths[0], segment.version)
        sizes = [size_of(path) for path in paths]
        record = Record(segment.stem, sizes, log.first_milli, log.last_milli, log.bad)
        if known:
            with open_video(paths[1], context.threads) as video:
                steps = sum(1 for _ in islice(video.frames(), len(log.ticks)))
            if (steps, -len(log.bad)) <= (known.steps, -len(known.unreadable)):
                yield None
                return
        with open_video(paths[1], context.threads) as video:
            frames = video.frames()
            if (first := next(frames, None)) is None:
                raise UserError("No frame of the video can be decoded. Get another copy.")
            warn = partial(context.report.warn, segment.video)
            yield Part(record, _read(log, chain([first], frames), record, warn))


def _read(
    log: SegmentLog, frames: Iterator[np.ndarray], record: Record, warn: Callable[[str], None]
) -> Iterator[Step]:
    """Pair line i with frame i, and complete `record` at the end."""
    for tick, frame in zip(log.ticks, frames, strict=False):
        record.steps += 1
        shown = with_cursor(frame, *tick.cursor) if tick.cursor else frame
        yield Step(shown, tick.action, tick.inventory, tick.totals, {})
    if record.steps < len(log.ticks):
        record.cut = True
        warn(f"The video ends early: kept {record.steps} of {len(log.ticks)} steps.")
    # The recorder repeats the last frame on closing, so one spare frame is normal.
    elif log.cut or len(list(islice(frames, 2))) == 2:
        record.cut = True
        warn(f"The log ends early: kept {record.steps} steps.")
    if log.bad:
        warn(f"{len(log.bad)} unreadable lines became no-ops, the first at step {log.bad[0]}.")


def _copy(record: Record, episode: Episode, start: int) -> Iterator[Step]:
    log, stop = episode.log(), start + record.steps
    for first in range(start, stop, BLOCK):
        for step, frame in enumerate(episode.frames(first, min(first + BLOCK, stop)), first):
            action = KeyboardMouse().unflatten(log.actions[step])
            yield Step(frame, action, log.inventory[step], None, log.events[step])
