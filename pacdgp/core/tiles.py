"""Running the fused loops over all pairs of features and all states, a cache-sized tile at a time.

``single`` is [channels, K, M], ``spread`` [K, columns] and ``table`` [terms, pairs, columns].
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator

import numpy as np

from .._checks import Array
from .fused import Loops
from .threads import map_in_threads

STATES_AT_ONCE = 256
TILE_NUMBERS = 2**16  # a tile of this many numbers stays in a core's own cache


@functools.cache
def upper_triangle(features: int) -> tuple[Array, Array]:
    first, second = np.triu_indices(features)
    return first.astype(np.uint32), second.astype(np.uint32)


def stretches(states: int, size: int = STATES_AT_ONCE) -> list[slice]:
    """Equal stretches of states: an even number of them, unless there is too little to share."""
    count = 1 if states <= size // 4 else 2 * math.ceil(states / (2 * size))
    step = math.ceil(states / count)
    return [slice(start, start + step) for start in range(0, states, step)]


def _tiles(table: Array, spread: Array, features: int) -> Iterator[tuple[slice, Array, tuple]]:
    """For each run of pairs: its slice, its coupling [terms, pairs, states] and its features."""
    first, second = upper_triangle(features)
    step = max(TILE_NUMBERS // len(spread), 1)
    columns = np.ascontiguousarray(spread.T)
    for start in range(0, len(first), step):
        pairs = slice(start, start + step)
        yield pairs, table[:, pairs] @ columns, (first[pairs], second[pairs])


def _states_last(single: Array) -> Array:
    return np.array(single.transpose(0, 2, 1), order="C")


def _value_tiles(
    loops: Loops, single: Array, spread: Array, table: Array
) -> Iterator[tuple[slice, Array]]:
    single = _states_last(single)
    for pairs, coupled, ends in _tiles(table, spread, single.shape[1]):
        loops.values(coupled, single, *ends)
        yield pairs, coupled[0]


def weighted_pairs(
    loops: Loops, single: Array, spread: Array, table: Array, weights: Array
) -> Array:
    """Σ_pairs weights·ψ2, for each state."""
    found = _value_tiles(loops, single, spread, table)
    return functools.reduce(np.add, (weights[pairs] @ values for pairs, values in found))


def pair_sums(loops: Loops, single: Array, spread: Array, table: Array) -> Array:
    """Σ_k ψ2, for each pair."""

    def stretch_sum(states: slice) -> Array:
        ones = np.ones(len(spread[states]))
        found = _value_tiles(loops, single[:, states], spread[states], table)
        return np.concatenate([values @ ones for _, values in found])

    return functools.reduce(np.add, map_in_threads(stretch_sum, stretches(len(spread))))


def pair_sum_gradients(
    loops: Loops, single: Array, spread: Array, table: Array, upstream: Array
) -> tuple[Array, Array, Array]:
    by_single = np.empty_like(single)
    by_spread = np.zeros_like(spread)
    upstream = upstream.copy()  # Numba would compile again for a read-only array

    def stretch_gradients(states: slice) -> Array:
        own = _states_last(single[:, states])
        by_first = np.zeros_like(own)
        by_second = np.zeros_like(own)
        by_table = np.empty_like(table)
        for pairs, coupled, ends in _tiles(table, spread[states], own.shape[1]):
            loops.gradients(coupled, own, *ends, upstream[pairs], by_first, by_second)
            np.matmul(coupled, spread[states], out=by_table[:, pairs])
            for term, rows in zip(coupled, table[:, pairs], strict=True):
                by_spread[states] += term.T @ rows
        by_single[:, states] = (by_first + by_second).transpose(0, 2, 1)
        return by_table

    by_table = functools.reduce(np.add, map_in_threads(stretch_gradients, stretches(len(spread))))
    return by_single, by_spread, by_table
