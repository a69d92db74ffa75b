"""Contractor recordings to a dataset, against a plain OpenCV loop on as many cores.

Both sides decode the same H.264 with FFmpeg and write through the same DatasetWriter. A third
side only decodes: `best_ratio` is what an importer would reach if all else cost it nothing.
"""

import json
import multiprocessing
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks._recordings import clips, write_recordings
from benchmarks.harness import alternate, row
from omnijarvis.data_pipeline.importers.cursor import with_cursor
from omnijarvis.data_pipeline.importers.run import import_recordings
from omnijarvis.data_pipeline.parallel import cores
from omnijarvis.data_pipeline.store import open_dataset
from omnijarvis.data_pipeline.writer import DatasetWriter
from omnijarvis.worlds.minecraft.spec import EVENT_KINDS, MINECRAFT

KEYS = {"key.keyboard.w": "forward"}  # the one key that these recordings press


def opencv_loop(out: Path, video: Path) -> None:
    cv2.setNumThreads(1)
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    with video.with_suffix(".jsonl").open() as file:
        lines = [json.loads(text) for text in file]
    with DatasetWriter(out, MINECRAFT).episode(video.stem) as episode:
        for line, after in zip(lines, [*lines[1:], lines[-1]], strict=True):
            frame, mouse = capture.read()[1], line["mouse"]
            if line["isGuiOpen"]:
                frame = with_cursor(frame, mouse["x"], mouse["y"])
            frame = cv2.cvtColor(cv2.resize(frame, (128, 128)), cv2.COLOR_BGR2RGB)
            action = {KEYS[key]: 1 for key in line["keyboard"]["keys"]}
            action |= {("attack", "use")[button]: 1 for button in mouse["buttons"]}
            action["camera"] = (0.15 * mouse["dy"], 0.15 * mouse["dx"])
            inventory, events = Counter(), {}
            for stack in line["inventory"]:
                inventory[stack["type"]] += stack["quantity"]
            for key, total in after["stats"].items():
                if (rise := total - line["stats"].get(key, 0)) > 0:
                    name = key.replace("minecraft.", "")
                    if name.startswith(EVENT_KINDS):
                        events[name] = rise
            episode.add(frame, action, inventory=inventory, events=events)


def decode_only(video: Path) -> None:
    with av.open(str(video)) as container:
        container.streams.video[0].thread_count = 1
        for _ in container.decode(video=0):
            pass


def on_all_cores(work: Callable[[Path], None], folder: Path) -> None:
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn")) as pool:
        list(pool.map(work, folder.glob("*.mp4")))


def check(ours: Path, theirs: Path) -> None:
    for a, b in zip(open_dataset(ours), open_dataset(theirs), strict=True):
        first, second = a.log(), b.log()
        assert np.array_equal(first.actions, second.actions), "the actions differ"
        assert (first.events, first.inventory) == (second.events, second.inventory)
        difference = cv2.absdiff(a.frames(0, 256).ravel(), b.frames(0, 256).ravel())
        assert difference.mean() < 1, "the frames differ"


def measure(folder: Path, sources: list[Path], kind: str, repeats: int, rounds: int) -> dict:
    steps = write_recordings(folder / "in", sources, cores(), repeats)

    def fresh(name: str) -> Path:
        shutil.rmtree(folder / name, ignore_errors=True)
        return folder / name

    ours, peer, floor = alternate(
        lambda: import_recordings([folder / "in"], fresh("ours")),
        lambda: on_all_cores(partial(opencv_loop, fresh("peer")), folder / "in"),
        lambda: on_all_cores(decode_only, folder / "in"),
        rounds=rounds,
    )
    check(folder / "ours", folder / "peer")
    details = {"video": kind, "cores": cores(), "best_ratio": peer / floor}
    return row("import", ours, peer, size=f"{steps} frames", **details)


def run() -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        sources, kind = clips(Path(scratch))
        return [
            measure(Path(scratch, str(repeats)), sources, kind, repeats, rounds)
            for repeats, rounds in ((1, 3), (10, 2))
        ]
