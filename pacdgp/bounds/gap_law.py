"""The gap's own law at the trained posterior: the limit below which no bound can go."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

from .._blas import single_threaded_blas
from .._checks import Array, InputError, whole_number
from .curves import NODES, Terms
from .mgf import hypothesis_terms
from .moments import Moments, check_moments
from .request import DATA_LAW, Point, Request
from .result import Bound
from .runs import MOST_RUNS, Seed, generator

_NEAR_CENTRE = 0.05  # the saddlepoint formula is 0/0 at the mean, so this stretch is bridged


def sample_gap(moments: Moments, *, n: int, size: int = 1000, seed: Seed = 0) -> Array:
    """Exact draws of the trained posterior's gap, Σ_j e_j (1 − χ²_N/N)/2 over C/v's eigenvalues."""
    n, random = whole_number("n", n, maximum=MOST_RUNS), generator(seed)
    gaps = np.zeros(whole_number("size", size))
    for block in check_moments(moments).blocks:
        squares = np.array([block.covariance.sample_squares(n, random) for _ in gaps])
        gaps += (block.covariance.trace - squares / n) / (2 * block.noise_variance)
    return gaps


def _saddlepoint_quantile(moments: Moments, n: float, score: float) -> float:
    """Barndorff-Nielsen's r* on the cumulant function A(λ), with differences for A′ and A″."""
    trained = moments.weights()
    variance = sum(b.covariance.trace_of_square / b.noise_variance**2 for b in moments.blocks)
    deviation = math.sqrt(variance / (2 * n))

    def saddle(s: float) -> tuple[float, float]:
        """The normal score and the gap at the saddlepoint λ = s/deviation."""
        step = 1e-4 * abs(s)
        low, middle, high = (
            hypothesis_terms(moments, trained, at / deviation, n)[0]
            for at in (s - step, s, s + step)
        )
        if not math.isfinite(low):  # past the lower tail's pole
            return -1e3, -math.inf
        slope, curvature = (high - low) / (2 * step), (high - 2 * middle + low) / step**2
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
def gap_quantile(moments: Moments, *, n: Any, tau: float = 0.05) -> Bound:
    """The 1 − τ quantile of the trained posterior's gap, by a saddlepoint approximation.

    The approximation is close, but it is not proven to err upwards. So this is no guarantee.
    """
    request = Request(moments, n, tau)
    if request.tau == 1:
        raise InputError("The gap's quantile needs tau below 1.")
    score = -float(ndtri(request.tau))

    def quantile(n: float) -> float:
        return _saddlepoint_quantile(moments, n, score)

    if len(request.sizes) > NODES:
        # √N times the quantile is nearly a straight line in 1/√N.
        domain = request.sizes[[-1, 0]] ** -0.5
        scaled = np.polynomial.Chebyshev.interpolate(
            lambda roots: [_saddlepoint_quantile(moments, r**-2, score) / r for r in roots],
            6,
            domain,
        )

        def quantile(n: float) -> float:
            return float(scaled(n**-0.5) * n**-0.5)

    def terms(point: Point) -> Terms:
        return {"quantile": quantile(point.n)}

    bound = request.solve(
        "Exact quantile", "gap", float, terms, assumptions=(DATA_LAW,), holds_for="fixed"
    )
    return replace(bound, temperature=None)
