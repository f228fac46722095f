"""One layer of Cutajar et al. (2017): random features with factorised Gaussian weights."""

from __future__ import annotations

import math
from collections.abc import Callable

import gpflow
import numpy as np
import tensorflow as tf

from .static import stratified_normal
from .waves import Tensor, array_module

Normal = Callable[[tuple], Tensor]  # standard normal draws of a given shape
KERNELS = ("rbf", "arccos")


def _logarithmic(value: Tensor) -> gpflow.Parameter:
    return gpflow.Parameter(value, transform=gpflow.utilities.positive(base="exp"))


class RandomFeatureLayer(gpflow.Module):
    def __init__(
        self,
        shape: tuple[int, int, int],
        kernel: str,
        variational: bool,
        random: np.random.Generator,
    ) -> None:
        super().__init__()
        columns, features, width = shape
        spectrum = (columns, math.ceil(features / 2) if kernel == "rbf" else features)
        self.lengthscales = _logarithmic(np.full(columns, math.sqrt(columns)))
        self.signal_variance = _logarithmic(1.0)
        self.spectral_points = gpflow.Parameter(
            stratified_normal(random, *spectrum), trainable=variational
        )
        if variational:
            self.spectral_variance = _logarithmic(np.full(spectrum, 1e-3))
        self.weight_mean = gpflow.Parameter(np.zeros((features, width)))
        self.weight_variance = _logarithmic(np.full((features, width), 1e-3))


def draw_features(kernel: str, values: dict[str, Tensor], inputs: Tensor, normal: Normal) -> Tensor:
    """Φ [rows, M], for one draw of any variational frequencies."""
    xp, points = array_module(inputs), values["spectral_points"]
    if "spectral_variance" in values:
        points = points + xp.sqrt(values["spectral_variance"]) * normal(points.shape)
    angles, count = (inputs / values["lengthscales"]) @ points, values["weight_mean"].shape[0]
    amplitude = xp.sqrt(2 * values["signal_variance"] / count)
    if kernel == "arccos":
        return amplitude * xp.maximum(angles, xp.zeros_like(angles))
    return amplitude * xp.concatenate([xp.cos(angles), xp.sin(angles)], axis=1)[:, :count]


def _standard_kl(mean: Tensor, variance: Tensor) -> Tensor:
    return 0.5 * tf.reduce_sum(variance + mean**2 - 1 - tf.math.log(variance))


def layer_kl(values: dict[str, Tensor], weights: bool = True) -> Tensor:
    total = tf.constant(0, tf.float64)
    if weights:
        total += _standard_kl(values["weight_mean"], values["weight_variance"])
    if "spectral_variance" in values:
        total += _standard_kl(values["spectral_points"], values["spectral_variance"])
    return total
