"""Expectations of Gaussian wave packets under a Gaussian input.

Every feature in this package, averaged over its own randomness, is the real part of

    exp(−½ Σ decay·x² + Σ (slope + i·frequency)·x + log_scale + i·phase).

A Nyström feature has no frequency, a sparse-spectrum feature has no decay or slope, and a
variational sparse-spectrum feature has all three. One Gaussian integral therefore serves all kinds.
The functions here take NumPy arrays (simulation, moments) or tensors (training) alike.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from .fused import wave_values

Tensor = Any


def array_module(array: Tensor) -> Any:
    return np if isinstance(array, np.ndarray) else tf.experimental.numpy


def dot_rows(left: Tensor, right: Tensor) -> Tensor:
    if isinstance(left, np.ndarray):
        return left @ right.T
    return tf.matmul(left, right, transpose_b=True)


class Inputs(NamedTuple):
    """Independent Gaussian inputs. Measured columns come first and have no variance."""

    mean: Tensor  # [K, Q]
    variance: Tensor  # [K, uncertain columns]

    @property
    def measured(self) -> int:
        return self.mean.shape[1] - self.variance.shape[1]

    def rows(self, which: Any) -> Inputs:
        return Inputs(self.mean[which], self.variance[which])


class Waves(NamedTuple):
    decay: Tensor | None  # [1, Q] if the waves share it, else [M, Q]
    slope: Tensor | None  # [M, Q]
    frequency: Tensor | None  # [M, Q]
    log_scale: Tensor  # [M]
    phase: Tensor | None  # [M]

    @property
    def share_decay(self) -> bool:
        return self.decay is None or self.decay.shape[0] == 1


def centred_waves(
    log_amplitude: Tensor,
    centres: Tensor,
    decay: Tensor | None = None,
    frequency: Tensor | None = None,
    phase: Tensor | None = None,
) -> Waves:
    """amplitude · exp(−½ Σ decay·(x − centre)²) · cos(Σ frequency·(x − centre) + phase)."""
    xp = array_module(centres)
    log_scale, slope = log_amplitude + xp.zeros_like(centres[:, 0]), None
    if decay is not None:
        slope = decay * centres
        log_scale = log_scale - 0.5 * xp.sum(slope * centres, axis=1)
    if frequency is not None:
        phase = phase - xp.sum(frequency * centres, axis=1)
    return Waves(decay, slope, frequency, log_scale, phase)


def log_factors(waves: Waves, inputs: Inputs, order: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each wave's own factor in the mean of a product of ``order`` waves with a shared decay.

    With ζ = slope + i·frequency and r = 1/(1 + order·decay·variance), a column's factor is
    r^(1/2·order) exp(r(−decay·mean²/2 + ζ·mean + variance·ζ²/2)). For order 1 that is the mean
    itself. For order 2, the two factors are multiplied by exp(Σ r·variance·ζ_m·ζ_n).

    Returns the log size [K, M], the angle [K, M] or None, and r·variance [K, uncertain columns].
    """
    xp, split = array_module(inputs.mean), inputs.measured
    mean, spread = inputs
    size, angle = waves.log_scale, None
    if waves.decay is not None and waves.slope is not None:
        stretch = 1 + order * waves.decay[:, split:] * spread
        mean = xp.concatenate([mean[:, :split], mean[:, split:] / stretch], axis=1)
        spread = spread / stretch
        shared = dot_rows(mean * inputs.mean, waves.decay)
        shared = shared + xp.sum(xp.log(stretch), axis=1, keepdims=True) / order
        slopes = xp.concatenate([waves.slope, 0.5 * waves.slope[:, split:] ** 2], axis=1)
        size = size - 0.5 * shared + dot_rows(xp.concatenate([mean, spread], axis=1), slopes)
    if waves.frequency is not None:
        size = size + dot_rows(spread, -0.5 * waves.frequency[:, split:] ** 2)
        angle = waves.phase + dot_rows(mean, waves.frequency)
        if waves.slope is not None:
            angle = angle + dot_rows(spread, (waves.slope * waves.frequency)[:, split:])
    return size, angle, spread


def _log_means_with_own_decay(waves: Waves, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """The order-1 case of ``log_factors`` where r differs by wave, through a [K, M, Q] array."""
    xp, split = array_module(inputs.mean), inputs.measured
    decay, slope, frequency = (xp.asarray(part) for part in waves[:3])
    known = inputs.mean[:, :split]
    size = dot_rows(known, slope[:, :split]) - 0.5 * dot_rows(known**2, decay[:, :split])
    angle = dot_rows(known, frequency[:, :split])
    decay, slope, frequency = decay[:, split:], slope[:, split:], frequency[:, split:]
    mean, variance = inputs.mean[:, None, split:], inputs.variance[:, None, :]
    stretch = 1 + decay * variance
    exponent = (slope - 0.5 * decay * mean) * mean + 0.5 * variance * (slope**2 - frequency**2)
    size = size + xp.sum(exponent / stretch - 0.5 * xp.log(stretch), axis=2)
    angle = angle + xp.sum(frequency * (mean + variance * slope) / stretch, axis=2)
    return size + waves.log_scale, angle + waves.phase


def log_means(waves: Waves, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """The log size and the angle of each wave's mean at each state."""
    if waves.share_decay:
        return log_factors(waves, inputs, order=1)[:2]
    return _log_means_with_own_decay(waves, inputs)


def means(waves: Waves, inputs: Inputs) -> Tensor:
    """The mean of each wave at each state, [K, M]."""
    xp = array_module(inputs.mean)
    size, angle = log_means(waves, inputs)
    if angle is None:
        return xp.exp(size)
    return wave_values(size, angle) if xp is np else xp.exp(size) * xp.cos(angle)
