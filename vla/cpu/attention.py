"""Causal attention with rotary positions over one sequence, with no padding.

`qkv` (N, (H + 2 KV) * D) holds the projections of many sequences' tokens, `rows` picks this one's,
and the first of them is number `at` in it. Its cache is `keys` (KV, D, T) and `values` (KV, T, D),
with T a multiple of 64. The query heads that share a key head are stacked token by token.
"""

import numpy as np
from numba import njit
from numpy import ndarray

from omnijarvis.vla.cpu.lanes import (
    WIDTH,
    exp,
    fma,
    full,
    inline,
    kernel,
    larger,
    largest,
    load,
    store,
    total,
)

BLOCK = 4  # rows multiplied at once: their sums fill half of AVX-512's registers


@njit(error_model="numpy")
def _product(
    a: ndarray, b: ndarray, out: ndarray, row: int, start: int, stop: int, columns: int
) -> None:
    """out[row : row + 4, :columns] = a[row : row + 4, start:stop] @ b[start:stop, :columns]."""
    for at in range(0, columns, WIDTH):
        first = second = third = fourth = full(0.0)
        for inner in range(np.uint64(start), np.uint64(stop)):
            lanes = load(b, (inner, at))
            first = fma(a[row, inner], lanes, first)
            second = fma(a[row + 1, inner], lanes, second)
            third = fma(a[row + 2, inner], lanes, third)
            fourth = fma(a[row + 3, inner], lanes, fourth)
        store(out, (row, at), first)
        store(out, (row + 1, at), second)
        store(out, (row + 2, at), third)
        store(out, (row + 3, at), fourth)


@inline
def _copy(source: ndarray, row: int, at: int, out: ndarray, to: int, place: int, size: int) -> None:
    for step in range(0, size, WIDTH):
        store(out, (to, place + step), load(source, (row, at + step)))


