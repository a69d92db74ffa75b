"""A contractor recording's .jsonl, one line a tick, with the recorder's quirks put right."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.job import reading
from omnijarvis.worlds.minecraft.spec import EVENT_KINDS

DEGREES_A_PIXEL = 360 / 2400
# These versions of the recorder scaled the mouse's motion differently inside a GUI.
GUI_FACTORS = {"5.7": 0.5, "5.8": 0.5, "6.7": 2.0, "6.8": 2.0, "6.9": 2.0}
_CLICKS = {0: "attack", 1: "use"}
_ESCAPE = "key.keyboard.escape"
_KEYS = {
    f"key.keyboard.{key}": button
    for key, button in {
        **{"w": "forward", "s": "back", "a": "left", "d": "right", "e": "inventory", "q": "drop"},
        **{"space": "jump", "left.shift": "sneak", "left.control": "sprint"},
        **{str(slot): f"hotbar.{slot}" for slot in range(1, 10)},
    }.items()
}


class _Mouse(msgspec.Struct, rename="camel"):
    x: float = 0.0
    y: float = 0.0
    dx: float = 0.0
    dy: float = 0.0
    buttons: tuple[int, ...] = ()
    new_buttons: tuple[int, ...] = ()


class _Keyboard(msgspec.Struct):
    keys: tuple[str, ...] = ()


class _Stack(msgspec.Struct):
    type: str
    quantity: int


class _Line(msgspec.Struct, rename="camel"):
    mouse: _Mouse | None
    keyboard: _Keyboard | None
    is_gui_open: bool | None = None
    hotbar: int | None = None
    milli: float | None = None
    inventory: list[_Stack] | None = None
    stats: dict[str, int | dict[str, int]] | None = None


_decode = msgspec.json.Decoder(_Line, strict=False).decode


@dataclass(frozen=True, slots=True)
class Tick:
    action: dict[str, Any]  # buttons at rest are left out
    cursor: tuple[float, float] | None  # in a window 720 pixels high; None outside a GUI
    inventory: Mapping[str, int]
    totals: Mapping[str, int] | None  # the event counters that changed; None if it had no stats


@dataclass
class SegmentLog:
    ticks: list[Tick] = field(default_factory=list)
    bad: list[int] = field(default_factory=list)  # steps whose line was unreadable: no-ops
    cut: bool = False  # the last line was unreadable, and is left out
    first_milli: float | None = None
    last_milli: float | None = None


@lru_cache(maxsize=8192)
def event_name(stat: str) -> str | None:
    """`minecraft.pickup:minecraft.dirt` as `pickup:dirt`; None for timers and the like."""
    kind, _, thing = stat.replace("minecraft.", "").replace("minecraft:", "").partition(":")
    return f"{kind}:{thing}" if kind in EVENT_KINDS else None


def read_log(path: Path, version: str | None = None) -> SegmentLog:
    log, controls = SegmentLog(), _Controls(GUI_FACTORS.get(version or "", 1.0))
    inventory: Mapping[str, int] = {}
    stacks: list[_Stack] = []
    stats: Mapping[str, int] = {}
    # Typed text is in the player's own encoding. It is not used, so it may be garbled.
    with reading("The log"), path.open(encoding="utf-8-sig", errors="replace") as file:
        for text in filter(str.strip, file):
            try:
                line = _decode(text)
            except (msgspec.DecodeError, RecursionError):
                log.bad.append(len(log.ticks))
                log.ticks.append(Tick({}, None, inventory, None))
                continue
            if line.inventory is not None and line.inventory != stacks:
                stacks = line.inventory
                inventory = add_up((stack.type, stack.quantity) for stack in stacks)
            totals = None
            if line.stats:
                before, stats = stats, _flat(line.stats)
                changed = stats.items() - before.items()
                totals = {name: n for key, n in sorted(changed) if (name := event_name(key))}
            if line.milli is not None:
                log.last_milli = line.milli
                if log.first_milli is None:
                    log.first_milli = line.milli
            cursor = (line.mouse.x, line.mouse.y) if line.mouse and line.is_gui_open else None
            log.ticks.append(Tick(controls.action(line), cursor, inventory, totals))
    if log.bad and log.bad[-1] == len(log.ticks) - 1:
        log.cut = True
        del log.bad[-1], log.ticks[-1]
    if not log.ticks and not log.cut:
        raise UserError("The log is empty. Get another copy.")
    if len(log.bad) * 2 >= len(log.ticks):
        raise UserError(
            "The log's lines are not JSON in UTF-8 with a mouse and a keyboard. Get another copy."
        )
    return log


def _flat(stats: dict[str, Any]) -> Mapping[str, int]:
    """A later build of the recorder nests the counters by kind."""
    if not isinstance(next(iter(stats.values())), dict):
        return stats
    return {f"{kind}:{name}": n for kind, part in stats.items() for name, n in part.items()}


def add_up(stacks: Iterable[tuple[str, int]]) -> Mapping[str, int]:
    """An inventory from the (item, quantity) in each slot."""
    counts: Counter[str] = Counter()
    for item, quantity in stacks:
        counts[item.removeprefix("minecraft:")] += quantity
    del counts["air"]
    return +counts


class _Controls:
    """Turns one segment's lines, in order, into actions."""

    def __init__(self, gui_factor: float) -> None:
        self._gui_factor, self._slot = gui_factor, 0
        self._stuck: bool | None = None

    def action(self, line: _Line) -> dict[str, Any]:
        mouse, keys = line.mouse or _Mouse(), line.keyboard.keys if line.keyboard else ()
        action: dict[str, Any] = {_KEYS[key]: 1 for key in keys if key in _KEYS}
        action |= {_CLICKS[button]: 1 for button in mouse.buttons if button in _CLICKS}
        # The click that starts a recording stays down in the log until the next real one.
        if self._stuck is None:
            self._stuck = mouse.new_buttons == (0,)
        elif 0 in mouse.new_buttons:
            self._stuck = False
        if self._stuck:
            action.pop("attack", None)
        # The wheel changes the slot with no key, and the codec has no wheel.
        if line.hotbar is not None and line.hotbar != self._slot and 0 <= line.hotbar < 9:
            self._slot = line.hotbar
            action[f"hotbar.{line.hotbar + 1}"] = 1
        # Nor has it Escape, without which GUIs would seem to close by themselves.
        if line.is_gui_open and _ESCAPE in keys:
            action["inventory"] = 1
        if mouse.dx or mouse.dy:
            scale = DEGREES_A_PIXEL * (self._gui_factor if line.is_gui_open else 1)
            action["camera"] = (mouse.dy * scale, mouse.dx * scale)
        return action


class Counters:
    """Turns running totals, which begin wherever the player left them, into events."""

    def __init__(self) -> None:
        self._totals: dict[str, int] | None = None

    def rises(self, totals: Mapping[str, int] | None) -> dict[str, int]:
        if totals is None:
            return {}
        if self._totals is None:
            self._totals = dict(totals)
        known = self._totals
        events = {name: n - known.get(name, 0) for name, n in totals.items()}
        known.update(totals)
        return {name: rise for name, rise in events.items() if rise > 0}
