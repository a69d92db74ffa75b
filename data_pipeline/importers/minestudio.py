"""MineStudio's datasets: for each modality, LMDB shards that hold episodes in chunks."""

import io
import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.contractor_log import add_up, event_name
from omnijarvis.data_pipeline.importers.job import Context, Job, Report, reading
from omnijarvis.data_pipeline.importers.joining import stretch_of
from omnijarvis.data_pipeline.importers.plain_pickle import loads
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.worlds.keyboard_mouse import BUTTONS
from omnijarvis.worlds.minecraft.spec import MINECRAFT

FOLDERS = {
    "video": ("image", "video"),
    "action": ("action",),
    "meta": ("meta_info", "contractor_info"),
}
_FAULTS = (lmdb.Error, pickle.UnpicklingError, MemoryError)

Events = Mapping[int, Mapping[str, int]]  # by frame


@dataclass(frozen=True)
class _Track:
    """One modality of one episode."""

    shard: Path
    index: int
    frames: int
    chunk: int


def is_dataset(folder: Path) -> bool:
    return any(any(_shards(folder, modality)) for modality in FOLDERS)


def _shards(folder: Path, modality: str) -> Iterator[Path]:
    for name in FOLDERS[modality]:
        yield from sorted(file.parent for file in (folder / name).glob("*/data.mdb"))


@contextmanager
def _opened(shard: Path) -> Iterator[Any]:
    """Yield a function from a key to its bytes."""
    with reading(str(shard), *_FAULTS):
        store = lmdb.open(str(shard), readonly=True, lock=False, create=False)
    with store:
        # The file is mapped, so reading past a cut would kill the process.
        needed = (store.info()["last_pgno"] + 1) * store.stat()["psize"]
        if (shard / "data.mdb").stat().st_size < needed:
            raise UserError(f"{shard} is cut short. Get another copy.")
        with store.begin() as transaction:

            def get(key: Any) -> bytes:
                if (value := transaction.get(str(key).encode())) is None:
                    raise KeyError(key)
                return value

            yield get


def jobs(folder: Path, report: Report) -> list[Job]:
    tracks: dict[str, dict[str, _Track]] = defaultdict(dict)
    for modality in FOLDERS:
        for shard in _shards(folder, modality):
            with report.guard(shard), reading("The shard", *_FAULTS), _opened(shard) as get:
                chunk = int(loads(get("__chunk_size__")))
                for info in loads(get("__chunk_infos__")):
                    track = _Track(shard, int(info["episode_idx"]), int(info["num_frames"]), chunk)
                    tracks[str(info["episode"])][modality] = track
    events: Mapping[str, Events] = {}
    if (folder / "event" / "data.mdb").exists() and any("meta" not in t for t in tracks.values()):
        with report.guard(folder / "event"):
            events = _event_store(folder / "event")
    return [
        Job(
            f"{folder}: {name}",
            MINECRAFT,
            partial(_import, name, parts, events.get(name, {})),
            tuple(track.shard / "data.mdb" for track in parts.values()),
        )
        for name, parts in sorted(tracks.items())
    ]


def _event_store(shard: Path) -> Mapping[str, Events]:
    events: dict[str, dict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    with reading("The event store", *_FAULTS), _opened(shard) as get:
        try:
            names = {code: name for name, code in loads(get("__codebook__")).items()}
        except KeyError:
            names = {}
        for event, info in loads(get("__event_info__")).items():
            for i in range(info["__num_items__"] if event_name(event) else 0):
                code, frame, amount = loads(get((event, i)))
                events[names.get(code, code)][int(frame)][event] = int(amount)
    return events


def _import(name: str, tracks: Mapping[str, _Track], events: Events, context: Context) -> None:
    if context.already_has(f"minestudio-{name}"):
        return
    if absent := {"video", "action"} - tracks.keys():
        raise UserError(f"It has no {' or '.join(sorted(absent))}. Get that folder's shards too.")
    if len({track.frames for track in tracks.values()}) > 1:
        lengths = ", ".join(f"{modality} {track.frames}" for modality, track in tracks.items())
        raise UserError(f"Its parts differ in length ({lengths}), so they cannot be aligned.")

    with ExitStack() as stack:
        streams = {
            modality: _items(modality, track, stack.enter_context(_opened(track.shard)))
            for modality, track in tracks.items()
        }
        metas = streams.get("meta") or (
            _meta({"events": events.get(t)}) for t in range(tracks["video"].frames)
        )
        episode = stack.enter_context(
            context.writer.episode(
                f"minestudio-{name}", group=stretch_of(name), source={"format": "minestudio"}
            )
        )
        # An event is listed a frame after its cause, so each step waits for the next.
        last = None
        for frame, action, meta in zip(streams["video"], streams["action"], metas, strict=True):
            if last:
                episode.add(last[0], last[1], inventory=last[2], events=meta[1])
            last = frame, action, meta[0]
            context.tick(1)
        if last:
            episode.add(last[0], last[1], inventory=last[2])
    context.report.count(episode.steps)


def _items(modality: str, track: _Track, get: Any) -> Iterator[Any]:
    """A track's frames, actions or (inventory, events) pairs, one for each step."""
    with reading(f"Its {modality}", *_FAULTS):
        for start in range(0, track.frames, track.chunk):
            data, count = get((track.index, start)), min(track.chunk, track.frames - start)
            items: Sequence[Any]
            if modality == "video":
                with open_video(io.BytesIO(data)) as video:
                    items = list(video.frames())
            elif modality == "action":
                stored = loads(data)
                keys = ["camera", *(button for button in BUTTONS if button in stored)]
                rows = zip(*(np.asarray(stored[key]).tolist() for key in keys), strict=True)
                items = [{k: v for k, v in zip(keys, row, strict=True) if v} for row in rows]
            else:
                items = [_meta(info) for info in loads(data)]
            if len(items) < count:
                raise ValueError(f"the chunk at frame {start} has {len(items)} of {count} steps")
            yield from items[:count]


def _meta(info: Mapping[str, Any]) -> tuple[Mapping[str, int], Mapping[str, int]]:
    stacks = info.get("inventory") or ()
    slots = stacks.values() if isinstance(stacks, dict) else stacks
    happened = (info.get("events") or {}).items()
    return (
        add_up((slot["type"], int(slot["quantity"])) for slot in slots),
        {name: int(n) for key, n in happened if (name := event_name(key)) and int(n) > 0},
    )
