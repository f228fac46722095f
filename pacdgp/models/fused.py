"""The innermost loops of Ψ2, compiled by Numba: one tile of (pair of features, state) at a time.

``pairs.py`` states the three formulas in TensorFlow, and the tests hold these loops to them.
All take the same arguments:

- ``coupled`` [terms, pairs, states]: the matrix products that couple the two features of a pair;
- ``single`` [channels, M, states]: what each feature contributes alone;
- ``first``, ``second`` [pairs]: the two features of each pair.

A ``*_values`` loop overwrites ``coupled[0]`` with ψ2. A ``*_gradients`` loop overwrites ``coupled``
with its gradient, and adds that of ``single`` to ``by_first`` and ``by_second``.
"""

from __future__ import annotations

import math

import numba
import numpy as np

from .._checks import Array

_loop = numba.njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
_inline = numba.njit(forceinline=True, fastmath={"contract"}, error_model="numpy")

# The C library's exp and cos take one number at a time. These Taylor polynomials are as accurate
# on the reduced range, and the compiler turns them into vector instructions.
_EXP = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
_COS = tuple((-1) ** k / math.factorial(2 * k) for k in range(10, -1, -1))
_SIN = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(9, -1, -1))
_LOG_2 = math.log(2)
# Below this, results would breed subnormal numbers, which are very slow.
_SMALLEST_EXPONENT = -300.0


@_inline
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@_inline
def _exp(x: float) -> float:
    x = min(max(x, _SMALLEST_EXPONENT), 700.0)
    doublings = np.rint(x * (1 / _LOG_2))
    power_of_two = np.int64((np.int32(doublings) + 1023) << 52).view(np.float64)
    return _polynomial(_EXP, x - doublings * _LOG_2) * power_of_two


@_inline
def _wave(exponent: float, angle: float) -> tuple[float, float]:
    """The real and imaginary parts of exp(exponent + i·angle) / 2."""
    half_turns = np.rint(angle * (1 / math.pi))
    rest = angle - half_turns * math.pi
    size = _exp(exponent) * (0.5 - abs(half_turns - 2 * np.rint(0.5 * half_turns)))
    return size * _polynomial(_COS, rest * rest), size * rest * _polynomial(_SIN, rest * rest)


@_loop
def bump_values(coupled: Array, single: Array, first: Array, second: Array) -> None:
    for p in range(len(first)):
        m, n = first[p], second[p]
        for k in range(coupled.shape[2]):
            coupled[0, p, k] = _exp(single[0, m, k] + single[0, n, k] + coupled[0, p, k])


@_loop
def bump_gradients(
    coupled: Array, single: Array, first: Array, second: Array,
    upstream: Array, by_first: Array, by_second: Array,
) -> None:  # fmt: skip
    for p in range(len(first)):
        m, n, weight = first[p], second[p], upstream[p]
        for k in range(coupled.shape[2]):
            value = weight * _exp(single[0, m, k] + single[0, n, k] + coupled[0, p, k])
            coupled[0, p, k] = value
            by_first[0, m, k] += value
            by_second[0, n, k] += value


@_inline
def _cosine_weights(size: float, gamma: float) -> tuple[float, float]:
    """exp(size)·cosh γ and exp(size)·sinh γ, which stay finite where cosh γ alone would not."""
    up, down = _exp(size + gamma), _exp(size - gamma)
    return 0.5 * (up + down), 0.5 * (up - down)


@_loop
def cosine_values(coupled: Array, single: Array, first: Array, second: Array) -> None:
    size, cos, sin = single[0], single[1], single[2]
    for p in range(len(first)):
        m, n = first[p], second[p]
        for k in range(coupled.shape[2]):
            cosh, sinh = _cosine_weights(size[m, k] + size[n, k], coupled[0, p, k])
            coupled[0, p, k] = cosh * cos[m, k] * cos[n, k] + sinh * sin[m, k] * sin[n, k]


@_loop
def cosine_gradients(
    coupled: Array, single: Array, first: Array, second: Array,
    upstream: Array, by_first: Array, by_second: Array,
) -> None:  # fmt: skip
    size, cos, sin = single[0], single[1], single[2]
    states = coupled.shape[2]
    # Several short loops vectorise; one loop that writes seven arrays does not.
    cosh, sinh = np.empty(states), np.empty(states)
    for p in range(len(first)):
        m, n, weight = first[p], second[p], upstream[p]
        for k in range(states):
            even, odd = _cosine_weights(size[m, k] + size[n, k], coupled[0, p, k])
            cosh[k], sinh[k] = weight * even, weight * odd
        for k in range(states):
            cosines, sines = cos[m, k] * cos[n, k], sin[m, k] * sin[n, k]
            value = cosh[k] * cosines + sinh[k] * sines
            coupled[0, p, k] = sinh[k] * cosines + cosh[k] * sines
            by_first[0, m, k] += value
            by_second[0, n, k] += value
        for k in range(states):
            by_first[1, m, k] += cosh[k] * cos[n, k]
            by_second[1, n, k] += cosh[k] * cos[m, k]
        for k in range(states):
            by_first[2, m, k] += sinh[k] * sin[n, k]
            by_second[2, n, k] += sinh[k] * sin[m, k]


@_loop
def packet_values(coupled: Array, single: Array, first: Array, second: Array) -> None:
    size, angle = single[0], single[1]
    for p in range(len(first)):
        m, n = first[p], second[p]
        for k in range(coupled.shape[2]):
            both = size[m, k] + size[n, k]
            plus = _wave(both + coupled[0, p, k], angle[m, k] + angle[n, k] + coupled[1, p, k])
            minus = _wave(both + coupled[2, p, k], angle[m, k] - angle[n, k] + coupled[3, p, k])
            coupled[0, p, k] = plus[0] + minus[0]


@_loop
def packet_gradients(
    coupled: Array, single: Array, first: Array, second: Array,
    upstream: Array, by_first: Array, by_second: Array,
) -> None:  # fmt: skip
    size, angle = single[0], single[1]
    for p in range(len(first)):
        m, n, weight = first[p], second[p], upstream[p]
        for term, sign in ((0, 1.0), (2, -1.0)):
            by_size, by_angle = coupled[term, p], coupled[term + 1, p]
            for k in range(len(by_size)):
                real, imaginary = _wave(
                    size[m, k] + size[n, k] + by_size[k],
                    angle[m, k] + sign * angle[n, k] + by_angle[k],
                )
                by_size[k], by_angle[k] = weight * real, -weight * imaginary
        for k in range(coupled.shape[2]):
            by_first[0, m, k] += coupled[0, p, k] + coupled[2, p, k]
            by_second[0, n, k] += coupled[0, p, k] + coupled[2, p, k]
        for k in range(coupled.shape[2]):
            by_first[1, m, k] += coupled[1, p, k] + coupled[3, p, k]
            by_second[1, n, k] += coupled[1, p, k] - coupled[3, p, k]
