"""The Ψ statistics of a layer's features, for training, simulation and moments alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy.linalg import solve_triangular

from .._checks import Array
from .pairs import pair_sums, pair_traces
from .waves import Inputs, Tensor, Waves, array_module, means


class Basis(NamedTuple):
    """M features, given as waves. The statistics are whitened, so the weights' prior is N(0, I)."""

    waves: Waves
    # Random features: E[φ²] = mean_square + squares, which is more than the square of the mean wave.
    squares: Waves | None = None
    mean_square: Tensor | None = None
    # Nyström features: the Cholesky factor of K_MM, and the kernel's variance.
    whitener: Tensor | None = None
    kernel_variance: Tensor | None = None
    kl: Tensor | None = None  # of the features' own random parameters

    def numpy(self) -> Basis:
        return tf.nest.map_structure(lambda part: part if part is None else np.array(part), self)

    def whiten(self, columns: Tensor, adjoint: bool = False) -> Tensor:
        if self.whitener is None:
            return columns
        if isinstance(columns, np.ndarray):
            return solve_triangular(self.whitener, columns, lower=True, trans=int(adjoint))
        return tf.linalg.triangular_solve(self.whitener, columns, adjoint=adjoint)

    def _whiten_both_sides(self, matrix: Tensor, adjoint: bool = False) -> Tensor:
        if self.whitener is None:
            return matrix
        half = array_module(matrix).transpose(self.whiten(matrix, adjoint))
        return self.whiten(half, adjoint)

    def psi1(self, inputs: Inputs) -> Array:
        """E[φ] at each state, [K, M]."""
        return self.whiten(means(self.waves, inputs).T).T

    def sums(self, inputs: Inputs, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Ψ1ᵀ·targets [M, D], Ψ2 [M, M] and the summed residual variance Σρ, as tensors."""
        states = tf.cast(tf.shape(inputs.mean)[0], tf.float64)
        psi1 = means(self.waves, inputs)
        if inputs.variance.shape[1] == 0 and self.squares is None:
            white = self.whiten(tf.transpose(psi1))
            psi2 = tf.matmul(white, white, transpose_b=True)
        else:
            psi2 = pair_sums(self.waves, inputs)
            if self.squares is not None:
                squares = tf.reduce_sum(means(self.squares, inputs), axis=0)
                psi2 = tf.linalg.set_diag(psi2, squares + states * self.mean_square)
            psi2 = self._whiten_both_sides(psi2)
        residual = tf.constant(0, tf.float64)
        if self.kernel_variance is not None:
            residual = tf.nn.relu(states * self.kernel_variance - tf.linalg.trace(psi2))
        return self.whiten(tf.matmul(psi1, targets, transpose_a=True)), psi2, residual

    def predictor(
        self, mean: Array, covariance: Array, measured: int
    ) -> Callable[[Inputs], tuple[Array, Array]]:
        """The function from inputs to the mean and variance of f, for weights N(mean, covariance).

        Var f = tr(ψ2 (s + mmᵀ)) − (ψ1 m)² + ρ. The residual ρ = σ_f² − tr ψ2 shares the trace.
        """
        second_moment, constant = covariance + np.outer(mean, mean), 0.0
        if self.kernel_variance is not None:
            second_moment, constant = second_moment - np.eye(len(mean)), self.kernel_variance
        matrix = self._whiten_both_sides(second_moment, adjoint=True)
        weights, diagonal = self.whiten(mean, adjoint=True), np.diag(matrix)
        if self.squares is not None:
            matrix, constant = matrix - np.diag(diagonal), diagonal.sum() * self.mean_square
        traces = pair_traces(self.waves, matrix, measured)

        def predict(inputs: Inputs) -> tuple[Array, Array]:
            f_mean = means(self.waves, inputs) @ weights
            f_square = traces(inputs) + constant
            if self.squares is not None:
                f_square = f_square + means(self.squares, inputs) @ diagonal
            return f_mean, np.maximum(f_square - f_mean**2, 0)

        return predict

    def path_predictor(self, weights: Array) -> Callable[[Array], tuple[Array, Array]]:
        """The same for known inputs [paths, Q], where each path has its own known weights."""
        whitening = self.whiten(np.eye(weights.shape[1])).T

        def predict(points: Array) -> tuple[Array, Array]:
            inputs = Inputs(points, points[:, :0])
            features, variance = means(self.waves, inputs), np.zeros(len(points))
            if self.kernel_variance is not None:
                features = features @ whitening
                variance = self.kernel_variance - np.einsum("pm,pm->p", features, features)
            if self.squares is not None:
                spread = self.mean_square + means(self.squares, inputs) - features**2
                variance = np.einsum("pm,pm->p", spread, weights**2)
            return np.einsum("pm,pm->p", features, weights), np.maximum(variance, 0)

        return predict
