"""The mouse pointer, which the game shows in a GUI but the recorder's video lacks."""

import cv2
import numpy as np

_SIDE, _WINDOW_HEIGHT = 16, 720
_ARROW = np.array([(0, 0), (0, 13), (3, 10), (6, 15), (8, 14), (6, 9), (10, 9)], np.int32)
_SHAPE = cv2.fillPoly(np.zeros((_SIDE, _SIDE), np.uint8), [_ARROW], (1,))
_SHADE = cv2.polylines(_SHAPE * 255, [_ARROW], True, (0,))  # white, with a black edge
_ROWS, _COLUMNS = np.nonzero(_SHAPE)


def with_cursor(frame: np.ndarray, x: float, y: float) -> np.ndarray:
    """A copy of a full-size (H, W, 3) frame with the arrow's tip at the window's (x, y)."""
    height, width = frame.shape[:2]
    scale = height / _WINDOW_HEIGHT
    if not (-_SIDE < x * scale < width and -_SIDE < y * scale < height):
        return frame
    rows, columns = _ROWS + int(y * scale), _COLUMNS + int(x * scale)
    seen = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    frame = frame.copy()
    frame[rows[seen], columns[seen]] = _SHADE[_ROWS[seen], _COLUMNS[seen], None]
    return frame
