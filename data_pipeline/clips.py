"""Reading any video as the frames that an agent would have seen, one for each step."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count, islice, pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageSequence

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.film import MARK
from omnijarvis.data_pipeline.frames import MAX_SIDE, fit
from omnijarvis.data_pipeline.importers.video import open_video
from omnijarvis.worlds.world import WorldSpec

SMOOTH = 15  # ticks a second below which a world moves in visible jumps
PROBE = 1000  # frames from which the pace of those jumps is judged
GIF_RATE = 100  # a GIF's delays are in hundredths of a second


def check_clip(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}. Give a video, such as an MP4 or a GIF.")
    with _open(path):
        pass


def read_clip(path: Path, spec: WorldSpec) -> Iterator[np.ndarray]:
    """(H, W, 3) uint8 frames at the world's size and tick rate. Memory stays bounded."""
    check_clip(path)
    with _open(path) as (pictures, rate, comment):
        if mark := MARK.fullmatch(comment):
            pictures = _cropped(pictures, int(mark[1]) / int(mark[2]))
        frames = chain.from_iterable(
            [_shrunk(picture, spec)] * (1 if mark else repeats) for picture, repeats in pictures
        )
        if mark:  # one of ours, which has a frame for each step whatever its rate
            yield from frames
            return
        stride = rate / spec.tick_rate
        if spec.tick_rate < SMOOTH:
            probe = list(islice(frames, PROBE))
            frames, stride = chain(probe, frames), _frames_a_step(probe, stride)
        wanted = (int(step * stride + (stride - 1) / 2 + 0.5) for step in count())
        due = next(wanted)
        for number, frame in enumerate(frames):
            while due <= number:
                yield frame
                due = next(wanted)


Pictures = Iterator[tuple[np.ndarray, int]]  # each with the number of frames that it lasts


@contextmanager
def _open(path: Path) -> Iterator[tuple[Pictures, float, str]]:
    """A video's pictures, its frame rate and its comment."""
    if path.suffix.lower() != ".gif":
        with open_video(path) as video:
            yield ((frame, 1) for frame in video.frames()), video.rate, video.comment
        return
    try:
        with Image.open(path, formats=["GIF"]) as gif:
            if max(gif.size) > MAX_SIDE:
                raise UserError(f"The sides of {path} may be at most {MAX_SIDE} pixels. Shrink it.")
            pictures = (
                # Browsers show a frame that names no delay for a tenth of a second.
                (np.asarray(frame.convert("RGB")), frame.info.get("duration", 0) // 10 or 10)
                for frame in ImageSequence.Iterator(gif)
            )
            yield pictures, GIF_RATE, gif.info.get("comment", b"").decode(errors="replace")
    except (OSError, IndexError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as a GIF ({error}). Get another copy.") from None


def _cropped(pictures: Pictures, aspect: float) -> Pictures:
    """By shape and not by size, as a converter may resize a video and keep its comment."""
    for picture, repeats in pictures:
        yield picture[:, : max(round(aspect * len(picture)), 1)], repeats


def _shrunk(picture: np.ndarray, spec: WorldSpec) -> np.ndarray:
    """Exact frames are best got back by averaging; the others as the importers make them."""
    if spec.lossless:
        return cv2.resize(picture, spec.frame_size[::-1], interpolation=cv2.INTER_AREA)
    return fit(picture, spec.frame_size)


def _frames_a_step(frames: list[np.ndarray], at_true_speed: float) -> float:
    """Slow worlds are usually filmed sped up, which shows in how soon one jump follows another."""
    moved = [(cv2.absdiff(a, b) > 48).sum() > 8 for a, b in pairwise(frames)]
    gaps = np.diff(np.flatnonzero(moved))
    if not len(gaps):
        return 1
    soonest = np.quantile(gaps, 0.1, method="lower")
    if soonest >= int(at_true_speed) > 1:
        return at_true_speed
    return float(max(min(soonest, at_true_speed), 1))
