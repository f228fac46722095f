"""ψ2 for every pair of waves, in tiles, with no K × M × M × Q array.

By ``waves.log_factors``, two waves couple only through Σ_q spread[k, q] · table[pair, q], which is
a matrix product. What is left per pair and state is one of the three short formulas below. On a
CPU they run as the fused loops of ``fused.py``; with a GPU they run in TensorFlow as written here.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from .._checks import Array
from . import fused
from .threads import map_blocks
from .waves import Inputs, Tensor, Waves, array_module, log_factors, means

BLOCK_STATES = 256
TILE_NUMBERS = 2**16  # a tile of this many numbers stays in a core's own cache


def _bump(coupled: Tensor, m: Tensor, n: Tensor) -> Tensor:
    return tf.exp(m[0] + n[0] + coupled[0])


def _cosine(coupled: Tensor, m: Tensor, n: Tensor) -> Tensor:
    size = math.log(2) * tf.stop_gradient(m[0] + n[0])
    up, down = tf.exp(size + coupled[0]), tf.exp(size - coupled[0])
    return ((up + down) * m[1] * n[1] + (up - down) * m[2] * n[2]) / 2


def _packet(coupled: Tensor, m: Tensor, n: Tensor) -> Tensor:
    plus = tf.exp(m[0] + n[0] + coupled[0]) * tf.cos(m[1] + n[1] + coupled[1])
    minus = tf.exp(m[0] + n[0] + coupled[2]) * tf.cos(m[1] - n[1] + coupled[3])
    return (plus + minus) / 2


class _Formula(NamedTuple):
    tensorflow: Callable[..., Tensor]
    values: Callable[..., None]
    gradients: Callable[..., None]


_BUMP = _Formula(_bump, fused.bump_values, fused.bump_gradients)
_COSINE = _Formula(_cosine, fused.cosine_values, fused.cosine_gradients)
_PACKET = _Formula(_packet, fused.packet_values, fused.packet_gradients)


def use_fused_loops() -> bool:
    return not tf.config.list_logical_devices("GPU")


@functools.cache
def upper_triangle(features: int) -> tuple[Array, Array]:
    first, second = np.triu_indices(features)
    return first.astype(np.uint32), second.astype(np.uint32)


def _at_both_ends(rows: Tensor) -> tuple[Tensor, Tensor]:
    take = np.take if isinstance(rows, np.ndarray) else tf.gather
    first, second = (end.astype(np.int32) for end in upper_triangle(rows.shape[0]))
    return take(rows, first, axis=0), take(rows, second, axis=0)


def _table(waves: Waves, measured: int) -> tuple[_Formula, Tensor]:
    """The formula for these waves, and the parts of ζ_m·ζ_n it needs: [terms, pairs, columns]."""
    if waves.frequency is None:
        assert waves.slope is not None
        slope_m, slope_n = _at_both_ends(waves.slope[:, measured:])
        return _BUMP, (slope_m * slope_n)[None]
    turn_m, turn_n = _at_both_ends(waves.frequency[:, measured:])
    if waves.slope is None:
        return _COSINE, (turn_m * turn_n)[None]
    slope_m, slope_n = _at_both_ends(waves.slope[:, measured:])
    slopes, turns = slope_m * slope_n, turn_m * turn_n
    left, right = turn_m * slope_n, slope_m * turn_n
    terms = [slopes - turns, left + right, slopes + turns, left - right]
    return _PACKET, array_module(slopes).stack(terms)


def _factors(formula: _Formula, waves: Waves, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Each wave's own channels [channels, K, M], and the spread [K, columns] that couples them."""
    xp = array_module(inputs.mean)
    size, angle, spread = log_factors(waves, inputs, order=2)
    if formula is _COSINE:
        # The size is split into a power of two, which can offset a huge cosh, and a rest near 1.
        scale = xp.floor(size / math.log(2))
        rest = xp.exp(size - math.log(2) * scale)
        return xp.stack([scale, rest * xp.cos(angle), rest * xp.sin(angle)]), spread
    return (size[None] if formula is _BUMP else xp.stack([size, angle])), spread


