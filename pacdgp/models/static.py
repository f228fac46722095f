"""What the two deep GPs for static regression share. Each row of X is a state."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.special import logsumexp, ndtri

from .._checks import Array, InputError
from ..datasets.records import Record, as_record
from ..limits import check_states
from .base import Model
from .waves import Tensor


def rows_record(data: Any, features: int, layers: int) -> Record:
    record = as_record(data, "X")
    if record.u.shape[1] == 0 or len(record) < 2:
        raise InputError("Static regression needs at least one input column and two rows.")
    check_states(len(record), features, record.u.shape[1], layers)
    return record


def stratified_normal(random: np.random.Generator, rows: int, draws: int) -> Array:
    """In each row, one standard normal draw from each of ``draws`` equally likely slices."""
    slices = random.permuted(np.tile(np.arange(draws), (rows, 1)), axis=1)
    return ndtri((slices + random.uniform(size=slices.shape)) / draws)


class StaticModel(Model):
    def _mean_and_variance(self, x: Array) -> tuple[Array, Array]:
        """Of f at standardised inputs, each [rows]."""
        raise NotImplementedError

    def _mixture(self, x: Array) -> tuple[Array, Array]:
        """The mean and variance of f given each seeded draw of the hidden layers: [draws, rows]."""
        raise NotImplementedError

    def _noise(self) -> float:
        raise NotImplementedError

    def _predict(self, X: Any, noise: float, full: bool) -> tuple[Tensor, Tensor]:
        if full:
            raise InputError("Deep models give marginal variances only, not a full covariance.")
        x = self._input_scaling.inputs("X", X, self.record.input_names)
        mean, variance = self._mean_and_variance(x)
        mean, variance = self._output_scaling.restore(mean, variance + noise)
        return tf.constant(mean[:, None]), tf.constant(variance[:, None])

    def predict_f(
        self, Xnew: Any, full_cov: bool = False, full_output_cov: bool = False
    ) -> tuple[Tensor, Tensor]:
        """The mean and variance without the output noise: (rows, 1), in the data's units."""
        return self._predict(Xnew, 0.0, full_cov or full_output_cov)

    def predict_y(
        self, Xnew: Any, full_cov: bool = False, full_output_cov: bool = False
    ) -> tuple[Tensor, Tensor]:
        """The mean and variance of new outputs: (rows, 1), in the data's units."""
        return self._predict(Xnew, self._noise(), full_cov or full_output_cov)

    def predict_log_density(self, data: Any) -> Tensor:
        """log p(y | x) for each row of (X, y), under a seeded mixture over the hidden layers."""
        record = as_record(data, "X")
        if record.y.ndim != 1:
            raise InputError("predict_log_density takes one output per row.")
        X = data.u if isinstance(data, Record) else data[0]
        mean, variance = self._mixture(self._input_scaling.inputs("X", X, self.record.input_names))
        mean, variance = self._output_scaling.restore(mean, variance + self._noise())
        densities = -0.5 * (np.log(2 * np.pi * variance) + (record.y - mean) ** 2 / variance)
        return tf.constant(logsumexp(densities, axis=0) - math.log(len(mean)))
