"""Frames: checking and resizing them, and packing a block of them into bytes."""

import io

import av
import cv2
import numpy as np
import pyarrow as pa

from omnijarvis.configs.errors import UserError

MAX_SIDE = 8192


def fit(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Squeeze an (H, W, 3) uint8 frame to `size`, (height, width), with the pixels VPT expects."""
    shape, dtype = getattr(frame, "shape", ()), getattr(frame, "dtype", type(frame).__name__)
    if len(shape) != 3 or shape[2] != 3 or dtype != np.uint8 or not 0 < min(shape[:2]):
        raise UserError(f"A frame must be a (height, width, 3) uint8 array, not {shape} {dtype}.")
    if max(shape) > MAX_SIDE:
        raise UserError(f"A frame's sides may be at most {MAX_SIDE} pixels, not {shape[:2]}.")
    if shape[:2] == size:
        return frame
    return cv2.resize(frame, size[::-1], interpolation=cv2.INTER_LINEAR)


def pack(frames: np.ndarray, lossless: bool) -> bytes:
    """Compress (T, H, W, 3) uint8 frames: exactly with Zstandard, or as an H.264 clip."""
    if lossless:
        return bytes(pa.Codec("zstd", 3).compress(np.ascontiguousarray(frames), asbytes=True))
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="h264") as container:
        options = {"crf": "18", "preset": "veryfast", "tune": "fastdecode"}
        stream = container.add_stream("libx264", rate=20, options=options)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt, stream.thread_count = "yuv444p", 1
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


def unpack(data: bytes, count: int, size: tuple[int, int], lossless: bool) -> np.ndarray:
    """The (count, H, W, 3) uint8 frames that `pack` was given."""
    if lossless:
        raw = pa.Codec("zstd").decompress(data, count * size[0] * size[1] * 3)
        return np.frombuffer(raw, np.uint8).reshape(count, *size, 3)
    with av.open(io.BytesIO(data), "r", format="h264") as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
