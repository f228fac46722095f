"""One layer: a Bayesian linear model on uncertain inputs, with its weights integrated out."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._checks import Array
from ..moments import Weights
from .arrays import Tensor
from .features import Features, Inputs

Predictor = Callable[[Inputs], tuple[Array, Array]]  # to the mean and variance of f


class Targets(NamedTuple):
    """What a layer is to explain: latent states, or the mean of the measured runs."""

    mean: Tensor  # g, [K, D]
    spread: Tensor  # the summed latent variances, or the runs' mean squared distance from the mean
    runs: Tensor = 1.0


class Layer:
    """f = φᵀa at the optimal q(a) = N(m, s), where B = Ψ2 + vI, m = B⁻¹Ψ1ᵀg and s = vB⁻¹.

    The statistics are whitened, so the prior is N(0, I). With several runs, v/runs replaces v in B.

    Attributes:
        inputs: What the layer read at the training states.
    """

    def __init__(self, features: Features, inputs: Inputs, targets: Targets) -> None:
        xp = features.xp
        self.features = features
        self.inputs = inputs
        self.targets = targets
        self.noise_variance = features.values["noise_variance"]

        psi1 = xp.transpose(features.psi1(inputs))  # [M, K], not whitened yet
        if inputs.variance.shape[1] or features.is_random:
            self.psi2 = self._whiten_both_sides(features.psi2_sum(inputs))
        else:
            white = features.whiten(psi1)
            self.psi2 = xp.dot_rows(white, white)
        self.residual = 0.0  # Σρ: the prior variance that the features cannot express
        if features.kernel_variance is not None:
            total = xp.rows(inputs.mean) * features.kernel_variance
            self.residual = xp.maximum(total - xp.sum(xp.diagonal(self.psi2)), 0.0)

        self._precision = targets.runs / self.noise_variance
        self._root = xp.cholesky(self._precision * self.psi2 + np.eye(psi1.shape[0]))  # of s⁻¹
        correlation = features.whiten(psi1 @ targets.mean)
        self._projection = xp.solve_lower(self._root, self._precision * correlation)

    def collapsed_bound(self) -> Tensor:
        """The expected log-likelihood less the weights' KL, at the optimal weights."""
        xp = self.features.xp
        mean, spread, runs = self.targets
        columns = mean.shape[1]
        count = runs * xp.rows(mean) * columns
        constant = -count / 2 * xp.log(2 * math.pi * self.noise_variance)
        log_det = -columns * xp.sum(xp.log(xp.diagonal(self._root)))
        quadratic = (xp.sum(self._projection**2) - self._precision * xp.sum(mean**2)) / 2
        trace = -self._precision * (spread + columns * self.residual) / 2
        return constant + log_det + quadratic + trace

    def _whiten_both_sides(self, matrix: Tensor, transposed: bool = False) -> Tensor:
        half = self.features.xp.transpose(self.features.whiten(matrix, transposed))
        return self.features.whiten(half, transposed)

    # What follows serves prediction, and takes NumPy arrays only.

    @cached_property
    def weights(self) -> list[Weights]:
        """N(m, s) for each of the layer's output columns."""
        root = self.features.xp.solve_lower(self._root, np.eye(len(self._root))).T
        return [Weights(mean, root) for mean in (root @ self._projection).T]

    def psi1(self, inputs: Inputs) -> Array:
        """The whitened E[φ] at each state, [K, M]."""
        return self.features.whiten(self.features.psi1(inputs).T).T

    def predictor(self, weights: Weights, measured: int | None = None) -> Predictor:
        """E f = ψ1m, and Var f = tr(ψ2 (s + mmᵀ)) − (ψ1m)² + ρ, where ρ = σ_f² − tr ψ2 or 0.

        The inputs have as many ``measured`` columns as in training, unless that is given.
        """
        features = self.features
        second_moment = weights.covariance + np.outer(weights.mean, weights.mean)
        constant = 0.0
        if features.kernel_variance is not None:
            second_moment = second_moment - np.eye(len(second_moment))
            constant = features.kernel_variance
        matrix = self._whiten_both_sides(second_moment, transposed=True)
        traces = features.psi2_traces(
            matrix, self.inputs.measured if measured is None else measured
        )
        plain_weights = features.whiten(weights.mean, transposed=True)

        def predict(inputs: Inputs) -> tuple[Array, Array]:
            mean = features.psi1(inputs) @ plain_weights
            return mean, np.maximum(traces(inputs) + constant - mean**2, 0)

        return predict

    def path_predictor(self, weights: Array) -> Predictor:
        """The same for known inputs, where each has its own known weights: [paths, M]."""
        features = self.features
        whitening = features.whiten(np.eye(weights.shape[1])).T

        def predict(inputs: Inputs) -> tuple[Array, Array]:
            values = features.psi1(inputs)
            variance = np.zeros(len(values))
            if features.kernel_variance is not None:
                values = values @ whitening
                variance = features.kernel_variance - np.einsum("pm,pm->p", values, values)
            if features.is_random:
                spread = features.mean_squares(inputs) - values**2
                variance = np.einsum("pm,pm->p", spread, weights**2)
            return np.einsum("pm,pm->p", values, weights), np.maximum(variance, 0)

        return predict
