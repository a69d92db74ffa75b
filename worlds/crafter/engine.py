"""The game's map and creatures with plain integers for positions, which NumPy makes slow."""

from typing import Any

import numpy as np
from crafter import engine, objects


class Point(tuple[int, int]):
    """A position or direction, with the arithmetic that the game's creatures use."""

    __slots__ = ()

    def __add__(self, other: Any) -> "Point":
        return Point((self[0] + other[0], self[1] + other[1]))

    def __neg__(self) -> "Point":
        return Point((-self[0], -self[1]))


class _Geometry:
    """Replaces the geometry of an object and leaves its behaviour alone."""

    pos: Point
    world: "Map"
    is_free: Any

    def move(self, direction: tuple[int, int]) -> bool:
        target = self.pos + direction
        if free := self.is_free(target):
            self.world.move(self, target)
        return free

    def distance(self, target: Any) -> int:
        x, y = getattr(target, "pos", target)
        return abs(x - self.pos[0]) + abs(y - self.pos[1])

    def toward(self, target: Any, long_axis: bool = True) -> Point:
        dx, dy = target.pos[0] - self.pos[0], target.pos[1] - self.pos[1]
        if (abs(dx) > abs(dy)) == long_axis:
            return Point(((dx > 0) - (dx < 0), 0))
        return Point((0, (dy > 0) - (dy < 0)))


_KINDS = objects.Player, objects.Cow, objects.Zombie, objects.Skeleton, objects.Arrow, objects.Plant
_QUICK = {kind: type(kind.__name__, (_Geometry, kind), {}) for kind in _KINDS}


class Map(engine.World):
    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._living: dict[Any, None] = {}  # in order of arrival, which is the order of updates
        self._space: dict[tuple[Any, str], int] = {}

    @property
    def objects(self) -> list[Any]:
        return list(self._living)

    def add(self, obj: Any) -> None:
        position = Point(map(int, obj.pos))
        super().add(obj)
        # The game constructs its objects itself, so this is the one place that sees them all.
        obj.__class__, obj.pos = _QUICK[type(obj)], position
        self._living[obj] = None

    def remove(self, obj: Any) -> None:
        super().remove(obj)
        self._living.pop(obj, None)

    def move(self, obj: Any, pos: Point) -> None:
        if obj.removed:
            return
        old, (width, height) = obj.pos, self._chunk_size
        self._obj_map[pos], self._obj_map[old] = self._obj_map[old], 0
        if old[0] // width != pos[0] // width or old[1] // height != pos[1] // height:
            self._chunks[self.chunk_key(old)].remove(obj)
            self._chunks[self.chunk_key(pos)].add(obj)
        obj.pos = pos

    def __getitem__(self, pos: Any) -> tuple[str | None, Any]:
        x, y = pos
        if not (0 <= x < self.area[0] and 0 <= y < self.area[1]):
            return None, None
        return self._mat_names[self._mat_map.item(x, y)], self._objects[self._obj_map.item(x, y)]

    def __setitem__(self, pos: Any, material: str) -> None:
        for name in (self[pos][0], material):
            self._space.pop((self.chunk_key(pos), name), None)  # type: ignore[arg-type]
        super().__setitem__(pos, material)

    def chunk_key(self, pos: Any) -> tuple[int, int, int, int]:
        return super().chunk_key((int(pos[0]), int(pos[1])))

    def space(self, chunk: tuple[int, int, int, int], material: str) -> int:
        """How many tiles of a chunk are of this material."""
        if (chunk, material) not in self._space:
            self._space[chunk, material] = int(self.mask(*chunk, material).sum())
        return self._space[chunk, material]

    def screen(self, centre: Point) -> tuple[np.ndarray, list[tuple[int, int, Any]]]:
        """The (9, 7) material ids around `centre`, 0 off the map, and each (x, y, object) there."""
        left, top = centre[0] - 4, centre[1] - 3
        x0, y0 = max(left, 0), max(top, 0)
        window = slice(x0, left + 9), slice(y0, top + 7)
        seen = self._mat_map[window]
        tiles = np.zeros((9, 7), np.uint8)
        tiles[x0 - left : x0 - left + seen.shape[0], y0 - top : y0 - top + seen.shape[1]] = seen
        indices = self._obj_map[window]
        present = [self._objects[index] for index in indices[indices > 0].tolist()]
        return tiles, [(obj.pos[0] - left, obj.pos[1] - top, obj) for obj in present]
