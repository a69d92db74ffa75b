"""Guessing how a reply goes on, so that one pass can check several tokens."""

from collections.abc import Sequence

ORDERS = (16, 8, 5, 3, 2, 1)  # the lengths of context that are looked up, longest first
CAPACITY = 100_000  # contexts; about 40 MB


class Ngrams:
    """Which token has followed each context, and how often."""

    def __init__(self, orders: tuple[int, ...] = ORDERS) -> None:
        self._orders = orders
        self._followers: dict[tuple[int, ...], dict[int, int]] = {}

    def add(self, ids: Sequence[int], start: int) -> None:
        """Count the tokens from `start` on."""
        if len(self._followers) > CAPACITY:
            self._followers.clear()  # what is still common comes back within a few replies
        for at in range(start, len(ids)):
            for order in self._orders:
                if order <= at:
                    counts = self._followers.setdefault(tuple(ids[at - order : at]), {})
                    counts[ids[at]] = counts.get(ids[at], 0) + 1

    def guess(self, ids: Sequence[int]) -> tuple[float, int]:
        """The chance of the likeliest next token, and that token."""
        for order in self._orders:
            if counts := self._followers.get(tuple(ids[-order:])):
                token = max(counts, key=counts.__getitem__)
                # A context seen once says more the longer it is.
                return counts[token] / (sum(counts.values()) + 1.5 / order), token
        return 0.0, 0
