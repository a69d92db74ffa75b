"""Keyboard and mouse, coded as in VPT: 8,641 button combinations by 121 camera moves."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces

from omnijarvis.configs.errors import UserError

HOTBAR = tuple(f"hotbar.{slot}" for slot in range(1, 10))
BUTTONS = (
    *("attack", "back", "forward", "jump", "left", "right"),
    *("sneak", "sprint", "use", "drop", "inventory"),
    *HOTBAR,
)
COLUMNS = (*BUTTONS, "pitch", "yaw")  # the camera is in degrees; positive is down and right
COLUMN = {name: index for index, name in enumerate(COLUMNS)}

# The digits of a button class, most significant first. Digit 0 is "none of these". One more
# binary digit follows, which says whether the camera moves.
_GROUPS = (
    HOTBAR,
    ("forward", "back"),
    ("left", "right"),
    ("sprint", "sneak"),
    ("use",),
    ("drop",),
    ("attack",),
    ("jump",),
)
_OPPOSED = (("forward", "back"), ("left", "right"))  # both at once cancel out
_RADICES = (*(len(group) + 1 for group in _GROUPS), 2)
_INVENTORY = 8640  # a class of its own, after all the combinations
_MAX_DEGREES, _MU, _BINS, _STILL = 10.0, 10.0, 11, 5
_AT_REST = _STILL * _BINS + _STILL
_UNCODED = ("ESC", "swapHands", "pickItem", "chat")  # MineRL has these, the codec does not
_BUTTON_KEYS = {
    **{"w": "forward", "a": "left", "s": "back", "d": "right", "space": "jump"},
    **{"f": "attack", "r": "use", "e": "inventory", "q": "drop"},
    **{slot[-1]: slot for slot in HOTBAR},
}
_CAMERA_KEYS = {"up": (-5, 0), "down": (5, 0), "left": (0, -5), "right": (0, 5)}


def camera_bins(degrees: np.ndarray) -> np.ndarray:
    """Map degrees to mu-law bins 0 to 10, which are finest around no movement."""
    x = np.clip(np.asarray(degrees, np.float64), -_MAX_DEGREES, _MAX_DEGREES) / _MAX_DEGREES
    squeezed = np.sign(x) * np.log1p(_MU * np.abs(x)) / np.log1p(_MU)
    return np.rint(_STILL * squeezed + _STILL).astype(np.int64)


def camera_degrees(bins: np.ndarray) -> np.ndarray:
    squeezed = (np.asarray(bins, np.float64) - _STILL) / _STILL
    return np.sign(squeezed) * ((1 + _MU) ** np.abs(squeezed) - 1) * _MAX_DEGREES / _MU


@cache
def button_table() -> np.ndarray:
    """(8641, 20) uint8: the buttons that each class holds down."""
    table = np.zeros((_INVENTORY + 1, len(BUTTONS)), np.uint8)
    digits = np.unravel_index(np.arange(_INVENTORY), _RADICES)
    for group, digit in zip(_GROUPS, digits[:-1], strict=True):
        for choice, name in enumerate(group, 1):
            table[:_INVENTORY, COLUMN[name]] = digit == choice
    table[_INVENTORY, COLUMN["inventory"]] = 1
    table.flags.writeable = False
    return table


class KeyboardMouse:
    """MineRL's action: a dict of 20 buttons, each 0 or 1, and "camera", [pitch, yaw] in degrees."""

    columns = COLUMNS
    heads = (_INVENTORY + 1, _BINS * _BINS)

    def noop(self) -> dict[str, Any]:
        return self.unflatten(np.zeros(len(COLUMNS)))

    def flatten(self, action: Any) -> np.ndarray:
        """Map a dict to (22,) float32. What it leaves out is at rest."""
        if not isinstance(action, Mapping):
            raise UserError(f"A keyboard and mouse action is a dict, not {action!r}.")
        flat = np.zeros(len(COLUMNS), np.float32)
        for name, value in action.items():
            if name in _UNCODED:
                continue
            if name != "camera" and name not in BUTTONS:
                raise UserError(f"There is no button {name!r}. Use camera, {', '.join(BUTTONS)}.")
            try:
                numbers = np.asarray(value, np.float32).ravel()
            except (TypeError, ValueError):
                numbers = np.empty(0, np.float32)
            if name == "camera":
                if numbers.size != 2 or not np.isfinite(numbers).all():
                    raise UserError(f"camera must be [pitch, yaw] in degrees, not {value!r}.")
                flat[-2:] = numbers
            elif numbers.size == 1 and numbers[0] in (0, 1):
                flat[COLUMN[name]] = numbers[0]
            else:
                raise UserError(f"The button {name} must be 0 or 1, not {value!r}.")
        return flat

    def unflatten(self, flat: np.ndarray) -> dict[str, Any]:
        """Map (22,) stored numbers back to the dict."""
        buttons = {name: int(down) for name, down in zip(BUTTONS, flat[:-2], strict=True)}
        return {**buttons, "camera": np.array(flat[-2:], np.float32)}

    def encode(self, flat: np.ndarray) -> np.ndarray:
        """Map (T, 22) stored actions to (T, 2) classes: buttons, camera."""
        flat = np.asarray(flat)
        digits = []
        for group in _GROUPS:
            down = flat[..., [COLUMN[name] for name in group]] != 0
            last = (down * np.arange(1, len(group) + 1)).max(axis=-1)
            digits.append(last * ~down.all(axis=-1) if group in _OPPOSED else last)
        bins = camera_bins(flat[..., -2:])
        digits.append((bins != _STILL).any(axis=-1))
        classes = np.stack(
            [np.ravel_multi_index(tuple(digits), _RADICES), bins[..., 0] * _BINS + bins[..., 1]], -1
        )
        opens = flat[..., COLUMN["inventory"], None] != 0
        return np.where(opens, (_INVENTORY, _AT_REST), classes).astype(np.int64)

    def expand(self, classes: np.ndarray) -> np.ndarray:
        """Map (..., 2) classes to (..., 22) float32 stored actions."""
        classes = np.asarray(classes)
        buttons, camera = classes[..., 0], classes[..., 1]
        degrees = camera_degrees(np.stack(np.divmod(camera, _BINS), -1))
        # The inventory class has no camera digit, and VPT lets the camera move under it.
        moves = (buttons % 2 == 1) | (buttons == _INVENTORY)
        degrees = np.where(moves[..., None], degrees, 0)
        return np.concatenate([button_table()[buttons], degrees], -1, dtype=np.float32)

    def choose(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """The buttons say whether the camera moves, so its own head only says where to."""
        buttons, moves = scores[0].argmax(-1), scores[1].copy()
        moves[..., _AT_REST] = -np.inf
        return np.stack([buttons, np.where(buttons % 2, moves.argmax(-1), _AT_REST)], -1)

    def decode(self, classes: np.ndarray) -> dict[str, Any]:
        return self.unflatten(self.expand(classes))

    def describe(self, flat: np.ndarray) -> str:
        words = [name for name, down in zip(BUTTONS, flat[:-2], strict=True) if down]
        for degrees, ways in zip(flat[-2:], (("up", "down"), ("left", "right")), strict=True):
            if degrees:
                words.append(f"look {ways[int(degrees > 0)]} {abs(degrees):.1f}")
        return ", ".join(words) or "noop"

    def to_json(self) -> dict[str, Any]:
        return {"kind": "keyboard_mouse"}


def gym_space() -> spaces.Dict:
    buttons: dict[str, spaces.Space] = {name: spaces.Discrete(2) for name in BUTTONS}
    return spaces.Dict({**buttons, "camera": spaces.Box(-180, 180, (2,))})


def manual_keys() -> dict[str, Any]:
    """The action of each of the console's keys."""
    noop = KeyboardMouse().noop()
    keys = {key: {**noop, button: 1} for key, button in _BUTTON_KEYS.items()}
    return keys | {key: {**noop, "camera": turn} for key, turn in _CAMERA_KEYS.items()}
