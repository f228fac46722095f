"""Risks of a posterior, in nats per run on standardised data, and the Gibbs posterior."""

from __future__ import annotations

import numpy as np

from .._checks import positive
from ..moments import Moments, Posterior, WeightsChoice, check_moments
from .runs import RunsLike, as_runs


def expected_risk(moments: Moments, posterior: WeightsChoice = "trained") -> float:
    """R(Q): the expected negative log-likelihood of a new run from the data law."""
    total = 0.0
    layers = check_moments(moments).layers
    for layer, weights in zip(layers, moments.weights(posterior), strict=True):
        bias = np.sum((layer.mean - layer.psi1 @ weights.mean) ** 2)
        squares = layer.covariance.trace + bias + layer.predictive_variance(weights)
        total += squares / (2 * layer.noise_variance) + layer.normaliser
    return float(total)


def least_risk(moments: Moments) -> float:
    """R(μ): the risk of predicting the data law's own mean, which no posterior can beat."""
    layers = check_moments(moments).layers
    return sum(
        each.covariance.trace / (2 * each.noise_variance) + each.normaliser for each in layers
    )


def empirical_risk(moments: Moments, runs: RunsLike, posterior: WeightsChoice = "trained") -> float:
    """R̂(Q): the mean negative log-likelihood of the runs."""
    runs = as_runs(check_moments(moments), runs)
    total = 0.0
    layers = zip(moments.layers, moments.weights(posterior), runs.means, runs.squares, strict=True)
    for layer, weights, mean, scatter in layers:
        error = scatter / runs.count + np.sum((mean - layer.psi1 @ weights.mean) ** 2)
        squares = error + layer.predictive_variance(weights)
        total += squares / (2 * layer.noise_variance) + layer.normaliser
    return float(total)


def runs_elbo(moments: Moments, runs: RunsLike, posterior: WeightsChoice = "trained") -> float:
    """The variational bound on the runs: the right side of Eq. (5), without its minus sign.

    It is written with Ψ1 and Ψ2, as a model's ELBO is, and shares no algebra with
    ``empirical_risk``. So Eq. (5) can be checked by comparing the two.
    """
    runs = as_runs(check_moments(moments), runs)
    total = 0.0
    layers = zip(moments.layers, moments.weights(posterior), runs.means, runs.squares, strict=True)
    for layer, weights, mean, scatter in layers:
        second_moment = weights.covariance + np.outer(weights.mean, weights.mean)
        f_squared = np.trace(layer.psi2 @ second_moment) + layer.residual
        per_run = mean @ mean - 2 * (mean @ layer.psi1) @ weights.mean + f_squared
        total -= (scatter + runs.count * per_run) / (2 * layer.noise_variance)
        total -= runs.count * layer.normaliser
    return float(total - sum(moments.kl_terms(posterior).values()))


def gibbs_posterior(
    moments: Moments, runs: RunsLike, temperature: float, prior: WeightsChoice = "paper"
) -> Posterior:
    """Q_λ ∝ prior · exp(−λ·R̂), over the weights. At λ = N it is Bayes's posterior."""
    runs = as_runs(check_moments(moments), runs)
    temperature = positive("temperature", temperature)
    layers = []
    for layer, start, mean in zip(moments.layers, moments.weights(prior), runs.means, strict=True):
        precision = temperature / layer.noise_variance
        layers.append(start.tilted(precision * (mean @ layer.psi1), precision * layer.psi2))
    return tuple(layers)


def variance_cost(moments: Moments, posterior: Posterior) -> float:
    """Σ Var f / 2v: what a posterior's own spread adds to every risk."""
    layers = zip(moments.layers, posterior, strict=True)
    return sum(layer.predictive_variance(q) / (2 * layer.noise_variance) for layer, q in layers)
