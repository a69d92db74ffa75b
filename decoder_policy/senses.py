"""What a decoder may know besides the frame: its inventory and its own events, as counts."""

from collections.abc import Mapping, Sequence

import numpy as np

from omnijarvis.worlds.world import WorldSpec

MOST = 9  # larger counts read as this


def sense_size(spec: WorldSpec) -> int:
    return len(spec.items) + len(spec.events)


def counts(names: Sequence[str], rows: Sequence[Mapping[str, int]]) -> np.ndarray:
    """(len(rows), len(names)) uint8."""
    seen: dict[int, list[int]] = {}  # a log repeats the same few objects
    for row in rows:
        if id(row) not in seen:
            seen[id(row)] = [min(max(row.get(name, 0), 0), MOST) for name in names]
    return np.array([seen[id(row)] for row in rows], np.uint8).reshape(len(rows), len(names))


def senses(inventory: np.ndarray, events_in_chunk: np.ndarray) -> np.ndarray:
    """Join (..., items) held now and (..., events) since the code arrived."""
    return np.concatenate([inventory, np.minimum(events_in_chunk, MOST).astype(np.uint8)], -1)
