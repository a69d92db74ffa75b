"""Progress and remarks, which go to standard error so that standard output holds results."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Iterate under a progress bar, which shows only on a terminal."""
    yield from tqdm(items, desc=label, total=total, disable=None, leave=False)


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
