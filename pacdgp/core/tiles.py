"""Running the fused loops over all pairs of features and all states, a cache-sized tile at a time.

``single`` is [channels, K, M], ``spread`` [K, columns] and ``sides`` [terms, 2, M, columns].
"""

from __future__ import annotations

import functools
import math

import numpy as np

from .._checks import Array
from .fused import Loops
from .thin import LANES, ROWS
from .threads import map_in_threads

STATES_AT_ONCE = 256
PAIRS_AT_ONCE = 4 * ROWS  # such a tile stays in a core's own cache


@functools.cache
def upper_triangle(features: int) -> tuple[Array, Array]:
    first, second = np.triu_indices(features)
    return first.astype(np.uint32), second.astype(np.uint32)


def stretches(states: int, size: int = STATES_AT_ONCE) -> list[slice]:
    """Equal stretches of states: an even number of them, unless there is too little to share."""
    count = 1 if states <= size // 4 else 2 * math.ceil(states / (2 * size))
    step = math.ceil(states / count)
    return [slice(start, start + step) for start in range(0, states, step)]


def _zeros(*shape: int) -> Array:
    """Zeros whose rows are lengthened to whole cache lines, and start on one."""
    shape = (*shape[:-1], LANES * math.ceil(shape[-1] / LANES))
    room = np.zeros(math.prod(shape) + LANES)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start - LANES].reshape(shape)


def _padded(array: Array) -> Array:
    padded = _zeros(*array.shape)
    padded[..., : array.shape[-1]] = array
    return padded


def _operands(single: Array, spread: Array, sides: Array) -> tuple[Array, ...]:
    """What each of the loops takes first, with the states along the rows."""
    states, columns = spread.shape
    room = _zeros(len(sides), PAIRS_AT_ONCE, states), np.zeros((len(sides), PAIRS_AT_ONCE, columns))
    given = _padded(single.transpose(0, 2, 1)), _padded(spread.T), _padded(sides)
    return *room, *given, *upper_triangle(single.shape[2])


def weighted_pairs(
    loops: Loops, single: Array, spread: Array, sides: Array, weights: Array
) -> Array:
    """Σ_pairs weights·ψ2, for each state."""
    sums = np.zeros(len(spread))
    loops.values(*_operands(single, spread, sides), len(sums), weights, sums)
    return sums


def pair_sums(loops: Loops, single: Array, spread: Array, sides: Array) -> Array:
    """Σ_k ψ2, for each pair."""

    def stretch_sum(states: slice) -> Array:
        sums = np.empty(math.comb(single.shape[2] + 1, 2))
        operands = _operands(single[:, states], spread[states], sides)
        loops.values(*operands, len(spread[states]), np.empty(0), sums)
        return sums

    return functools.reduce(np.add, map_in_threads(stretch_sum, stretches(len(spread))))


def pair_sum_gradients(
    loops: Loops, single: Array, spread: Array, sides: Array, upstream: Array
) -> tuple[Array, Array, Array]:
    by_single = np.empty_like(single)
    by_spread = np.empty_like(spread)

    def stretch_gradients(states: slice) -> Array:
        count = len(spread[states])
        operands = _operands(single[:, states], spread[states], sides)
        shapes = [each.shape for each in (operands[2], *operands[2:5], operands[1][0])]
        by_first, by_second, by_columns, by_sides, _ = found = [_zeros(*shape) for shape in shapes]
        loops.gradients(*operands, _padded(spread[states]), upstream.copy(), *found)
        by_single[:, states] = (by_first + by_second).transpose(0, 2, 1)[:, :count]
        by_spread[states] = by_columns.T[:count]
        return by_sides[..., : sides.shape[3]]

    by_sides = functools.reduce(np.add, map_in_threads(stretch_gradients, stretches(len(spread))))
    return by_single, by_spread, by_sides
