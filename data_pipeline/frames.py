"""Frames: checking and resizing them, and packing a block of them into bytes."""

import math
from itertools import chain, islice
from typing import Any

import av
import cv2
import numpy as np
import pyarrow as pa
from av.video.reformatter import ColorRange

from omnijarvis.configs.errors import UserError

MAX_SIDE = 8192
# H.264 with full colour resolution, as an ore or an item is a few pixels wide, and with the
# simplest coding tools, which are the quickest to decode.
_QUANTISER = 22
_BYTES_A_PIXEL = 0.35  # 5.7 KB at 128 x 128; a block above this is coded more coarsely
_KEY_EVERY = 16  # frames; reading can start at any key frame
_KEY_MARK = b"\x00\x00\x00\x01\x67"  # opens the header before a key frame, and nothing else


def fit(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Squeeze an (H, W, 3) uint8 frame to `size`, (height, width), with the pixels VPT expects."""
    shape: tuple[int, ...] = getattr(frame, "shape", ())
    dtype = getattr(frame, "dtype", type(frame).__name__)
    if len(shape) != 3 or shape[2] != 3 or dtype != np.uint8 or not min(shape[:2]) > 0:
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
    count, height, width = frames.shape[:3]
    # A short block has a key frame and headers to pay for, so it gets a longer one's allowance.
    budget = _BYTES_A_PIXEL * max(height * width, 128 * 128) * max(count, _KEY_EVERY)
    quantiser = _QUANTISER
    while len(data := _encode(frames, quantiser)) > budget and quantiser < 51:
        # Ten steps of the quantiser about halve the size.
        quantiser = min(quantiser + math.ceil(10 * math.log2(len(data) / budget)), 51)
    return data


def unpack(
    data: bytes,
    count: int,
    size: tuple[int, int],
    lossless: bool,
    part: slice = slice(None),
) -> np.ndarray:
    """A run of the (count, H, W, 3) uint8 frames that `pack` was given; by default, all."""
    if lossless:
        raw = pa.Codec("zstd").decompress(data, count * size[0] * size[1] * 3)
        return np.frombuffer(raw, np.uint8).reshape(count, *size, 3)[part]
    start, stop, _ = part.indices(count)
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    tail = _KEY_MARK + data.split(_KEY_MARK, start // _KEY_EVERY + 1)[-1]
    packets = chain(decoder.parse(tail), decoder.parse(), [None])
    pictures = (picture for packet in packets for picture in decoder.decode(packet))
    frames = np.empty((stop - start, *size, 3), np.uint8)
    wanted = islice(pictures, start % _KEY_EVERY, start % _KEY_EVERY + len(frames))
    for frame, picture in zip(frames, wanted, strict=True):
        cv2.cvtColor(cv2.merge(_planes(picture)), cv2.COLOR_YCrCb2RGB, dst=frame)
    return frames


def _planes(picture: Any) -> list[np.ndarray]:
    """(H, W) views of a picture's memory, in OpenCV's order: Y, Cr, Cb."""
    luma, blue, red = picture.planes
    rows = (np.frombuffer(plane, np.uint8).reshape(plane.height, -1) for plane in (luma, red, blue))
    return [padded[:, : picture.width] for padded in rows]


def _encode(frames: np.ndarray, quantiser: int) -> bytes:
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = frames.shape[1:3]
    encoder.pix_fmt, encoder.color_range, encoder.thread_count = "yuv444p", ColorRange.JPEG, 1
    encoder.options = {"preset": "ultrafast", "qp": str(quantiser), "g": str(_KEY_EVERY)}
    picture = av.VideoFrame(encoder.width, encoder.height, "yuv444p")  # x264 copies its input
    planes, packets = _planes(picture), []
    for time, frame in enumerate(frames):
        channels = cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb))
        for plane, channel in zip(planes, channels, strict=True):
            plane[:] = channel
        picture.pts = time
        packets += encoder.encode(picture)
    return b"".join(map(bytes, packets + encoder.encode()))
