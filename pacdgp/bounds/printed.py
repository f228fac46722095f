"""The paper's five theorems and Eq. (18), exactly as printed.

Only Theorem 1 is a guarantee. The others name a proven counterpart in ``see_instead``.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import Array
from .curves import Terms
from .mgf import exact_psi, hypothesis_terms, printed_terms, residual_limits
from .moments import Moments
from .request import DATA_LAW, FIXED_BEFORE, TRAINED_APART, Point, Request
from .result import Bound
from .risks import empirical_risk, expected_risk, variance_cost
from .runs import Runs, Seed

PRINTED_ASSUMPTIONS = (
    DATA_LAW,
    TRAINED_APART,
    FIXED_BEFORE,
    "Eq. (18) bounds Ψ. With a Gaussian prior and the constants of Section 5.1, it does not.",
)


def eq18_terms(request: Request, limits: Array, factor: int = 1) -> Callable[[Point], Terms]:
    """(KL_paper + log(1/τ) + 𝓛(λ))/λ, and the two sides of the condition under which it holds."""
    moments = request.moments

    def terms(point: Point) -> Terms:
        kl = request.kl(point) + moments.kl_spectral + moments.latent_term
        noise, allowed = printed_terms(moments, limits, point.temperature, point.n)
        _, needed = hypothesis_terms(moments, point.posterior, point.temperature, point.n)
        weight = factor / point.temperature
        return {
            "kl": weight * kl,
            "confidence": weight * request.confidence,
            "noise": weight * noise,
            "residual": weight * allowed,
            "_equation18": noise + allowed,
            "_residual_allowed": allowed,
            "_residual_needed": needed,
        }

    return terms


def _with_condition(bound: Bound, moments: Moments) -> Bound:
    """By G1, the statement holds for each Q with E_Q dᵀWd ≤ (S/δ)²·1ᵀW1, if KL_paper ≥ KL."""
    within = np.less_equal(bound.details["residual_needed"], bound.details["residual_allowed"])
    met = within & (moments.kl_spectral + moments.latent_term >= 0)
    return replace(bound, condition_met=met if met.ndim else bool(met))


def _psi_terms(request: Request) -> Callable[[Point], Terms]:
    def terms(point: Point) -> Terms:
        psi = exact_psi(request.moments, request.prior, point.temperature, point.n)
        parts = {"kl": request.kl(point), "confidence": request.confidence, "psi": psi}
        return {name: part / point.temperature for name, part in parts.items()}

    return terms


def equation18(
    moments: Moments,
    *,
    n: Any,
    temperature: float | None = None,
    lipschitz: Any = None,
    delta: Any = None,
) -> Any:
    """𝓛(λ) = Σ_layers [A(λ) + (S/δ)²·1ᵀW(λ)1/2], by default at λ = √N."""
    bound = theorem3(moments, n=n, temperature=temperature, lipschitz=lipschitz, delta=delta)
    return bound.details["equation18"]


def theorem1(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    prior: Any = "paper",
    temperature: float | None = None,
    seed: Seed = 0,
    two_sided: bool = False,
) -> Bound:
    """gap ≤ (KL + log(1/τ) + Ψ(λ, N))/λ, with the weights' KL and the exact Ψ.

    By default λ minimises the bound at the trained posterior. The one-sided form is proven.
    """
    request = Request(
        moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed, two_sided=two_sided
    )
    terms = _psi_terms(request)
    return request.solve(
        "Theorem 1",
        "gap",
        request.best_rule(temperature, terms),
        terms,
        proven=not two_sided,
        see_instead="uniform" if two_sided else None,
    )


def theorem2(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    prior: Any = "paper",
    lipschitz: Any = None,
    delta: Any = None,
    seed: Seed = 0,
    two_sided: bool = False,
) -> Bound:
    """R ≤ (𝓛(N) − ELBO(runs) + log(1/τ))/N. By Eq. (5), −ELBO/N is the empirical risk plus KL/N.

    Without ``runs`` they are drawn from ``seed``. The two-sided form bounds the absolute gap.
    """
    request = Request(
        moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed, two_sided=two_sided
    )

    def fit(point: Point, runs: Runs) -> Terms:
        return {"empirical_risk": empirical_risk(moments, runs, point.posterior)}

    bound = request.solve(
        "Theorem 2",
        "risk",
        float,
        eq18_terms(request, residual_limits(moments, lipschitz, delta)),
        None if two_sided else fit,
        assumptions=PRINTED_ASSUMPTIONS,
        see_instead="uniform" if two_sided else "risk",
    )
    return bound if two_sided else _with_condition(bound, moments)


def theorem3(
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
    seed: Seed = 0,
    two_sided: bool = False,
) -> Bound:
    """gap ≤ (KL_paper + log(1/τ) + 𝓛(λ))/λ, by default at λ = √N."""
    request = Request(
        moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed, two_sided=two_sided
    )
    bound = request.solve(
        "Theorem 3",
        "gap",
        request.rule(temperature, math.sqrt),
        eq18_terms(request, residual_limits(moments, lipschitz, delta)),
        assumptions=PRINTED_ASSUMPTIONS,
        see_instead="uniform",
    )
    return bound if two_sided else _with_condition(bound, moments)


def theorem4(
    moments: Moments,
    *,
    n: Any,
    tau: float = 0.05,
    posterior: Any = "trained",
    prior: Any = "paper",
    temperature: float | None = None,
) -> Bound:
    """R(Q_λ) ≤ R(Q) + (KL + log(1/τ) + Ψ(λ, N))/λ, at the candidate Q = ``posterior``.

    The defaults are those of Theorem 1.
    """
    request = Request(moments, n, tau, posterior=posterior, prior=prior)
    terms = _psi_terms(request)
    return request.solve(
        "Theorem 4",
        "risk",
        request.best_rule(temperature, terms),
        lambda point: {"candidate_risk": expected_risk(moments, point.posterior), **terms(point)},
        holds_for="gibbs",
        see_instead="excess_risk",
    )


def theorem5(
    moments: Moments,
    *,
    n: Any,
    tau: float = 0.05,
    prior: Any = "paper",
    temperature: float | None = None,
    lipschitz: Any = None,
    delta: Any = None,
    appendix: bool = False,
) -> Bound:
    """excess risk ≤ L_ora + (KL_paper + log(1/τ) + 𝓛(λ))/λ, by default at λ = √N.

    With ``appendix``, the second term has the factor 2 that it has in Appendix D.
    """
    request = Request(moments, n, tau, prior=prior)
    terms = eq18_terms(request, residual_limits(moments, lipschitz, delta), 2 if appendix else 1)
    oracle = variance_cost(moments, request.posterior)
    oracle += sum(block.latent_variance / (2 * block.noise_variance) for block in moments.blocks)
    return request.solve(
        "Theorem 5 (Appendix D)" if appendix else "Theorem 5",
        "excess risk",
        request.rule(temperature, math.sqrt),
        lambda point: {"oracle": oracle, **terms(point)},
        assumptions=PRINTED_ASSUMPTIONS,
        holds_for="gibbs",
        see_instead="excess_risk",
    )
