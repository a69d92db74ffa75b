"""Reading datasets: one Parquet shard an episode, one row for each block of steps."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import fingerprint, in_share, read_record
from omnijarvis.data_pipeline.frames import unpack
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.world import WorldSpec

FORMAT = 1
MANIFEST = "dataset.json"
SHARDS = "episodes"
METADATA_KEY = b"omnijarvis"
BLOCK = 64  # steps a row; an episode's last row has one more frame and inventory, its outcome

_TEXTS = pa.list_(pa.string())
_ACTIONS = pa.list_(pa.list_(pa.float32()))
SCHEMA = pa.schema(
    {
        "episode": pa.string(),
        "start": pa.int64(),
        "frames": pa.binary(),
        "action": _ACTIONS,
        "inventory": _TEXTS,  # JSON; before the action
        "events": _TEXTS,  # JSON; caused by the action
        "instruction": _TEXTS,
        "controller": _TEXTS,
        "teacher_action": _ACTIONS,  # null where no teacher advised
        "goal": _TEXTS,  # JSON, on the first step of a chunk whose goal was stated
        "code": pa.list_(pa.list_(pa.int32())),  # on the first step that it commanded
    }
)


@dataclass(frozen=True)
class Log:
    """An episode of T steps, less its frames."""

    actions: np.ndarray  # (T, D) float32, as taken
    advised: np.ndarray  # (T, D): the teacher's action where there is one, else the one taken
    inventory: Sequence[Mapping[str, int]]  # T + 1: before each step, and after the last
    events: Sequence[Mapping[str, int]]
    instructions: Sequence[str | None]
    controllers: Sequence[str | None]
    goals: Mapping[int, Goal]  # by the step on which each was set
    codes: Mapping[int, tuple[int, ...]]

    def __len__(self) -> int:
        return len(self.actions)


@dataclass(frozen=True, eq=False)
class Episode:
    path: Path
    spec: WorldSpec = field(repr=False)
    name: str
    steps: int
    digest: str  # of its content
    group: str  # the stretch of play that it belongs to
    seed: int | None
    events: Mapping[str, int]
    source: Mapping[str, Any]  # whatever its maker wants remembered

    def held_out(self, share: float) -> bool:
        """Whether it is validation data. Adding other episodes never changes the answer."""
        return in_share(self.group, share)

    def frames(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Frames start to stop - 1 as (N, H, W, 3) uint8. Frame `steps` is the outcome."""
        stop = self.steps + 1 if stop is None else stop
        if not 0 <= start < stop <= self.steps + 1:
            raise IndexError(f"frames {start}:{stop} of an episode with {self.steps + 1}")
        last = (self.steps - 1) // BLOCK
        rows = range(min(start // BLOCK, last), min((stop - 1) // BLOCK, last) + 1)
        parts = []
        with _shard(self.path) as shard:
            table = shard.read_row_groups(rows, ["frames"], use_threads=False)
            for row, data in zip(rows, table["frames"].to_pylist(), strict=True):
                first = row * BLOCK
                count = self.steps + 1 - first if row == last else BLOCK
                wanted = slice(max(start - first, 0), stop - first)
                parts.append(unpack(data, count, self.spec.frame_size, self.spec.lossless, wanted))
        return np.concatenate(parts)

    def log(self) -> Log:
        with _shard(self.path) as shard:
            table = shard.read(SCHEMA.names[3:], use_threads=False)
        column = {name: table[name].combine_chunks().flatten() for name in table.column_names}
        width = len(self.spec.actions.columns)
        actions = column["action"].flatten().to_numpy().reshape(-1, width)
        advised, advice = actions.copy(), column["teacher_action"]
        advised[_given(advice)] = advice.flatten().to_numpy().reshape(-1, width)
        return Log(
            actions=actions,
            advised=advised,
            inventory=[_counts(text) for text in column["inventory"].to_pylist()],
            events=[_counts(text) for text in column["events"].to_pylist()],
            instructions=column["instruction"].to_pylist(),
            controllers=column["controller"].to_pylist(),
            goals={step: Goal(*json.loads(text)) for step, text in _sparse(column["goal"])},
            codes={step: tuple(code) for step, code in _sparse(column["code"])},
        )

    def beside(self, kind: str, maker: str) -> Path:
        """Where this episode's annotations or tokens go, under the fingerprint of their maker."""
        return self.path.parent.parent / kind / maker / f"{self.digest}.json"


class Dataset:
    def __init__(self, path: Path, spec: WorldSpec) -> None:
        self.path, self.spec = path, spec

    @cached_property
    def episodes(self) -> list[Episode]:
        shards = sorted((self.path / SHARDS).glob("[!.]*.parquet"))
        return [read_episode(path, self.spec) for path in shards]

    def __len__(self) -> int:
        return len(self.episodes)

    def __getitem__(self, index: int) -> Episode:
        return self.episodes[index]

    def __iter__(self) -> Iterator[Episode]:
        return iter(self.episodes)

    @property
    def fingerprint(self) -> str:
        return fingerprint([episode.digest for episode in self])

    def summary(self) -> dict[str, Any]:
        events: Counter[str] = Counter()
        for episode in self:
            events.update(episode.events)
        return {
            "world": self.spec.name,
            "format": FORMAT,
            "frame_size": list(self.spec.frame_size),
            "tick_rate": self.spec.tick_rate,
            "episodes": len(self),
            "steps": sum(episode.steps for episode in self),
            "bytes": sum(episode.path.stat().st_size for episode in self),
            "events": dict(events.most_common()),
        }


def open_dataset(path: str | PathLike[str]) -> Dataset:
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        raise UserError(
            f"{folder} is not a dataset. Make one with `omnijarvis collect` or `omnijarvis import`."
        )
    record = read_record(folder / MANIFEST, FORMAT)
    try:
        return Dataset(folder, WorldSpec.from_json(record["world"]))
    except (KeyError, TypeError) as error:
        raise UserError(f"{folder / MANIFEST} is damaged ({error!r}). Restore it.") from None


def read_episode(path: Path, spec: WorldSpec) -> Episode:
    with _shard(path) as shard:
        return Episode(path, spec, **json.loads(shard.metadata.metadata[METADATA_KEY]))


@contextmanager
def _shard(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as shard:
            yield shard
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise UserError(
            f"{path} is damaged ({error}). Restore it, or remove it to go on without that episode."
        ) from None


@lru_cache(maxsize=4096)
def _counts(text: str) -> Mapping[str, int]:
    return MappingProxyType(json.loads(text))


def _given(column: pa.Array) -> np.ndarray:
    return np.flatnonzero(column.is_valid().to_numpy(zero_copy_only=False))


def _sparse(column: pa.Array) -> Iterator[tuple[int, Any]]:
    return zip(_given(column).tolist(), column.drop_null().to_pylist(), strict=True)
