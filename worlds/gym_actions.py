"""Gymnasium's discrete, multi-discrete, multi-binary, continuous and dict spaces as heads."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from omnijarvis.configs.errors import UserError

MOST_CLASSES = 65_536  # in one head
LARGEST_WHOLE = 2**24  # that float32, in which actions are stored, still holds exactly


class GymActions:
    """One head for each number in an action. A continuous one is cut into `bins` even values.

    `names` names the choices of a Discrete space. `idle` is the action that does nothing; by
    default it is the one nearest to all zeros.
    """

    def __init__(
        self, space: spaces.Space, names: Sequence[str] = (), bins: int = 21, idle: Any = None
    ) -> None:
        self.space, self.names, self.bins = space, tuple(names), bins
        if not (numbers := list(_numbers(space, "action"))):
            raise UserError(f"The action space {space} is empty. Give the agent something to do.")
        if not 2 <= bins <= MOST_CLASSES:
            raise UserError(f"bins is {bins}. Give a number from 2 to {MOST_CLASSES:,}.")
        if self.names and not (isinstance(space, spaces.Discrete) and space.n == len(self.names)):
            raise UserError(
                f"{len(self.names)} names do not fit {space}. Name each of its choices."
            )
        columns, low, high, whole = zip(*numbers, strict=True)
        self.columns: tuple[str, ...] = columns
        self._low, self._high, self._whole = np.array(low), np.array(high), np.array(whole)
        if not np.isfinite(self._high - self._low).all():
            raise UserError(f"The action space {space} is unbounded. Give it finite limits.")
        sizes = np.where(self._whole, self._high - self._low + 1, bins)
        extent = np.maximum(abs(self._low), abs(self._high))
        if sizes.max() > MOST_CLASSES or (extent[self._whole] > LARGEST_WHOLE).any():
            raise UserError(f"The whole numbers in {space} range too far. Make it a Box of floats.")
        # A limit that was rounded to float32, by the game or by the store, is still the limit.
        self._slack = np.where(
            self._whole, 0, 2e-7 * extent + 1e-6 * (self._high - self._low) / bins
        )
        self.heads: tuple[int, ...] = tuple(int(size) for size in sizes)
        self._gap = np.where(self._whole, 1, (self._high - self._low) / (bins - 1))
        self._idle = np.clip(0, self._low, self._high) if idle is None else self.flatten(idle)

    def noop(self) -> Any:
        return self.unflatten(self._idle)

    def flatten(self, action: Any) -> np.ndarray:
        try:
            flat = np.concatenate(list(_values(self.space, action)))
        except (KeyError, IndexError, TypeError, ValueError):
            raise UserError(f"The action {action!r} does not fit the space {self.space}.") from None
        good = (flat >= self._low - self._slack) & (flat <= self._high + self._slack)
        good &= ~self._whole | (flat == np.rint(flat))
        if not good.all():
            i = int(np.argmin(good))
            raise UserError(
                f"{self.columns[i]} is {flat[i]:g}, but must be a {'whole ' * int(self._whole[i])}"
                f"number from {self._low[i]:g} to {self._high[i]:g}."
            )
        return flat.astype(np.float32)

    def unflatten(self, flat: np.ndarray) -> Any:
        # What was only rounded past a limit goes back. The rest is `flatten`'s to refuse.
        inside = np.clip(flat, self._low, self._high)
        values = np.where(abs(flat - inside) <= self._slack, inside, flat)
        return _assemble(self.space, iter(values.tolist()))

    def encode(self, flat: np.ndarray) -> np.ndarray:
        classes = np.rint((flat - self._low) / np.where(self._gap > 0, self._gap, np.inf))
        return classes.clip(0, np.array(self.heads) - 1).astype(np.int64)

    def choose(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([head.argmax(-1) for head in scores], -1)

    def decode(self, classes: np.ndarray) -> Any:
        return self.unflatten(np.minimum(self._low + classes * self._gap, self._high))

    def describe(self, flat: np.ndarray) -> str:
        if self.names:
            return self.names[int(flat[0] - self._low[0])]
        return " ".join(f"{n}={v:.3g}" for n, v in zip(self.columns, flat, strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "gymnasium",
            "space": _space_to_json(self.space),
            "names": list(self.names),
            "bins": self.bins,
            "idle": [float(value) for value in self._idle],
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "GymActions":
        actions = cls(_space_from_json(record["space"]), record["names"], record["bins"])
        actions._idle = np.array(record["idle"])
        return actions


def _limits(space: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, spaces.Discrete):
        return np.array(space.start), np.array(space.start + space.n - 1)
    if isinstance(space, spaces.MultiDiscrete):
        return space.start, space.start + space.nvec - 1
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape), np.ones(space.shape)
    if isinstance(space, spaces.Box):
        return space.low, space.high
    raise UserError(
        f"The action space {space} is not supported. "
        "Use Discrete, MultiDiscrete, MultiBinary, Box or a Dict of those."
    )


def _numbers(space: Any, name: str) -> Iterator[tuple[str, float, float, bool]]:
    """Each number's name, limits and whether it is whole."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _numbers(part, key if name == "action" else f"{name}.{key}")
        return
    low, high = _limits(space)
    whole = not np.issubdtype(space.dtype, np.floating)
    for i in range(low.size):
        yield f"{name}.{i}" if low.ndim else name, float(low.flat[i]), float(high.flat[i]), whole


def _values(space: Any, action: Any) -> Iterator[np.ndarray]:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _values(part, action[key])
    else:
        yield np.asarray(action, np.float64).reshape(space.shape).ravel()


def _assemble(space: Any, values: Iterator[float]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _assemble(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Discrete):
        return int(next(values))
    numbers = [next(values) for _ in range(int(np.prod(space.shape)))]
    return np.array(numbers, space.dtype).reshape(space.shape)


def _space_to_json(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "parts": [[k, _space_to_json(v)] for k, v in space.items()]}
    low, high = _limits(space)
    kinds = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)
    kind = next(kind.__name__ for kind in kinds if isinstance(space, kind))
    return {"type": kind, "low": low.tolist(), "high": high.tolist(), "dtype": str(space.dtype)}


def _space_from_json(record: Mapping[str, Any]) -> spaces.Space:
    if record["type"] == "Dict":
        return spaces.Dict([(key, _space_from_json(part)) for key, part in record["parts"]])
    dtype = record["dtype"]
    low, high = np.array(record["low"], dtype), np.array(record["high"], dtype)
    match record["type"]:
        case "Discrete":
            typed = {} if dtype == "int64" else {"dtype": dtype}  # early Gymnasium has no other
            return spaces.Discrete(int(high) - int(low) + 1, start=int(low), **typed)
        case "MultiDiscrete":
            return spaces.MultiDiscrete(high - low + 1, start=low, dtype=dtype)
        case "MultiBinary":
            return spaces.MultiBinary(low.shape)
    return spaces.Box(low, high, dtype=dtype)