@njit(error_model="numpy")
def _rotate(twice: ndarray, rope: ndarray, token: int, scale: float, turn: float) -> None:
    """Turn the head in twice[0, :D] by `token`'s angles, backwards if `turn` is -1, in place."""
    size = rope.shape[2]
    _copy(twice, 0, 0, twice, 0, size, size)
    for at in range(0, size, WIDTH):
        straight = load(twice, (0, at)) * load(rope, (0, token, at))
        crossed = load(twice, (0, size // 2 + at)) * load(rope, (1, token, at))
        store(twice, (0, at), fma(crossed, turn, straight) * scale)


@njit(error_model="numpy")
def _stack(source: ndarray, rows: ndarray, head: int, group: int, size: int) -> ndarray:
    """The `group` heads of key head `head`, padded with zeros to whole blocks: (R, D)."""
    out = np.zeros((-(-len(rows) * group // BLOCK) * BLOCK, size), np.float32)
    for index in range(len(rows) * group):
        _copy(
            source, rows[index // group], (head * group + index % group) * size, out, index, 0, size
        )
    return out


@njit(error_model="numpy")
def _queries(qkv: ndarray, rope: ndarray, rows: ndarray, head: int, group: int) -> ndarray:
    size = rope.shape[2]
    queries, twice = _stack(qkv, rows, head, group, size), np.empty((1, 2 * size), np.float32)
    for index in range(len(rows) * group):
        _copy(queries, index, 0, twice, 0, 0, size)
        _rotate(twice, rope, rows[index // group], size**-0.5, 1.0)
        _copy(twice, 0, 0, queries, index, 0, size)
    return queries


@njit(error_model="numpy")
def _weigh(
    queries: ndarray, keys: ndarray, weights: ndarray, row: int, at: int, end: int, group: int
) -> int:
    """Fill a block of `weights` (R, T), exactly 0 on later keys. Return how many keys it sees."""
    stop = min(at + (row + BLOCK - 1) // group + 1, end)
    _product(queries, keys, weights, row, np.int64(0), len(keys), stop)
    padded = -(-stop // WIDTH) * WIDTH
    for index in range(row, row + BLOCK):
        seen = min(at + index // group + 1, end)
        line = weights[index]
        line[seen:padded] = -1e30
        peak = full(-1e30)
        for key in range(0, seen, WIDTH):
            peak = larger(peak, load(line, (key,)))
        top = largest(peak)
        sums = full(0.0)
        for key in range(0, seen, WIDTH):
            lanes = exp(load(line, (key,)) - top)
            store(line, (key,), lanes)
            sums = sums + lanes
        scale = 1 / total(sums)
        for key in range(0, seen, WIDTH):
            store(line, (key,), load(line, (key,)) * scale)
        line[seen:padded] = 0
    return stop


@kernel
def remember(
    qkv: ndarray, rope: ndarray, rows: ndarray, at: int, keys: ndarray, values: ndarray
) -> None:
    """Write the rows' keys and values into the cache."""
    heads, size, _ = keys.shape
    first_key = qkv.shape[1] - 2 * heads * size
    twice, key = np.empty((1, 2 * size), np.float32), np.empty((1, size), keys.dtype)
    for head in range(heads):
        head_values = values[head]
        for index, row in enumerate(rows):
            _copy(qkv, row, first_key + head * size, twice, 0, 0, size)
            _rotate(twice, rope, row, 1.0, 1.0)
            _copy(twice, 0, 0, key, 0, 0, size)
            for part in range(size):
                keys[head, part, at + index] = key[0, part]
            _copy(qkv, row, first_key + (heads + head) * size, head_values, at + index, 0, size)


@kernel
def recall(
    qkv: ndarray,
    rope: ndarray,
    rows: ndarray,
    at: int,
    keys: ndarray,
    values: ndarray,
    out: ndarray,
) -> None:
    """Write what the rows read from the cache into the same rows of out (N, H * D)."""
    heads, size, _ = keys.shape
    group, end = out.shape[1] // (heads * size), at + len(rows)
    for head in range(heads):
        queries = _queries(qkv, rope, rows, head, group)
        weights = np.empty((len(queries), -(-end // WIDTH) * WIDTH), np.float32)
        for row in range(0, len(queries), BLOCK):
            stop = _weigh(queries, keys[head], weights, row, at, end, group)
            # These queries are spent, so their results take their place.
            _product(weights, values[head], queries, row, np.int64(0), stop, size)
        for index in range(len(rows) * group):
            place = (head * group + index % group) * size
            _copy(queries, index, 0, out, rows[index // group], place, size)


@njit(error_model="numpy")
def _transposed(matrix: ndarray) -> ndarray:
    out = np.empty((matrix.shape[1], matrix.shape[0]), np.float32)
    for row in range(len(out)):
        for column in range(len(matrix)):
            out[row, column] = matrix[column, row]
    return out


@inline
def _add(source: ndarray, row: int, out: ndarray, to: int, place: int, size: int) -> None:
    for at in range(0, size, WIDTH):
        store(out, (to, place + at), load(out, (to, place + at)) + load(source, (row, at)))


@kernel
def recall_backward(
    qkv: ndarray,
    rope: ndarray,
    path: ndarray,
    at: int,
    keys: ndarray,
    values: ndarray,
    grad: ndarray,
    out: ndarray,
) -> None:
    """Add to `out` the gradient of qkv, for a float32 cache of `path` and queries `path[at:]`."""
    heads, size, room = keys.shape
    group, end, rows = grad.shape[1] // (heads * size), len(path), path[at:]
    twice, sums = np.empty((1, 2 * size), np.float32), np.empty((room, size), np.float32)
    for head in range(heads):
        queries, grads = (
            _queries(qkv, rope, rows, head, group),
            _stack(grad, rows, head, group, size),
        )
        key_rows, value_columns = _transposed(keys[head]), _transposed(values[head])
        count = len(queries)
        weights, scores = np.empty((count, room), np.float32), np.empty((count, room), np.float32)
        query_grads = np.empty((count, size), np.float32)
        for row in range(0, count, BLOCK):
            stop = _weigh(queries, keys[head], weights, row, at, end, group)
            _product(grads, value_columns, scores, row, np.int64(0), size, stop)
            for index in range(row, row + BLOCK):
                expected = full(0.0)
                for key in range(0, stop, WIDTH):
                    expected = fma(
                        load(weights, (index, key)), load(scores, (index, key)), expected
                    )
                mean = total(expected)
                for key in range(0, stop, WIDTH):
                    lanes = load(weights, (index, key)) * (load(scores, (index, key)) - mean)
                    store(scores, (index, key), lanes)
            _product(scores, key_rows, query_grads, row, np.int64(0), stop, size)
        for index in range(len(rows) * group):
            token = rows[index // group]
            _copy(query_grads, index, 0, twice, 0, 0, size)
            _rotate(twice, rope, token, size**-0.5, -1.0)
            _add(twice, 0, out, token, (head * group + index % group) * size, size)
        for key in range(0, end, BLOCK):
            first, last = max(key - at, 0) * group, min(key + BLOCK, end)
            _product(scores.T, queries, sums, key, first, count, size)
            for index in range(key, last):
                _copy(sums, index, 0, twice, 0, 0, size)
                _rotate(twice, rope, path[index], 1.0, -1.0)
                _add(twice, 0, out, path[index], (heads * group + head) * size, size)
            _product(weights.T, grads, sums, key, first, count, size)
            for index in range(key, last):
                _add(sums, index, out, path[index], (heads * (group + 1) + head) * size, size)
