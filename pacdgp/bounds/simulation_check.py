"""Put a bound to the test: draw runs many times, and try the posteriors that are worst for it."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest

from .._blas import single_threaded_blas
from .._checks import InputError, probability, whole_number
from .moments import Moments
from .result import Bound
from .risks import empirical_risk, expected_risk, gibbs_posterior, least_risk
from .runs import Runs, Seed, as_runs, draw_runs, generator
from .weights import Posterior, Weights


@dataclass(frozen=True, repr=False)
class ViolationRate:
    """How often a statement failed, beside the τ that it allows."""

    violations: int
    trials: int
    tau: float

    @property
    def rate(self) -> float:
        return self.violations / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """The 99% Clopper–Pearson interval for the true rate."""
        low, high = binomtest(self.violations, self.trials).proportion_ci(0.99)
        return float(low), float(high)

    @property
    def refuted(self) -> bool:
        """Whether the whole interval lies above τ."""
        return self.interval[0] > self.tau

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{self.violations} violations in {self.trials} trials (99% interval {low:.1%} to "
            f"{high:.1%}): {'above' if self.refuted else 'consistent with'} τ = {self.tau:g}"
        )


def count_violations(
    violated: Callable[[np.random.Generator], bool],
    *,
    tau: float,
    trials: int = 500,
    seed: Seed = 0,
) -> ViolationRate:
    """Repeat any experiment that draws its own data and says whether a statement failed."""
    tau, trials, random = probability("tau", tau), whole_number("trials", trials), generator(seed)
    return ViolationRate(sum(bool(violated(random)) for _ in range(trials)), trials, tau)


def _adversaries(
    moments: Moments, runs: Runs, prior: Posterior, temperature: float | None
) -> list[Posterior]:
    """The posteriors that maximise the quantity less the bound, for each family of bounds.

    The gap is linear in the weights, with slope Ψ1ᵀe/v for the runs' mean error e. Against a KL
    alone the worst Q is therefore the prior tilted along that slope, and against G1 it is also
    damped by dᵀWd. With no KL to pay, it is a predictor far out along e.
    """
    rows = []
    for block, start, mean in zip(moments.blocks, prior, runs.means, strict=True):
        pull, trained = (mean - block.mean) @ block.psi1, block.trained
        if temperature is None:
            along = np.linalg.lstsq(block.psi1, mean - block.mean, rcond=None)[0]
            rows.append([Weights(trained.mean + far * along, trained.root) for far in (1, 100)])
            continue
        tilt, slope = block.tilt(temperature, runs.count), temperature * pull / block.noise_variance
        assert tilt is not None
        damped = start.tilted(slope + tilt.gram @ trained.mean, tilt.gram)
        rows.append([start.tilted(slope, 0 * tilt.gram), damped])
    return list(zip(*rows, strict=True))


def _realised(bound: Bound, moments: Moments, runs: Runs, posterior: Posterior) -> float:
    risk = expected_risk(moments, posterior)
    if bound.quantity == "risk":
        return risk
    if bound.quantity == "excess risk":
        return risk - least_risk(moments)
    gap = risk - empirical_risk(moments, runs, posterior)
    return abs(gap) if bound.quantity == "absolute gap" else gap


@single_threaded_blas()
def violation_rate(
    bound: Callable[..., Bound],
    moments: Moments,
    *,
    n: int,
    tau: float = 0.05,
    trials: int = 500,
    seed: Seed = 0,
    **options: Any,
) -> ViolationRate:
    """Draw N runs from the data law, ``trials`` times, and count how often ``bound`` fails.

    A statement about every posterior is tried on those that are worst for it, and fails if any of
    them breaks it. ``options`` go to the bound, such as ``prior="paper"``.
    """
    accepted = inspect.signature(bound).parameters
    if "moments" not in accepted:
        raise InputError("This bound takes no moments. Check it with `count_violations`.")
    first = bound(moments, n=whole_number("n", n), tau=tau, **options)
    law = moments.output_layer() if first.output_only else moments
    prior = law.weights(options.get("prior", getattr(accepted.get("prior"), "default", "paper")))
    named = law.weights(options.get("posterior", "trained"))

    def value(runs: Runs, posterior: Posterior) -> float:
        if first.holds_for != "every":
            return first.value
        offered = {"runs": runs, "posterior": posterior, "temperature": first.temperature}
        given = {name: each for name, each in offered.items() if name in accepted}
        return bound(moments, n=n, tau=tau, **{**options, **given}).value

    def violated(random: np.random.Generator) -> bool:
        runs, candidates = as_runs(law, draw_runs(law, n, random)), [named]
        if first.holds_for == "gibbs":
            candidates = [gibbs_posterior(law, runs, first.temperature, prior)]
        elif first.holds_for == "every":
            candidates += _adversaries(law, runs, prior, first.temperature)
            if first.quantity == "absolute gap":
                mirrored = tuple(
                    2 * b.mean - m for b, m in zip(law.blocks, runs.means, strict=True)
                )
                opposite = Runs(runs.count, mirrored, runs.squares, runs.origin)
                candidates += _adversaries(law, opposite, prior, first.temperature)
        return any(_realised(first, law, runs, q) > value(runs, q) for q in candidates)

    return count_violations(violated, tau=tau, trials=trials, seed=seed)
