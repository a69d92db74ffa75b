"""A frame as terminal text: each cell is a half block, whose two colours are two pixels."""

import cv2
import numpy as np

_CUBE = np.array([0, 95, 135, 175, 215, 255])  # the levels of a 256-colour terminal


def cells_for(shape: tuple[int, ...], columns: int, rows: int) -> tuple[int, int]:
    """The most (columns, rows) that a frame can fill in this room, keeping its proportions."""
    scale = min(columns / shape[1], 2 * rows / shape[0])
    if scale > 1:
        scale = int(scale)  # uneven pixels look worse than a smaller picture
    return int(shape[1] * scale), int(shape[0] * scale / 2)


def half_blocks(frame: np.ndarray, columns: int, rows: int, true_colour: bool) -> list[str]:
    """One string of escape codes for each row."""
    pixels = cv2.resize(frame, (columns, 2 * rows), interpolation=cv2.INTER_AREA).astype(int)
    if true_colour:
        colours = pixels @ [1 << 16, 1 << 8, 1]
        names = {c: f"2;{c >> 16};{c >> 8 & 255};{c & 255}" for c in np.unique(colours).tolist()}
    else:
        colours = _nearest_of_256(pixels)
        names = {c: f"5;{c}" for c in np.unique(colours).tolist()}
    lines = []
    for uppers, lowers in colours.reshape(rows, 2, columns).tolist():
        parts, ink, paper = [], None, None
        for upper, lower in zip(uppers, lowers, strict=True):
            if upper != ink:
                parts.append(f"\x1b[38;{names[upper]}m")
            if lower != paper:
                parts.append(f"\x1b[48;{names[lower]}m")
            parts.append("▀")
            ink, paper = upper, lower
        lines.append("".join(parts))
    return lines


def _nearest_of_256(pixels: np.ndarray) -> np.ndarray:
    levels = np.searchsorted((_CUBE[:-1] + _CUBE[1:]) / 2, pixels)
    grey = np.clip(np.rint((pixels.mean(-1) - 8) / 10), 0, 23).astype(int)
    off_cube = ((_CUBE[levels] - pixels) ** 2).sum(-1)
    off_grey = ((8 + 10 * grey[..., None] - pixels) ** 2).sum(-1)
    return np.where(off_grey < off_cube, 232 + grey, 16 + levels @ [36, 6, 1])
