"""Moments from GPflow's own regression models."""

from __future__ import annotations

from typing import Any

import gpflow
import numpy as np
from scipy.linalg import solve_triangular

from .._checks import Array, InputError, finite_array, whole_number
from ..bounds.covariance import Covariance
from ..bounds.moments import Block, Moments, probes
from ..bounds.weights import Weights
from ..limits import MOST_DENSE_STATES


def _whitened_features(model: Any, x: Array) -> Array:
    if isinstance(model, gpflow.models.SGPR):
        points, kernel = model.inducing_variable, model.kernel
        root = np.linalg.cholesky(
            gpflow.covariances.Kuu(points, kernel, jitter=gpflow.default_jitter())
        )
        return solve_triangular(root, gpflow.covariances.Kuf(points, kernel, x), lower=True).T
    # An exact GP is a linear model in its kernel matrix's eigenvectors, less those lost to rounding.
    whole_number("The number of rows of an exact GP", len(x), maximum=MOST_DENSE_STATES)
    values, vectors = np.linalg.eigh(model.kernel(x).numpy())
    kept = values > 1e-13 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def gpflow_moments(model: Any) -> Moments:
    if not isinstance(model, gpflow.models.GPR | gpflow.models.SGPR):
        raise InputError(f"from_gpflow takes a GPflow GPR or SGPR, not a {type(model).__name__}.")
    likelihood = model.likelihood
    variance = likelihood.variance if likelihood.scale is None else likelihood.scale
    if not isinstance(variance, gpflow.Parameter) or variance.numpy().size != 1:
        raise InputError("from_gpflow needs a Gaussian likelihood with one constant variance.")
    noise = variance.numpy().item() ** (1 if likelihood.scale is None else 2)
    x, y = finite_array("X", model.data[0]), finite_array("Y", model.data[1])
    offset, psi1 = model.mean_function(x).numpy(), _whitened_features(model, x)
    psi2, blocks = psi1.T @ psi1, []
    residual = np.maximum(model.kernel(x, full_cov=False).numpy() - np.sum(psi1**2, axis=1), 0)
    for column, targets in enumerate((y - offset).T):
        trained = Weights.standard(len(psi2)).tilted(targets @ psi1 / noise, psi2 / noise)
        variances = np.sum((psi1 @ trained.root) ** 2, axis=1) + residual + noise
        loading = np.vstack([np.zeros(len(psi2)), trained.root])
        blocks.append(
            Block(
                "output" if y.shape[1] == 1 else f"output.{column + 1}",
                psi1,
                psi2,
                trained,
                noise,
                variances,
                Covariance(residual + noise, probes(psi1), loading),
                targets,
                width=x.shape[1],
                residual=float(residual.sum()),
            )
        )
    return Moments(tuple(blocks), offset=offset[:, 0])


def fit_exact_gp(x: Array, y: Array) -> gpflow.models.GPR:
    """The baseline for the deep models: the best marginal likelihood from a short and a long start."""
    fits = []
    for reach in (0.2, 1.0):
        kernel = gpflow.kernels.SquaredExponential(
            y.var(), reach * np.sqrt(x.shape[1]) * x.std(axis=0)
        )
        model = gpflow.models.GPR((x, y.reshape(-1, 1)), kernel, noise_variance=0.1 * y.var())
        gpflow.optimizers.Scipy().minimize(model.training_loss, model.trainable_variables)
        fits.append(model)
    return min(fits, key=lambda model: float(model.training_loss()))