def _products(waves: Waves) -> list[Waves]:
    """Where decays differ, each pair is spelt out: a product of two waves is a sum of two waves."""
    decay, slope, log_scale = (sum(_at_both_ends(waves[part])) for part in (0, 1, 3))
    (turn_m, turn_n), (phase_m, phase_n) = map(_at_both_ends, (waves.frequency, waves.phase))
    halved = log_scale - math.log(2)
    return [
        Waves(decay, slope, turn_m + sign * turn_n, halved, phase_m + sign * phase_n)
        for sign in (1.0, -1.0)
    ]


def _blocks(states: int, size: int = BLOCK_STATES) -> list[slice]:
    """Equal blocks: an even number of them, unless there is too little work to share."""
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
    formula: _Formula, single: Array, spread: Array, table: Array
) -> Iterator[tuple[slice, Array]]:
    single = _states_last(single)
    for pairs, coupled, ends in _tiles(table, spread, single.shape[1]):
        formula.values(coupled, single, *ends)
        yield pairs, coupled[0]


def _fused_sum(formula: _Formula, single: Array, spread: Array, table: Array) -> Array:
    def block_sum(states: slice) -> Array:
        ones = np.ones(len(spread[states]))
        tiles = _value_tiles(formula, single[:, states], spread[states], table)
        return np.concatenate([values @ ones for _, values in tiles])

    return functools.reduce(np.add, map_blocks(block_sum, _blocks(len(spread))))


def _fused_gradients(
    formula: _Formula, single: Array, spread: Array, table: Array, upstream: Array
) -> tuple[Array, Array, Array]:
    by_single, by_spread, upstream = np.empty_like(single), np.zeros_like(spread), upstream.copy()

    def block_gradients(states: slice) -> Array:
        block = _states_last(single[:, states])
        by_first, by_second = np.zeros_like(block), np.zeros_like(block)
        by_table = np.empty_like(table)
        for pairs, coupled, ends in _tiles(table, spread[states], block.shape[1]):
            formula.gradients(coupled, block, *ends, upstream[pairs], by_first, by_second)
            np.matmul(coupled, spread[states], out=by_table[:, pairs])
            for term, rows in zip(coupled, table[:, pairs], strict=True):
                by_spread[states] += term.T @ rows
        by_single[:, states] = (by_first + by_second).transpose(0, 2, 1)
        return by_table

    by_table = functools.reduce(np.add, map_blocks(block_gradients, _blocks(len(spread))))
    return by_single, by_spread, by_table


def _sum_with_fused_loops(formula: _Formula, *arguments: Tensor) -> Tensor:
    def call(function: Callable, tensors: list[Tensor], results: int) -> list[Tensor]:
        bound = functools.partial(function, formula)
        types = tf.float64 if results == 1 else [tf.float64] * results
        return tf.numpy_function(bound, tensors, types, stateful=False)

    @tf.custom_gradient
    def total(*parts: Tensor) -> tuple[Tensor, Callable]:
        def gradients(upstream: Tensor) -> list[Tensor]:
            found = call(_fused_gradients, [*parts, tf.convert_to_tensor(upstream)], 3)
            return [tf.ensure_shape(by, part.shape) for by, part in zip(found, parts, strict=True)]

        return tf.ensure_shape(call(_fused_sum, [*parts], 1), parts[2].shape[1:2]), gradients

    return total(*arguments)


