"""Risks of a posterior, in nats per run on standardised data, and the Gibbs posterior."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._checks import positive
from .moments import Moments, check_moments
from .runs import as_runs
from .weights import Posterior


def expected_risk(moments: Moments, posterior: Any = "trained") -> float:
    """R(Q): the expected negative log-likelihood of a new run from the data law."""
    total = 0.0
    for block, weights in zip(
        check_moments(moments).blocks, moments.weights(posterior), strict=True
    ):
        bias = np.sum((block.mean - block.psi1 @ weights.mean) ** 2)
        squares = block.covariance.trace + bias + block.predictive_variance(weights)
        total += squares / (2 * block.noise_variance) + block.normaliser
    return float(total)


def least_risk(moments: Moments) -> float:
    """R(μ): the risk of predicting the data law's own mean, which no posterior can beat."""
    blocks = check_moments(moments).blocks
    return sum(b.covariance.trace / (2 * b.noise_variance) + b.normaliser for b in blocks)


def empirical_risk(moments: Moments, runs: Any, posterior: Any = "trained") -> float:
    """R̂(Q): the mean negative log-likelihood of the runs."""
    runs, total = as_runs(check_moments(moments), runs), 0.0
    layers = zip(moments.blocks, moments.weights(posterior), runs.means, runs.squares, strict=True)
    for block, weights, mean, scatter in layers:
        error = scatter / runs.count + np.sum((mean - block.psi1 @ weights.mean) ** 2)
        squares = error + block.predictive_variance(weights)
        total += squares / (2 * block.noise_variance) + block.normaliser
    return float(total)


def runs_elbo(moments: Moments, runs: Any, posterior: Any = "trained") -> float:
    """The variational bound on the runs: the right side of Eq. (5), without its minus sign.

    It is written with Ψ1 and Ψ2, as a model's ELBO is, and shares no algebra with
    ``empirical_risk``. So Eq. (5) can be checked by comparing the two.
    """
    runs, total = as_runs(check_moments(moments), runs), 0.0
    layers = zip(moments.blocks, moments.weights(posterior), runs.means, runs.squares, strict=True)
    for block, weights, mean, scatter in layers:
        second_moment = weights.covariance + np.outer(weights.mean, weights.mean)
        f_squared = np.trace(block.psi2 @ second_moment) + block.residual
        per_run = mean @ mean - 2 * (mean @ block.psi1) @ weights.mean + f_squared
        total -= (scatter + runs.count * per_run) / (2 * block.noise_variance)
        total -= runs.count * block.normaliser
    return float(total - sum(moments.kl_terms(posterior).values()))


def gibbs_posterior(
    moments: Moments, runs: Any, temperature: float, prior: Any = "paper"
) -> Posterior:
    """Q_λ ∝ prior · exp(−λ·R̂), over the weights. At λ = N it is Bayes's posterior."""
    runs, temperature = as_runs(check_moments(moments), runs), positive("temperature", temperature)
    layers = []
    for block, start, mean in zip(moments.blocks, moments.weights(prior), runs.means, strict=True):
        precision = temperature / block.noise_variance
        layers.append(start.tilted(precision * (mean @ block.psi1), precision * block.psi2))
    return tuple(layers)


def variance_cost(moments: Moments, posterior: Posterior) -> float:
    """Σ Var f / 2v: what a posterior's own spread adds to every risk."""
    layers = zip(moments.blocks, posterior, strict=True)
    return sum(b.predictive_variance(weights) / (2 * b.noise_variance) for b, weights in layers)
