"""Log moment generating functions: the loss property, the exact Ψ, and the paper's 𝓛."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from .._checks import Array, InputError, finite_array
from .moments import Moments
from .weights import Posterior


def quadratic_form_log_mgf(
    temperature: Any, quadratic: Any, linear: Any, covariance: Any, constant: float = 0.0
) -> Array:
    """log E exp(λ(xᵀEx + eᵀx + constant)) for x ~ N(0, Σ), as in Section 3 of the paper.

    It is λ·constant − ½ log det(I − 2λEΣ) + ½ λ² eᵀΣ(I − 2λEΣ)⁻¹e, and ∞ past the first pole.
    ``temperature`` may be an array.
    """
    quadratic, covariance = (
        finite_array("quadratic", quadratic),
        finite_array("covariance", covariance),
    )
    linear, temperature = finite_array("linear", linear), finite_array("temperature", temperature)
    if linear.ndim != 1 or not quadratic.shape == covariance.shape == 2 * linear.shape:
        raise InputError("quadratic and covariance must be (K, K), and linear (K,).")
    try:
        root = np.linalg.cholesky(covariance)
    except np.linalg.LinAlgError:
        raise InputError("covariance must be positive definite.") from None
    curvatures, axes = np.linalg.eigh(root.T @ (quadratic + quadratic.T) @ root)
    slopes = temperature[..., None] * (linear @ root @ axes)
    room = 1 - temperature[..., None] * curvatures
    finite = (room > 0).all(axis=-1)
    room = np.where(room > 0, room, 1)
    value = temperature * constant + 0.5 * np.sum(slopes**2 / room - np.log(room), axis=-1)
    return np.where(finite, value, np.inf)[()]


def sub_gamma_log_mgf(temperature: Any, variance: float, scale: float = 0.0) -> Array:
    """λ²s² / 2(1 − c·abs(λ)), or ∞ past its pole. With ``scale`` 0 it is the sub-Gaussian bound."""
    temperature = finite_array("temperature", temperature)
    room = 1 - float(finite_array("scale", scale)) * np.abs(temperature)
    value = temperature**2 * finite_array("variance", variance) / (2 * np.where(room > 0, room, 1))
    return np.where(room > 0, value, np.inf)[()]


def hypothesis_terms(
    moments: Moments, posterior: Posterior, temperature: float, n: float, spread: bool = True
) -> tuple[float, float]:
    """A(λ) and E_Q dᵀWd/2, summed over the layers. Without ``spread``, d is Q's mean residual."""
    noise = residual = 0.0
    for block, weights in zip(moments.blocks, posterior, strict=True):
        if (tilt := block.tilt(temperature, n)) is None:
            return math.inf, math.inf
        shift = block.trained.mean - weights.mean
        noise += tilt.noise
        residual += shift @ tilt.gram @ shift + spread * np.sum(tilt.gram * weights.covariance)
    return noise, float(residual / 2)


def exact_psi(moments: Moments, prior: Posterior, temperature: float, n: float) -> float:
    """Theorem 1's Ψ(λ, N) for a Gaussian prior: a second Gaussian integral, over the weights."""
    total = 0.0
    for block, weights in zip(moments.blocks, prior, strict=True):
        if (tilt := block.tilt(temperature, n)) is None:
            return math.inf
        shift, projected = block.trained.mean - weights.mean, weights.root.T @ tilt.gram
        try:
            root = np.linalg.cholesky(np.eye(len(shift)) - projected @ weights.root)
        except np.linalg.LinAlgError:
            return math.inf
        pull = solve_triangular(root, projected @ shift, lower=True, check_finite=False)
        total += tilt.noise + (shift @ tilt.gram @ shift + pull @ pull) / 2
        total -= np.sum(np.log(np.diag(root)))
    return float(total)


def per_layer(name: str, given: Any, defaults: list[float]) -> Array:
    """A positive constant for each layer, from None, one number, or one number per layer."""
    if given is None:
        return np.array(defaults, dtype=np.float64)
    values = finite_array(name, given)
    if values.shape not in ((), (1,), (len(defaults),)) or (values <= 0).any():
        raise InputError(
            f"{name} must be one positive number, or one for each of the {len(defaults)} layers, "
            f"not {given!r}."
        )
    return np.broadcast_to(values, len(defaults))


def lipschitz_constants(moments: Moments, lipschitz: Any) -> Array:
    return per_layer("lipschitz", lipschitz, [block.largest_step for block in moments.blocks])


def residual_limits(moments: Moments, lipschitz: Any, delta: Any) -> Array:
    """S/δ for each layer, by default with the constants of Section 5.1."""
    widths = per_layer("delta", delta, [block.width for block in moments.blocks])
    return lipschitz_constants(moments, lipschitz) / widths


def printed_terms(
    moments: Moments, limits: Array, temperature: float, n: float
) -> tuple[float, float]:
    """The two parts of 𝓛(λ) in Eq. (18), summed over the layers: A(λ), and (S/δ)²·1ᵀW1/2."""
    noise = residual = 0.0
    for block, limit in zip(moments.blocks, limits, strict=True):
        tilt = block.tilt(temperature, n)
        assert tilt is not None
        noise, residual = noise + tilt.noise, residual + limit**2 * tilt.ones / 2
    return noise, float(residual)
