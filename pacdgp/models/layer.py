"""One layer: a Bayesian linear model on uncertain inputs, with its weights integrated out."""

from __future__ import annotations

import math
from typing import NamedTuple

import gpflow
import numpy as np
import tensorflow as tf
from scipy.linalg import solve_triangular

from .._checks import Array
from .basis import Basis
from .features import Features, variance_parameter
from .waves import Inputs, Tensor

NOISE_FLOOR = 1e-6


class Layer(gpflow.Module):
    def __init__(self, features: Features) -> None:
        super().__init__()
        self.features = features
        self.noise_variance = variance_parameter(0.01, NOISE_FLOOR)


class Targets(NamedTuple):
    """What a layer is to explain: latent states, or the mean of the measured runs."""

    mean: Tensor  # [K, D]
    spread: Tensor  # the summed latent variances, or the runs' mean squared distance from the mean
    runs: Tensor


class Collapsed(NamedTuple):
    """A layer at its optimal weights N(m, s), where B = Ψ2 + vI, m = B⁻¹Ψ1ᵀg and s = vB⁻¹."""

    basis: Basis
    inputs: Inputs
    targets: Targets
    noise_variance: Tensor
    psi2: Tensor
    residual: Tensor
    precision_root: Tensor  # the Cholesky factor of s⁻¹
    projection: Tensor  # precision_root⁻¹ Ψ1ᵀg / v
    bound: Tensor  # the expected log-likelihood less the weights' KL

    def weights(self) -> tuple[Array, Array]:
        """The mean [M, D], and a square root [M, M] of the covariance. Needs NumPy fields."""
        identity = np.eye(len(self.psi2))
        root = solve_triangular(self.precision_root, identity, lower=True).T
        return root @ self.projection, root


def collapse(basis: Basis, noise_variance: Tensor, inputs: Inputs, targets: Targets) -> Collapsed:
    correlation, psi2, residual = basis.sums(inputs, targets.mean)
    states, columns = tf.cast(tf.shape(targets.mean)[0], tf.float64), targets.mean.shape[1]
    precision = targets.runs / noise_variance
    root = tf.linalg.cholesky(np.eye(psi2.shape[0]) + precision * psi2)
    projection = tf.linalg.triangular_solve(root, precision * correlation)
    squares = tf.reduce_sum(targets.mean**2) + targets.spread + columns * residual
    bound = (
        -0.5 * targets.runs * states * columns * tf.math.log(2 * math.pi * noise_variance)
        - 0.5 * precision * squares
        + 0.5 * tf.reduce_sum(projection**2)
        - columns * tf.reduce_sum(tf.math.log(tf.linalg.diag_part(root)))
    )
    return Collapsed(
        basis, inputs, targets, noise_variance, psi2, residual, root, projection, bound
    )
