"""A layer's data law where its features are random, and known only through draws."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from .._checks import Array
from ..bounds.covariance import Covariance
from ..bounds.moments import probes
from ..bounds.weights import Weights


class SampledLaw(NamedTuple):
    variances: Array
    covariance: Covariance
    approximations: tuple[str, ...]


def sampled_law(psi1: Array, trained: Weights, rest: Array, noise: float) -> SampledLaw:
    """``rest`` [K, draws] holds draws of f − Ψ1a, which is uncorrelated with Ψ1a."""
    (states, draws), vectors = rest.shape, probes(psi1)
    extra = rest / math.sqrt(max(draws - 1, 1))
    factor = np.hstack([psi1 @ trained.root, extra])
    if factor.shape[1] > states:
        covariance = Covariance.dense(factor @ factor.T + noise * np.eye(states), vectors)
    else:
        loading = np.vstack([np.zeros(factor.shape[1]), block_diag(trained.root, np.eye(draws))])
        covariance = Covariance(np.full(states, noise), np.hstack([vectors, extra]), loading)
    variances = np.sum(factor**2, axis=1) + noise
    if not draws:
        return SampledLaw(variances, covariance, ())
    mean_error = math.sqrt(np.mean(rest**2) / draws)
    trace_error = np.sum(rest**2, axis=0).std(ddof=1) / math.sqrt(draws) / covariance.trace
    note = (
        f"Approximation: the moments are Monte Carlo estimates from {draws} seeded draws. Standard "
        f"errors: {mean_error:.2g} on the standardised mean, and {trace_error:.2%} on tr C."
    )
    return SampledLaw(variances, covariance, (note,))
