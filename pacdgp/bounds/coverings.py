"""The covering extension: Lemma 1, Eqs. (6) to (8), and the union bound that does hold."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from .._checks import Array, InputError, finite_array, positive, whole_number
from .covariance import log1p_deficit
from .curves import Terms
from .mgf import lipschitz_constants, residual_limits
from .moments import Block, Moments
from .printed import PRINTED_ASSUMPTIONS, eq18_terms
from .request import Point, Request
from .result import Bound
from .runs import Seed


def lemma1(probabilities: Any) -> float:
    """ΣP(ζ_i) − (n − 1): a lower bound on the chance that all events occur (printed with ≤)."""
    probabilities = finite_array("probabilities", probabilities)
    if ((probabilities < 0) | (probabilities > 1)).any():
        raise InputError("probabilities must lie in [0, 1].")
    return float(1 - np.sum(1 - probabilities))


def log_covering_number(
    lipschitz: float, radius: float, width: int, *, corrected: bool = False
) -> float:
    """The logarithm of Eq. (7), (Lip/ε′)^Q, or ``corrected``, of ceil(√Q·Lip/ε′)^Q."""
    ratio = positive("lipschitz", lipschitz) / positive("radius", radius)
    width = whole_number("width", width)
    return width * math.log(math.ceil(math.sqrt(width) * ratio) if corrected else ratio)


def _single_states(block: Block, point: Point) -> tuple[Array, Array]:
    """A and W of each state alone, at the temperature Kλ."""
    t = block.states * point.temperature / (point.n * block.noise_variance)
    z = t * block.variances
    return point.n * log1p_deficit(z) / 2, point.n * t * z / (1 + z)


def covering(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    prior: Any = "paper",
    temperature: float | None = None,
    lipschitz: Any = None,
    delta: Any = None,
    network_lipschitz: float | None = None,
    seed: Seed = 0,
    two_sided: bool = False,
) -> Bound:
    """Eq. (8): Theorem 3 + [Q log(N·Lip) + log(𝓛(λ)/𝓛_k(Kλ))]/λ.

    Lip is ``network_lipschitz``, by default the product of the layers' S. ``details`` has
    ``equation6``, the probability that Eq. (6) states, and ``step_holds``, which is false where
    K > (N·Lip)^Q and the paper's last step fails.
    """
    request = Request(
        moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed, two_sided=two_sided
    )
    limits, first = residual_limits(moments, lipschitz, delta), moments.blocks[0]
    if network_lipschitz is None:
        network_lipschitz = float(np.prod(lipschitz_constants(moments, lipschitz)))
    slope = positive("network_lipschitz", network_lipschitz)
    theorem3_terms = eq18_terms(request, limits)

    def terms(point: Point) -> Terms:
        found, one_state = theorem3_terms(point), 0.0
        for block, limit in zip(moments.blocks, limits, strict=True):
            noise, weight = _single_states(block, point)
            one_state += float(np.mean(noise + limit**2 * weight / 2))
        ratio = found["_equation18"] / one_state
        return {
            **found,
            "covering": log_covering_number(slope, 1 / point.n, first.width) / point.temperature,
            "ratio": math.log(ratio) / point.temperature,
            "_equation6": 1 - first.states * request.tau / ratio,
        }

    rule = request.rule(temperature, math.sqrt)
    bound = request.solve(
        "Eq. (8)", "gap", rule, terms, assumptions=PRINTED_ASSUMPTIONS, see_instead="union_bound"
    )
    holds = np.asarray(math.log(first.states) <= first.width * np.log(bound.n * slope))
    bound.details["step_holds"] = holds if holds.ndim else bool(holds)
    if holds.all():
        return bound
    note = (
        f"K exceeds (N·Lip)^Q up to N = {request.n[~holds].max():g}, so the last step fails there."
    )
    return replace(bound, notes=(*bound.notes, note))


def union_bound(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    prior: Any = "paper",
    temperature: float | None = None,
    seed: Seed = 0,
) -> Bound:
    """gap ≤ [KL + log(1/τ) + log Σ_k exp Ψ_k(Kλ)]/λ. It is proven, and never beats Theorem 1."""
    request = Request(moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed)
    # Under the prior, each state's residual d_k is Gaussian with this mean and variance.
    residuals: list[tuple[Array, Array]] = [
        (block.mean - block.psi1 @ start.mean, np.sum((block.psi1 @ start.root) ** 2, axis=1))
        for block, start in zip(moments.blocks, request.prior, strict=True)
    ]

    def log_sum(point: Point) -> float:
        psi = np.zeros(moments.blocks[0].states)
        for block, (mean, variance) in zip(moments.blocks, residuals, strict=True):
            noise, weight = _single_states(block, point)
            if ((room := 1 - weight * variance) <= 0).any():
                return math.inf
            psi += noise + (weight * mean**2 / room - np.log(room)) / 2
        return float(logsumexp(psi))

    def terms(point: Point) -> Terms:
        parts = {"kl": request.kl(point), "confidence": request.confidence, "psi": log_sum(point)}
        return {name: part / point.temperature for name, part in parts.items()}

    rule = request.best_rule(temperature, terms)
    return request.solve("Union bound over states", "gap", rule, terms, proven=True)
