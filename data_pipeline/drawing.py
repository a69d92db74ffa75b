"""One frame of a video: the game's picture, enlarged, beside the task, thought and tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from omnijarvis.worlds.wording import spoken

BACKGROUND, TEXT, FAINT, ACCENT = "#14171f", "#e8eaf0", "#8b93a7", "#ffd479"
TOKEN_COLOURS = ("#ff8f8f", "#ffc27a", "#8fe0a0", "#7cc7ff", "#c9a6ff")
# The layout is in units of which the frame is 320 high.
_HEIGHT, _WIDTH, _MARGIN, _FOOT = 320, 320, 18, 284


@dataclass(frozen=True)
class Caption:
    task: str = ""
    thought: str = ""
    tokens: tuple[int, ...] = ()
    events: str = ""
    status: str = ""  # the only part that changes at every step


def tally(events: Mapping[str, int]) -> str:
    """Events in words, the newest kind first."""
    named = ((spoken(name), count) for name, count in reversed(list(events.items())))
    return ", ".join(name if count == 1 else f"{name} ({count})" for name, count in named)


def picture_width(frame: np.ndarray, height: int) -> int:
    """Even, as video codecs need, and never so wide that the picture dwarfs its caption."""
    return 2 * min(max(round(height * frame.shape[1] / frame.shape[0] / 2), 1), height)


def resized(frame: np.ndarray, width: int, height: int) -> np.ndarray:
    """Pixel art stays sharp when enlarged, and nothing flickers when shrunk."""
    sharp = height >= 2 * frame.shape[0]
    method = cv2.INTER_NEAREST_EXACT if sharp else cv2.INTER_AREA
    return cv2.resize(frame, (width, height), interpolation=method)


def draw(frame: np.ndarray, caption: Caption, height: int) -> np.ndarray:
    """Map an (H, W, 3) uint8 frame to (height, picture_width + height, 3)."""
    scale = height / _HEIGHT
    panel = _panel(caption.task, caption.thought, caption.tokens, caption.events, scale).copy()
    _write(ImageDraw.Draw(panel), caption.status, _FOOT + 7, 12, FAINT, 1, scale)
    return np.hstack([resized(frame, picture_width(frame, height), height), np.asarray(panel)])


@lru_cache(maxsize=2)
def _panel(task: str, thought: str, tokens: tuple[int, ...], events: str, k: float) -> Image.Image:
    panel = Image.new("RGB", (round(_WIDTH * k), round(_HEIGHT * k)), BACKGROUND)
    pen = ImageDraw.Draw(panel)
    for label, y in (("TASK", 14), ("THOUGHT", 80), ("BEHAVIOUR TOKENS", 192)):
        _write(pen, label, y, 10, FAINT, 1, k, bold=True)
    _write(pen, task, 29, 16, ACCENT, 2, k, bold=True)
    _write(pen, thought, 95, 14, TEXT, 5, k)
    pitch = min(40, (_WIDTH - 2 * _MARGIN) / max(len(tokens), 1))
    for place, digit in enumerate(tokens):
        left = _MARGIN + pitch * place
        box = (left * k, 210 * k, (left + 0.8 * pitch) * k, 242 * k)
        pen.rounded_rectangle(box, 6 * k, TOKEN_COLOURS[place % len(TOKEN_COLOURS)])
        middle = (left + 0.4 * pitch) * k, 226 * k
        pen.text(middle, str(digit), BACKGROUND, _font(round(17 * k), True), anchor="mm")
    _write(pen, events, 250, 12, TOKEN_COLOURS[2], 2, k)
    pen.line((_MARGIN * k, _FOOT * k, (_WIDTH - _MARGIN) * k, _FOOT * k), "#2b3040", round(k))
    return panel


def _write(
    pen: ImageDraw.ImageDraw,
    text: str,
    y: float,
    size: int,
    colour: str,
    most_lines: int,
    k: float,
    bold: bool = False,
) -> None:
    font, room = _font(round(size * k), bold), (_WIDTH - 2 * _MARGIN) * k
    lines: list[str] = []
    for word in text.split():
        if lines and font.getlength(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        elif len(lines) < most_lines:
            lines.append(word)
        else:
            lines[-1] += "…"
            break
    for number, line in enumerate(lines):
        pen.text((_MARGIN * k, (y + 1.3 * size * number) * k), line, colour, font)


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    # Matplotlib carries DejaVu, so every system has it. Importing it would cost half a second.
    package = find_spec("matplotlib")
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf" / name, size)
