"""Decoding as much of a video as is sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.frames import MAX_SIDE

SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
# FFmpeg goes by content, and a playlist named x.mp4 would have it open other files and addresses.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi"}


class Video:
    def __init__(self, container: Any, threads: int) -> None:
        self._container, self._stream = container, container.streams.video[0]
        self._stream.thread_count, self._stream.thread_type = threads, "AUTO"
        self.rate = float(self._stream.average_rate or self._stream.guessed_rate or 20)
        self.comment: str = container.metadata.get("comment", "")
        self.damaged = False  # known once `frames` has run out

    def frames(self, start: float = 0.0) -> Iterator[np.ndarray]:
        """(H, W, 3) uint8 frames from `start` seconds up to the end or the first damage."""
        # One reformatter for all frames: making one costs thrice as much as using it.
        convert = VideoReformatter().reformat
        for frame in self._decode(start):
            if not start or frame.time > start - 0.5 / self.rate:
                yield convert(frame, format="rgb24", threads=1).to_ndarray()

    def _decode(self, start: float) -> Iterator[av.VideoFrame]:
        stream, packets, last = self._stream, 0, None
        try:
            if start:
                self._container.seek(int(start / stream.time_base), stream=stream)
            for packet in self._container.demux(stream):
                if packet.is_corrupt:
                    self.damaged = True
                    break
                if not packet.size:
                    continue
                packets += 1
                for last in packet.decode():
                    if last.is_corrupt:
                        self.damaged = True
                        return
                    yield last
            self.damaged |= not start and packets < stream.frames
            for frame in stream.decode(None):
                # Frames are stored out of order, so a cut can lose one and keep a later one.
                if self.damaged and last and frame.pts and last.pts is not None:
                    seconds = (frame.pts - last.pts) * stream.time_base
                    if seconds > 1.5 / self.rate:
                        return
                yield (last := frame)
        except av.FFmpegError:
            self.damaged = True


@contextmanager
def open_video(file: Path | IO[bytes], threads: int = 1) -> Iterator[Video]:
    source = str(file.absolute()) if isinstance(file, Path) else file
    try:
        container = av.open(source, "r", container_options=_CONTAINERS, metadata_errors="ignore")
    except av.FFmpegError as error:
        raise UserError(
            f"The video cannot be opened ({error.strerror}). It is not a video, or its index, "
            "which is written last, is missing. Get another copy."
        ) from None
    with container:
        if not container.streams.video or not container.streams.video[0].codec_context:
            raise UserError("The video holds no picture that can be decoded. Get another copy.")
        stream = container.streams.video[0]
        if max(stream.width, stream.height) > MAX_SIDE:
            raise UserError(f"The video's sides may be at most {MAX_SIDE} pixels. Shrink it.")
        yield Video(container, threads)
