"""Recording episodes into a dataset. Any number of writers may share one."""

import hashlib
import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from gymnasium import Env

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic, fingerprint, write_json
from omnijarvis.data_pipeline import store
from omnijarvis.data_pipeline.frames import fit, pack
from omnijarvis.worlds.registry import spec_of
from omnijarvis.worlds.teacher import Goal
from omnijarvis.worlds.world import World, WorldSpec

# This header is how `datasets.load_dataset` tells the shards from the files beside them.
CARD = f"""---
configs:
- config_name: default
  data_files: {store.SHARDS}/*.parquet
---
An omnijarvis dataset. Open it with `omnijarvis.open_dataset`.
"""


class _NothingRecordedError(Exception):
    pass


class DatasetWriter:
    """Adds episodes to the dataset at `path`, which is made if need be.

    `world` is a name or `module:factory`, an environment, a world or its description.
    """

    def __init__(self, path: str | PathLike[str], world: str | Env | World | WorldSpec) -> None:
        self.path, spec = Path(path), spec_of(world)
        manifest = self.path / store.MANIFEST
        refusal = UserError(f"{self.path} exists and is not a dataset. Choose another folder.")
        if self.path.is_file():
            raise refusal
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".making"):
            if not manifest.exists():
                if any(self.path.glob("[!.]*")):
                    raise refusal
                write_json(manifest, {"format": store.FORMAT, "world": spec.to_json()})
                (self.path / "README.md").write_text(CARD, encoding="utf-8")
        self.spec = store.open_dataset(self.path).spec
        spec.require_same(self.spec, f"The dataset {self.path}")

    def shard(self, name: str) -> Path:
        """Where the episode of this name is, or would be."""
        plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:80]
        return self.path / store.SHARDS / f"{plain}-{fingerprint(name)[:8]}.parquet"

    @contextmanager
    def episode(
        self,
        name: str | None = None,
        *,
        seed: int | None = None,
        group: str | None = None,
        source: Mapping[str, Any] | None = None,
        replace: bool = False,
    ) -> Iterator["EpisodeWriter"]:
        """Record one episode. It appears whole when the block ends, and not at all on an error.

        Episodes of one `group` (by default, of one seed) fall on the same side of the split.
        """
        name = name or uuid.uuid4().hex
        path = self.shard(name)
        if path.exists() and not replace:
            raise UserError(f"{self.path} already has an episode named {name!r}. Rename this one.")
        seed = None if seed is None else int(seed)
        group = group or (name if seed is None else f"seed {seed}")
        about = {"name": name, "seed": seed, "group": group, "source": dict(source or {})}
        squeeze = dict.fromkeys(_LEAVES, "zstd")
        try:
            with (
                atomic(path) as draft,
                pq.ParquetWriter(
                    draft,
                    store.SCHEMA,
                    compression=squeeze,
                    write_statistics=False,
                    use_dictionary=False,
                    write_page_checksum=True,
                ) as shard,
            ):
                episode = EpisodeWriter(shard, self.spec, name)
                yield episode
                metadata = json.dumps(about | episode._close())
                shard.add_key_value_metadata({store.METADATA_KEY: metadata})
        except _NothingRecordedError:
            return


_STEP_COLUMNS = store.SCHEMA.names[3:]
_LEAVES = [f"{name}{'.list.element' * depth}" for name in _STEP_COLUMNS for depth in (1, 2)]


class EpisodeWriter:
    def __init__(self, shard: pq.ParquetWriter, spec: WorldSpec, name: str) -> None:
        self.steps = 0
        self._shard, self._spec, self._name = shard, spec, name
        self._frames: list[np.ndarray] = []
        self._rows: list[tuple[Any, ...]] = []
        self._outcome: tuple[np.ndarray, str] | None = None
        self._instruction: str | None = None
        self._events: Counter[str] = Counter()
        self._digest = hashlib.blake2b(name.encode(), digest_size=12)

    def add(
        self,
        frame: np.ndarray,
        action: Any,
        *,
        inventory: Mapping[str, int] | None = None,
        events: Mapping[str, int] | None = None,
        instruction: str | None = None,
        controller: str | None = None,
        teacher_action: Any = None,
        goal: Goal | None = None,
        code: Sequence[int] | None = None,
    ) -> None:
        """Record the frame and inventory before `action`, and the events that it caused.

        An instruction holds until another is given; "" withdraws it. A goal or code marks the
        first step of a chunk.
        """
        flatten = self._spec.actions.flatten
        picture = fit(frame, self._spec.frame_size).copy()  # games reuse their buffers
        happened = {name: int(count) for name, count in (events or {}).items() if count}
        if instruction is not None:
            self._instruction = instruction.strip() or None
        row = (
            flatten(action).tolist(),
            _inventory_json(inventory),
            json.dumps(happened),
            self._instruction,
            controller,
            None if teacher_action is None else flatten(teacher_action).tolist(),
            None if goal is None else json.dumps([goal.name, int(goal.count)]),
            None if code is None else [int(digit) for digit in code],
        )
        if len(self._rows) == store.BLOCK:
            self._flush()
        self._frames.append(picture)
        self._rows.append(row)
        self._events.update(happened)
        self._outcome = None
        self.steps += 1

    def end(self, frame: np.ndarray, inventory: Mapping[str, int] | None = None) -> None:
        """Record what the last action led to. Without it, the last frame stands in."""
        self._outcome = fit(frame, self._spec.frame_size).copy(), _inventory_json(inventory)

    def _flush(self, outcome: tuple[np.ndarray, str] | None = None) -> None:
        columns = dict(zip(_STEP_COLUMNS, map(list, zip(*self._rows, strict=True)), strict=True))
        if outcome:
            self._frames.append(outcome[0])
            columns["inventory"].append(outcome[1])
        frames = pack(np.stack(self._frames), self._spec.lossless)
        self._digest.update(frames + json.dumps(columns).encode())
        row = {"episode": self._name, "start": self.steps - len(self._rows), "frames": frames}
        self._shard.write_table(pa.Table.from_pylist([row | columns], store.SCHEMA))
        self._frames, self._rows = [], []

    def _close(self) -> dict[str, Any]:
        if not self.steps:
            raise _NothingRecordedError
        self._flush(self._outcome or (self._frames[-1], self._rows[-1][1]))
        return {"steps": self.steps, "digest": self._digest.hexdigest(), "events": self._events}


def _inventory_json(inventory: Mapping[str, int] | None) -> str:
    return json.dumps({item: int(count) for item, count in (inventory or {}).items()})
