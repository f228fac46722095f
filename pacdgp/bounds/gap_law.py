"""The gap's own law at the trained posterior: the limit below which no bound can go."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtri

from .._blas import single_threaded_blas
from .._checks import Array, InputError, whole_number
from ..moments import Moments, check_moments
from .curves import NODES
from .mgf import noise_term
from .problem import DATA_LAW, Problem, Statement
from .result import Bound
from .runs import MOST_RUNS, Seed, generator

_NEAR_CENTRE = 0.05  # the saddlepoint formula is 0/0 at the mean, so this stretch is bridged


def sample_gap(moments: Moments, *, n: int, size: int = 1000, seed: Seed = 0) -> Array:
    """Exact draws of the trained posterior's gap, Σ_j e_j (1 − χ²_N/N)/2 over C/v's eigenvalues."""
    n = whole_number("n", n, maximum=MOST_RUNS)
    random = generator(seed)
    gaps = np.zeros(whole_number("size", size))
    for layer in check_moments(moments).layers:
        squares = np.array([layer.covariance.sample_squares(n, random) for _ in gaps])
        gaps += (layer.covariance.trace - squares / n) / (2 * layer.noise_variance)
    return gaps


def _saddlepoint_quantile(moments: Moments, n: float, score: float) -> float:
    """Barndorff-Nielsen's r* on the cumulant function A(λ), with differences for A′ and A″."""
    variance = sum(b.covariance.trace_of_square / b.noise_variance**2 for b in moments.layers)
    deviation = math.sqrt(variance / (2 * n))

    def saddle(s: float) -> tuple[float, float]:
        """The normal score and the gap at the saddlepoint λ = s/deviation."""
        step = 1e-4 * abs(s)
        low, middle, high = (
            noise_term(moments, at / deviation, n) for at in (s - step, s, s + step)
        )
        if not math.isfinite(low):  # past the lower tail's pole
            return -1e3, -math.inf
        slope = (high - low) / (2 * step)
        curvature = (high - 2 * middle + low) / step**2
        root = math.copysign(math.sqrt(2 * (s * slope - middle)), s)
        return root + math.log(s * math.sqrt(curvature) / root) / root, slope * deviation

    (low_score, low_gap), (high_score, high_gap) = saddle(-_NEAR_CENTRE), saddle(_NEAR_CENTRE)
    if low_score <= score <= high_score:
        return float(np.interp(score, [low_score, high_score], [low_gap, high_gap]))
    side = 1 if score > high_score else -1
    near, far = side * _NEAR_CENTRE, side * (abs(score) + 1)
    while side * (saddle(far)[0] - score) < 0:
        near, far = far, 2 * far
    return saddle(brentq(lambda s: saddle(s)[0] - score, near, far, rtol=1e-7))[1]


@single_threaded_blas()
def gap_quantile(moments: Moments, *, n: ArrayLike, tau: float = 0.05) -> Bound:
    """The 1 − τ quantile of the trained posterior's gap, by a saddlepoint approximation.

    The approximation is close, but it is not proven to err upwards. So this is no guarantee.
    """
    problem = Problem(moments, n, tau)
    if problem.tau == 1:
        raise InputError("The gap's quantile needs tau below 1.")
    score = -float(ndtri(problem.tau))

    def quantile(n: float) -> float:
        return _saddlepoint_quantile(moments, n, score)

    if len(problem.sizes) > NODES:
        # √N times the quantile is nearly a straight line in 1/√N.
        domain = problem.sizes[[-1, 0]] ** -0.5
        scaled = np.polynomial.Chebyshev.interpolate(
            lambda roots: [_saddlepoint_quantile(moments, r**-2, score) / r for r in roots],
            6,
            domain,
        )

        def quantile(n: float) -> float:
            return float(scaled(n**-0.5) * n**-0.5)

    statement = Statement(
        "Exact quantile", "gap", holds_for="fixed", assumptions=(DATA_LAW,), has_temperature=False
    )
    return problem.evaluate(
        statement, temperature=math.sqrt, terms=lambda at: {"quantile": quantile(at.n)}
    )
