"""Writing captioned videos, MP4 or GIF, a frame at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import cv2
import numpy as np
from PIL import GifImagePlugin, Image

from omnijarvis.configs.errors import UserError
from omnijarvis.configs.files import atomic
from omnijarvis.data_pipeline.drawing import Caption, draw, picture_width

# The file's comment says which part is the game's picture, so that the video can be imitated.
MARK = re.compile(r"omnijarvis picture=([1-9]\d{0,3})x([1-9]\d{0,3})")
SLOWEST, FASTEST = 10, 50  # frames a second; a frame is always one step
Write = Callable[[np.ndarray], None]


def check_output(path: Path, suffixes: tuple[str, ...], overwrite: bool = False) -> None:
    """Refuse now what could only fail, or destroy something, once the work is done."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"{path} must end in {' or '.join(suffixes)}. Rename it.")
    if path.is_dir() or (path.exists() and not overwrite):
        raise UserError(f"{path} already exists. Choose another name.")
    if not (folder := next(p for p in path.absolute().parents if p.exists())).is_dir():
        raise UserError(f"{folder} is not a folder. Choose another place for {path.name}.")


def check_video(path: Path, overwrite: bool = False) -> None:
    check_output(path, (".mp4", ".gif"), overwrite)


class Film:
    """The file appears, whole, when its `with` block ends, and not at all on an error."""

    def __init__(self, path: Path, tick_rate: float, overwrite: bool = False) -> None:
        check_video(path, overwrite)
        self.path, self.frames = path, 0
        self._rate = min(max(round(tick_rate), SLOWEST), FASTEST)
        self._height, self._open = (320, _gif) if path.suffix.lower() == ".gif" else (512, _mp4)
        self._stack = ExitStack()

    def __enter__(self) -> "Film":
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def add(self, frame: np.ndarray, caption: Caption) -> None:
        if not self.frames:
            draft = self._stack.enter_context(atomic(self.path))
            file = self._stack.enter_context(draft.open("wb"))
            mark = f"omnijarvis picture={picture_width(frame, self._height)}x{self._height}"
            self._write = self._stack.enter_context(self._open(file, self._rate, mark))
        self._write(draw(frame, caption, self._height))
        self.frames += 1


@contextmanager
def _mp4(file: BinaryIO, rate: int, mark: str) -> Iterator[Write]:
    with av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = mark
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "18"})
        stream.pix_fmt, stream.thread_count = "yuv420p", 1

        def write(canvas: np.ndarray) -> None:
            if not stream.codec_context.is_open:
                stream.height, stream.width = canvas.shape[:2]
            planes = np.asarray(cv2.cvtColor(canvas, cv2.COLOR_RGB2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))

        yield write
        container.mux(stream.encode())


@contextmanager
def _gif(file: BinaryIO, rate: int, mark: str) -> Iterator[Write]:
    """Each frame holds only what changed. Pillow's own `save` would keep them all in memory."""
    shown: np.ndarray | None = None

    def write(canvas: np.ndarray, seconds: float = 1 / rate) -> None:
        nonlocal shown
        changed = np.ones(canvas.shape[:2], bool) if shown is None else (canvas != shown).any(-1)
        changed[0, 0] |= not changed.any()
        left, top, width, height = cv2.boundingRect(changed.view(np.uint8))
        new = Image.fromarray(canvas[changed][None]).quantize(255, Image.Quantize.FASTOCTREE)
        indices = np.full(changed.shape, 255, np.uint8)
        indices[changed] = np.asarray(new)[0]
        patch = Image.fromarray(indices[top : top + height, left : left + width])
        patch.putpalette(bytes(new.getpalette() or ()).ljust(768, b"\0"))
        if shown is None:
            file.writelines(GifImagePlugin.getheader(patch, info={"loop": 0, "comment": mark})[0])
        options = {"transparency": 255, "disposal": 1, "include_color_table": True}
        data = GifImagePlugin.getdata(patch, (left, top), duration=1000 * seconds, **options)
        file.writelines(data)
        shown = canvas

    yield write
    if shown is not None:
        write(shown, seconds=2)  # time to read the ending before it loops
    file.write(b";")
