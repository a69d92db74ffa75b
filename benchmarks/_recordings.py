"""Contractor-format recordings of any length, for the `import` and `loader` benchmarks.

Set OMNIJARVIS_BENCH_VIDEO to a folder of 640 x 360 Minecraft clips to measure on real video.
Otherwise a camera pans over a blocky plain, and the results say "generated".
"""

import os
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import av
import cv2
import numpy as np

from tests.contractor import START, stats, story, write_lines, write_video

# Every line repeats the player's lifetime counters, which are most of a log.
COUNTERS = stats({f"pickup:item_{i}": i + 1 for i in range(100)})


def clips(scratch: Path) -> tuple[list[Path], str]:
    """Source clips, and what kind they are."""
    if folder := os.environ.get("OMNIJARVIS_BENCH_VIDEO"):
        if not (found := sorted(Path(folder).glob("*.mp4"))):
            raise SystemExit(f"OMNIJARVIS_BENCH_VIDEO names {folder}, which holds no .mp4.")
        return found, "real"
    write_video(scratch / "plain.mp4", _plain(300), preset="faster")
    return [scratch / "plain.mp4"], "generated"


def _plain(count: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    blocks = rng.integers((60, 70, 20), (130, 160, 70), (16, 16, 3)).repeat(16, 0).repeat(16, 1)
    ground = (blocks * rng.uniform(0.7, 1.1, (256, 256, 1))).astype(np.uint8)
    rays = np.array([[1, 0, -320], [0, 0, 260], [0, 1, 30]]) * [[26], [26], [1]]
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    for t in range(count):
        cos, sin = np.cos(np.sin(t / 30)), np.sin(np.sin(t / 30))
        pose = np.array([[cos, -sin, 0], [sin, cos, 2 * t], [0, 0, 1]])
        view = cv2.warpPerspective(ground, pose @ rays, (640, 360), None, flags, cv2.BORDER_WRAP)
        yield cv2.copyMakeBorder(
            view[:240], 120, 0, 0, 0, cv2.BORDER_CONSTANT, None, (130, 170, 250)
        )


def write_recordings(folder: Path, sources: list[Path], count: int, repeats: int) -> int:
    """Write `count` recordings, each a clip played `repeats` times. Return the steps in all."""
    folder.mkdir(parents=True)
    total = 0
    for i, source in zip(range(count), cycle(sources)):
        video = folder / f"player{i}-02e496ce4abb-{START:%Y%m%d-%H%M%S}.mp4"
        lines = story(_repeat(source, video, repeats), seed=i)[0]
        write_lines(
            video.with_suffix(".jsonl"), [x | {"stats": x["stats"] | COUNTERS} for x in lines]
        )
        total += len(lines)
    return total


def _repeat(source: Path, target: Path, times: int) -> int:
    """Copy the packets, so that the decoder meets the clip's own coding. Return the frames."""
    frames = 0
    with av.open(str(target), "w") as out:
        for turn in range(times):
            with av.open(str(source)) as clip:
                given = clip.streams.video[0]
                if not turn:
                    stream = out.add_stream_from_template(given)
                for packet in clip.demux(given):
                    if packet.size:
                        packet.pts += turn * given.duration
                        packet.dts += turn * given.duration
                        packet.stream = stream
                        out.mux(packet)
                        frames += 1
    return frames
