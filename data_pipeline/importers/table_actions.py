"""From a table's cells to a game's actions, and an action space for a table that has none."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from omnijarvis.configs.errors import UserError
from omnijarvis.data_pipeline.importers.table import plain
from omnijarvis.worlds.gym_actions import GymActions
from omnijarvis.worlds.keyboard_mouse import COLUMNS
from omnijarvis.worlds.minecraft.spec import MINECRAFT
from omnijarvis.worlds.world import WorldSpec

INFERRED_SIZE = (128, 128)
MAX_CHOICES = 1024
_TRUTH = {"true": 1.0, "false": 0.0}
_ALIASES = {"pitch": "camera.0", "yaw": "camera.1", "action": "action.0", "action.0": "action"}
_ADVICE = "Name the game with --world."


def _spellings(column: str) -> list[str]:
    """What a table may call one of the action's numbers. A bare `yaw` may be the heading."""
    names = [name for name in (_ALIASES.get(column), plain(column)) if name]
    if column.startswith("action"):
        return names
    return [f"action.{name}" for name in names] + names


def _number(cell: Any) -> float | None:
    try:
        value = float(_TRUTH.get(cell.lower(), cell) if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        return None
    return value if math.isfinite(value) else None


class Columns:
    """Finds the actions of one space in a table's rows."""

    def __init__(self, actions: Any) -> None:
        self._actions = actions
        self._spellings = {column: _spellings(column) for column in actions.columns}
        self._choices = {plain(name): i for i, name in enumerate(getattr(actions, "names", ()))}

    def is_action(self, name: str) -> bool:
        return any(name in names for names in self._spellings.values())

    def action(self, row: Mapping[str, Any]) -> Any:
        values, used = [], set()
        for column, names in self._spellings.items():
            name = next((name for name in names if name in row), None)
            if name is None:
                raise UserError(f"it has no column {column}, only {', '.join(row)}.")
            used.add(name)
            values.append(self._value(column, row[name]))
        if spare := [n for n in row if re.fullmatch(r"action\.\d+", n) and n not in used]:
            raise UserError(f"it has {spare[0]}, which is no part of this world's action.")
        try:
            action = self._actions.unflatten(np.array(values))
        except OverflowError:
            raise UserError(f"the action {values} is far outside the space.") from None
        kept = self._actions.flatten(action)
        for column, given, value in zip(self._spellings, values, kept.tolist(), strict=True):
            if not math.isclose(given, value, rel_tol=1e-6, abs_tol=1e-9):
                raise UserError(f"{column} is {given:g}, but must be a whole number.")
        return action

    def _value(self, column: str, cell: Any) -> float:
        if cell is None or cell == "":
            raise UserError(f"{column} is empty. Fill it in.")
        if (choice := self._choices.get(plain(cell))) is not None:
            return int(self._actions.space.start) + choice
        if (value := _number(cell)) is None:
            names = f" or one of {', '.join(self._actions.names)}" if self._choices else ""
            raise UserError(f"{column} is {cell!r}, which is not a number{names}.")
        return value


def looks_like_action(name: str) -> bool:
    return name.partition(".")[0] == "action" or name in COLUMNS


class SpaceGuess:
    """The smallest space that holds the rows seen. Only `action` columns are taken for actions."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._words: dict[str, set[str]] = {}  # by action column
        self._limits: dict[str, tuple[float, float]] = {}
        self._fractional: set[str] = set()

    def see(self, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            self._names.update(row)
            for column, cell in row.items():
                if column.partition(".")[0] != "action":
                    continue
                words = self._words.setdefault(column, set())
                if (value := _number(cell)) is not None:
                    low, high = self._limits.get(column, (value, value))
                    self._limits[column] = min(low, value), max(high, value)
                    if value % 1:
                        self._fractional.add(column)
                elif isinstance(cell, str) and cell:
                    words.add(plain(cell).replace(".", "_"))

    def spec(self, name: str, tick_rate: float) -> WorldSpec:
        if all(self._names.intersection(_spellings(column)) for column in COLUMNS):
            return MINECRAFT
        return WorldSpec(name, INFERRED_SIZE, self._actions(), tick_rate, lossless=False)

    def _actions(self) -> GymActions:
        columns = sorted(self._words)
        if not columns:
            raise UserError(f"No column is named action, action.0 or the like. {_ADVICE}")
        if columns == ["action"]:
            names = sorted(self._words["action"])
            if not self._limits and 0 < len(names) <= MAX_CHOICES:
                return GymActions(spaces.Discrete(len(names)), names)
            return GymActions(self._scalar("action"))
        if set(columns) == set(numbered := [f"action.{i}" for i in range(len(columns))]):
            return GymActions(self._vector(numbered))
        parts = {column.removeprefix("action."): column for column in columns}
        if "action" in parts or any(map(str.isdecimal, parts)):
            raise UserError(f"It is unclear how {', '.join(columns)} make an action. {_ADVICE}")
        return GymActions(spaces.Dict({key: self._scalar(parts[key]) for key in parts}))

    def _vector(self, columns: list[str]) -> spaces.Space:
        if wordy := [column for column in columns if column not in self._limits]:
            raise UserError(f"The column {wordy[0]} holds no numbers. {_ADVICE}")
        low, high = np.array([self._limits[column] for column in columns]).T
        start = np.minimum(low, 0)
        if self._fractional.intersection(columns) or (high - start).max() >= MAX_CHOICES:
            return spaces.Box(low.astype(np.float32), high.astype(np.float32))
        return spaces.MultiDiscrete(high - start + 1, start=start)

    def _scalar(self, column: str) -> spaces.Space:
        vector = self._vector([column])
        if isinstance(vector, spaces.MultiDiscrete):
            return spaces.Discrete(int(vector.nvec[0]), start=int(vector.start[0]))
        return spaces.Box(*self._limits[column], shape=())
