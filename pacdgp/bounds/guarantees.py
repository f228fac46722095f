"""G1 to G4: bounds that are proven for Gaussian runs. The hypothesis is the weights."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import InputError
from .curves import Terms
from .mgf import hypothesis_terms
from .moments import Moments, check_moments
from .request import DATA_LAW, TRAINED_APART, Point, Request
from .result import Bound
from .risks import variance_cost
from .runs import Runs, Seed


def _gap_terms(request: Request, point: Point, spread: bool) -> Terms:
    # The lower tail is the heavier one, so its terms serve both sides.
    signed = -point.temperature if request.two_sided else point.temperature
    noise, residual = hypothesis_terms(request.moments, point.posterior, signed, point.n, spread)
    parts = {"confidence": request.confidence, "noise": noise, "residual": residual}
    return {name: part / point.temperature for name, part in parts.items()}


def uniform(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    prior: Any = "trained",
    temperature: float | None = None,
    seed: Seed = 0,
    two_sided: bool = False,
) -> Bound:
    """G1, for all posteriors at once: gap ≤ [KL + log(1/τ) + A(λ) + E_Q(dᵀWd)/2]/λ.

    By default the prior is the trained posterior, and λ minimises the bound there.
    """
    request = Request(
        moments, n, tau, runs=runs, posterior=posterior, prior=prior, seed=seed, two_sided=two_sided
    )

    def terms(point: Point) -> Terms:
        return {"kl": request.kl(point) / point.temperature, **_gap_terms(request, point, True)}

    rule = request.best_rule(temperature, terms)
    return request.solve("G1 (uniform)", "gap", rule, terms, proven=True)


def held_out(
    moments: Moments,
    *,
    n: Any,
    tau: float = 0.05,
    posterior: Any = "trained",
    temperature: float | None = None,
    two_sided: bool = False,
) -> Bound:
    """G2, for a posterior that has not seen the runs: gap ≤ min_λ [A + d̄ᵀWd̄/2 + log(1/τ)]/λ."""
    request = Request(moments, n, tau, posterior=posterior, two_sided=two_sided)
    if request.gibbs:
        raise InputError("The Gibbs posterior depends on the runs. Use the uniform bound for it.")

    def terms(point: Point) -> Terms:
        return _gap_terms(request, point, spread=False)

    return request.solve(
        "G2 (held out)",
        "gap",
        request.best_rule(temperature, terms, at=request.posterior),
        terms,
        proven=True,
        assumptions=(DATA_LAW, TRAINED_APART, "The posterior does not depend on the runs."),
        holds_for="fixed",
    )


def risk(
    moments: Moments,
    *,
    n: Any = None,
    tau: float = 0.05,
    runs: Any = None,
    posterior: Any = "trained",
    seed: Seed = 0,
) -> Bound:
    """G3, for the output layer and all posteriors, where the runs' true mean is unknown.

    R ≤ (K/2) log 2πv + [tr C + Σ Var f + (‖ȳ − f̄‖ + ρ)²]/2v, where ρ bounds the distance from the
    runs' mean ȳ to the true one. Here ``posterior="gibbs"`` is taken at λ = N.
    """
    output = check_moments(moments).output_layer()
    if isinstance(posterior, tuple | list):
        posterior = posterior[-len(output.blocks) :]
    request = Request(output, n, tau, runs=runs, posterior=posterior, seed=seed)
    # Each output column takes its share of τ.
    x = request.confidence + math.log(len(output.blocks))

    def terms(point: Point) -> Terms:
        return {
            "normaliser": sum(block.normaliser for block in output.blocks),
            "noise": sum(b.covariance.trace / (2 * b.noise_variance) for b in output.blocks),
            "variance": variance_cost(output, point.posterior),
        }

    def misfit(point: Point, runs: Runs) -> Terms:
        total = 0.0
        for block, weights, mean in zip(output.blocks, point.posterior, runs.means, strict=True):
            law = block.covariance
            reach = (
                law.trace + 2 * math.sqrt(x * law.trace_of_square) + 2 * law.eigenvalue_bound * x
            )
            distance = float(np.linalg.norm(mean - block.psi1 @ weights.mean))
            total += (distance + math.sqrt(reach / point.n)) ** 2 / (2 * block.noise_variance)
        return {"misfit": total}

    gaussian = "The runs are independent and Gaussian with the model's covariance, about any mean."
    bound = request.solve(
        "G3 (risk)",
        "risk",
        float,
        terms,
        misfit,
        proven=True,
        assumptions=(gaussian, TRAINED_APART),
        output_only=True,
    )
    return replace(bound, temperature=None)


def excess_risk(
    moments: Moments, *, n: Any, tau: float = 0.05, temperature: float | None = None
) -> Bound:
    """G4, for the Gibbs posterior: R(Q_λ) − R(μ) ≤ [Σ Var f/2v + (KL + log(1/τ))/λ]/(1 − max tc).

    The prior is the paper's, and Var f and KL are those of the trained posterior. The bound is ∞
    unless tc < 1 in every layer, where t = λ/Nv and c bounds the largest eigenvalue of C.
    """
    request = Request(moments, n, tau)
    spread = variance_cost(moments, request.posterior)
    kl = moments.kl_terms()["weights"]
    steepness = max(b.covariance.eigenvalue_bound / b.noise_variance for b in moments.blocks)

    def best(n: float) -> float:
        return (
            n / steepness / (1 + math.sqrt(1 + spread * n / steepness / (kl + request.confidence)))
        )

    def terms(point: Point) -> Terms:
        room, heat = 1 - steepness * point.temperature / point.n, point.temperature
        parts = {"variance": spread, "kl": kl / heat, "confidence": request.confidence / heat}
        return {name: part / room if room > 0 else math.inf for name, part in parts.items()}

    rule = request.rule(temperature, best)
    return request.solve(
        "G4 (excess risk)", "excess risk", rule, terms, proven=True, holds_for="gibbs"
    )
