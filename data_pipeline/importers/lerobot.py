"""LeRobot datasets, versions 2 and 3: one camera, the `action` feature and the task's text."""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.progress import say
from omnijarvis.data_pipeline.importers.job import Context, Job, reading
from omnijarvis.data_pipeline.importers.table import cells
from omnijarvis.data_pipeline.importers.table_actions import SpaceGuess
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.data_pipeline.importers.video_table import steps_of, write_steps
from omnijarvis.worlds.world import WorldSpec


@dataclass(frozen=True)
class _Recording:
    index: int
    data: Path
    camera: str
    video: Path | None  # None where the pictures are in the table
    start: float  # seconds into the video, which version 3 shares between episodes


def is_dataset(folder: Path) -> bool:
    return (folder / "meta" / "info.json").is_file()


def jobs(folder: Path, spec: WorldSpec | None, camera: str | None) -> list[Job]:
    with reading("Its meta folder", pa.ArrowException, ZeroDivisionError):
        info = json.loads((folder / "meta" / "info.json").read_bytes())
        version = str(info["codebase_version"])
        if not version.startswith(("v2.", "v3.")):
            raise UserError(f"It is in LeRobot's format {version}. Convert it to v2 or v3.")
        if "action" not in info["features"]:
            raise UserError("It has no feature named action.")
        camera = _choose_camera(info["features"], camera)
        read = _version_2 if version.startswith("v2.") else _version_3
        tasks, recordings = read(folder, info, camera)
        rate, robot = float(info["fps"]), str(info.get("robot_type") or "robot")
    if spec is None:
        guess = SpaceGuess()
        for path in {recording.data for recording in recordings}:
            # An unreadable file is reported by the jobs that need it.
            with suppress(OSError, pa.ArrowException):
                guess.see(map(cells, pq.read_table(path, columns=["action"]).to_pylist()))
        spec = guess.spec(f"lerobot-{robot}", rate)
    return [
        Job(
            f"{folder}: episode {recording.index}",
            spec,
            partial(_import, recording, tasks),
            (recording.data, recording.video) if recording.video else (recording.data,),
        )
        for recording in recordings
    ]


def _choose_camera(features: Mapping[str, Any], wanted: str | None) -> str:
    cameras = [key for key, feature in features.items() if feature["dtype"] in ("video", "image")]
    if not cameras:
        raise UserError("It has no camera, and the models learn from pictures.")
    fitting = [key for key in cameras if wanted in (None, key, key.rpartition(".")[2])]
    if not fitting:
        raise UserError(f"It has no camera {wanted}. Choose from {', '.join(cameras)}.")
    if len(fitting) > 1:
        say(f"Using the camera {fitting[0]}. --camera chooses from {', '.join(cameras)}.")
    return fitting[0]


def _inside(folder: Path, template: str, **fields: Any) -> Path:
    path = Path(template.format(**fields))
    if path.anchor or ".." in path.parts:
        raise UserError(f"It names a file outside its folder, {path}, which is refused.")
    return folder / path


def _version_2(folder: Path, info: Any, camera: str) -> tuple[dict[int, str], list[_Recording]]:
    def lines(name: str) -> list[Any]:
        text = (folder / "meta" / name).read_text(encoding="utf-8-sig")
        return [json.loads(line) for line in text.split("\n") if line.strip()]

    recordings, filmed = [], info["features"][camera]["dtype"] == "video"
    for index in (int(line["episode_index"]) for line in lines("episodes.jsonl")):
        fields = {"episode_index": index, "episode_chunk": index // info["chunks_size"]}
        data = _inside(folder, info["data_path"], **fields)
        video = _inside(folder, info["video_path"], video_key=camera, **fields) if filmed else None
        recordings.append(_Recording(index, data, camera, video, 0.0))
    return {line["task_index"]: line["task"] for line in lines("tasks.jsonl")}, recordings


def _version_3(folder: Path, info: Any, camera: str) -> tuple[dict[int, str], list[_Recording]]:
    def file(template: str, row: Any, key: str) -> Path:
        fields = {name: row[f"{key}/{name}"] for name in ("chunk_index", "file_index")}
        return _inside(folder, info[template], video_key=camera, **fields)

    recordings, key = [], f"videos/{camera}"
    filmed = info["features"][camera]["dtype"] == "video"
    for path in sorted((folder / "meta" / "episodes").glob("*/[!.]*.parquet")):
        columns = [name for name in pq.read_schema(path).names if not name.startswith("stats/")]
        for row in pq.read_table(path, columns=columns).to_pylist():
            video = file("video_path", row, key) if filmed else None
            start = float(row[f"{key}/from_timestamp"]) if filmed else 0.0
            data = file("data_path", row, "data")
            recordings.append(_Recording(int(row["episode_index"]), data, camera, video, start))
    tasks = pq.read_table(folder / "meta" / "tasks.parquet").to_pydict()
    texts = tasks.get("task") or tasks["__index_level_0__"]  # the text is a pandas index
    return dict(zip(tasks["task_index"], texts, strict=True)), recordings


def _import(recording: _Recording, tasks: Mapping[int, str], context: Context) -> None:
    with reading(recording.data.name, pa.ArrowException):
        columns = ["action", "task_index", "frame_index"]
        table = pq.read_table(
            recording.data,
            columns=columns if recording.video else [*columns, recording.camera],
            filters=[("episode_index", "=", recording.index)],
        ).sort_by("frame_index")
        rows = [
            cells({"action": row["action"], "instruction": tasks[row["task_index"]]})
            for row in table.select(columns).to_pylist()
        ]
    if not rows:
        raise UserError(f"{recording.data.name} has no rows for it. Get another copy.")
    steps = steps_of(enumerate(rows, 1), context.writer.spec, recording.data.name)
    with ExitStack() as stack:
        if recording.video:
            video = stack.enter_context(open_video(recording.video, context.threads))
            frames = video.frames(recording.start)
        else:
            frames = _pictures(table[recording.camera])
        # Every dataset has an episode 0, so the name comes from the content.
        first = list(islice(frames, 1))
        digest = hashlib.sha256(json.dumps(rows).encode() + np.array(first).tobytes())
        name = f"lerobot-{recording.index:06d}-{digest.hexdigest()[:8]}"
        if context.already_has(name):
            return
        source = {"format": "lerobot", "camera": recording.camera}
        with context.writer.episode(name, source=source) as episode:
            write_steps(episode, steps, chain(first, frames), context)
            if episode.steps < len(steps):
                raise UserError(
                    f"It has {len(steps)} rows, but its video ends after {episode.steps} frames. "
                    "Get another copy."
                )
    context.report.count(episode.steps)


def _pictures(column: pa.ChunkedArray) -> Iterator[np.ndarray]:
    with reading("A picture", Image.DecompressionBombError):
        for cell in column:
            data = io.BytesIO(cell["bytes"].as_py())
            yield np.asarray(Image.open(data, formats=("PNG", "JPEG")).convert("RGB"))