def _sum_in_tensorflow(
    block_sum: Callable[..., Tensor], size: int, per_state: list[Tensor], shared: list[Tensor]
) -> Tensor:
    """Sum over blocks of states. The gradient recomputes each block, so memory stays bounded."""
    split = len(per_state)

    @tf.custom_gradient
    def total(*parts: Tensor) -> tuple[Tensor, Callable]:
        states = tf.shape(parts[0])[0]

        def add_up(term: Callable[[Tensor], list[Tensor]]) -> list[Tensor]:
            def step(start: Tensor, sums: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
                added = zip(sums, term(start), strict=True)
                return start + size, [tf.reshape(a + b, tf.shape(a)) for a, b in added]

            first = (tf.constant(size), term(tf.constant(0)))
            return tf.while_loop(lambda at, _: at < states, step, first, parallel_iterations=1)[1]

        def block(start: Tensor) -> list[Tensor]:
            return [block_sum(*(p[start : start + size] for p in parts[:split]), *parts[split:])]

        def gradients(upstream: Tensor) -> list[Tensor]:
            def block_gradients(start: Tensor) -> list[Tensor]:
                with tf.GradientTape() as tape:
                    tape.watch(parts)
                    value = tf.reduce_sum(block(start)[0] * upstream)
                return [tf.convert_to_tensor(by) for by in tape.gradient(value, parts)]

            return add_up(block_gradients)

        return add_up(block)[0], gradients

    return total(*per_state, *shared)


def pair_sums(waves: Waves, inputs: Inputs) -> Tensor:
    """Σ_k E[wave_m · wave_n] as a differentiable [M, M] tensor."""
    features = waves.log_scale.shape[0]
    first, second = (end.astype(np.int32) for end in upper_triangle(features))
    if waves.share_decay:
        formula, table = _table(waves, inputs.measured)
        single, spread = _factors(formula, waves, inputs)

        def block_sum(single: Tensor, spread: Tensor, table: Tensor) -> Tensor:
            single = tf.transpose(single, [1, 2, 0])  # [channels, M, states]
            ends = [tf.unstack(tf.gather(single, end, axis=1)) for end in (first, second)]
            coupled = tf.unstack(tf.einsum("tpq,kq->tpk", table, spread))
            return tf.reduce_sum(formula.tensorflow(coupled, *ends), axis=1)

        if use_fused_loops():
            sums = _sum_with_fused_loops(formula, single, spread, table)
        else:
            per_state = [tf.transpose(single, [1, 0, 2]), spread]
            sums = _sum_in_tensorflow(block_sum, BLOCK_STATES, per_state, [table])
    else:

        def products_sum(mean: Tensor, variance: Tensor, *parts: Tensor) -> Tensor:
            products = _products(Waves(*parts))
            return tf.reduce_sum(sum(means(each, Inputs(mean, variance)) for each in products), 0)

        sums = _sum_in_tensorflow(products_sum, 16, list(inputs), list(waves))
    position = np.empty((features, features), np.int32)
    position[first, second] = position[second, first] = np.arange(len(first))
    return tf.gather(sums, position)


def pair_traces(waves: Waves, matrix: Array, measured: int) -> Callable[[Inputs], Array]:
    """The function from inputs to Σ_mn matrix[m, n]·E[wave_m · wave_n] at each state, in NumPy."""
    first, second = upper_triangle(len(matrix))
    weights = np.where(first == second, 1.0, 2.0) * matrix[first, second]
    if waves.share_decay:
        formula, table = _table(waves, measured)
        block_size = BLOCK_STATES

        def block_traces(inputs: Inputs) -> Array:
            tiles = _value_tiles(formula, *_factors(formula, waves, inputs), table)
            return functools.reduce(np.add, (weights[pairs] @ values for pairs, values in tiles))
    else:
        products, block_size = _products(waves), 16

        def block_traces(inputs: Inputs) -> Array:
            return sum(means(each, inputs) for each in products) @ weights

    def traces(inputs: Inputs) -> Array:
        blocks = [inputs.rows(states) for states in _blocks(len(inputs.mean), block_size)]
        return np.concatenate(list(map_blocks(block_traces, blocks)))

    return traces
