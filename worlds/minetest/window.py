"""The inventory window: where its slots are, and which stack is on the pointer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Slot = tuple[str, int]  # a list's name, and a place in it
Stack = tuple[str, int]  # an item and its count; ("", 0) if there is none
Lists = Mapping[str, Sequence[Stack]]

OUTPUT, CRAFTED = ("craftpreview", 0), ("craftresult", 0)  # the second is never drawn
CENTRES: dict[Slot, tuple[float, float]] = {
    OUTPUT: (95, 30),
    **{("craft", i): (39 + 13.7 * (i % 3), 17 + 12.6 * (i // 3)) for i in range(9)},
    **{("main", i): (15 + 13.8 * (i % 8), (77, 92, 104.5, 117)[i // 8]) for i in range(32)},
}
_HALF_SLOT = 5.6  # pixels


def is_open(frame: np.ndarray) -> bool:
    """The game does not say, but either of two corners shows the window's flat grey."""
    return any((frame[8:12, x : x + 4] == 52).all() for x in (12, 112))


def slot_at(pointer: Sequence[float]) -> Slot | None:
    x, y = pointer
    near = (s for s, (u, v) in CENTRES.items() if max(abs(u - x), abs(v - y)) <= _HALF_SLOT)
    return next(near, None)


@dataclass
class Hand:
    """Only the client knows what is on the pointer, so this follows the clicks as it does.

    To the server, a stack that has been picked up is still in its slot.
    """

    source: Slot | None = None
    left_behind: int = 0

    def holding(self, lists: Lists) -> str | None:
        """The item on the pointer, given the inventory as it now is."""
        if self.source and lists[self.source[0]][self.source[1]][1] <= self.left_behind:
            self.source = None
        if not self.source and lists[CRAFTED[0]][0][1]:
            self.source, self.left_behind = CRAFTED, 0
        return lists[self.source[0]][self.source[1]][0] if self.source else None

    def click(self, slot: Slot | None, right: bool, shift: bool, lists: Lists) -> None:
        if slot is None or slot == OUTPUT:
            return
        held, (item, count) = self.holding(lists), lists[slot[0]][slot[1]]
        if not held:
            if count and not shift:
                self.source, self.left_behind = slot, count // 2 if right else 0
        elif slot == self.source:
            self.left_behind += 1 if right else count
        elif count and item != held:  # the two stacks change places
            self.left_behind = 0
