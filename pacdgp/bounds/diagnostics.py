"""Whether the runs that a bound was given contradict what it assumes."""

from __future__ import annotations

import numpy as np
from scipy.special import chdtr, chdtrc

from ..moments import Moments
from .runs import Runs

FALSE_ALARM = 1e-3  # about the chance of any objection to runs that do follow the data law
_TESTS = 5


def _is_too_large(ratio: float, freedom: float) -> bool:
    return bool(chdtrc(freedom, ratio * freedom) < FALSE_ALARM / _TESTS)


def _is_too_small(ratio: float, freedom: float) -> bool:
    return bool(chdtr(freedom, ratio * freedom) < FALSE_ALARM / _TESTS)


def contradictions(moments: Moments, runs: Runs, assumes_mean: bool) -> list[str]:
    """Test the output's measured runs against the covariance C and, if it is assumed, the mean μ."""
    if runs.include_training:
        return ["The runs include the training record, so they are not independent of the model."]
    if runs.sum_squares is None:
        return []
    layer = moments.layers[-1]
    trace = layer.covariance.trace
    # A squared norm is a weighted χ², matched here in mean and variance. A sum's square is exact.
    freedom = trace**2 / layer.covariance.trace_of_square
    found = []

    miss = runs.count * float(np.sum((runs.means[-1] - layer.mean) ** 2)) / trace
    if assumes_mean and _is_too_large(miss, freedom):
        found.append(
            f"The runs' mean is {miss**0.5:.3g} times as far from the model's as chance would put "
            "it. That contradicts Assumption 4, so do not rely on this bound."
        )
    degrees = runs.count - 1
    spreads = {
        "scatter": (runs.squares[-1] / trace, freedom),
        "run-to-run offset": (runs.sum_squares / float(layer.covariance_forms.ones), 1.0),
    }
    for name, (total, freedom_per_run) in spreads.items() if degrees else ():
        test = (total / degrees, degrees * freedom_per_run)
        if _is_too_large(*test) or _is_too_small(*test):
            found.append(
                f"The runs' {name} has {total / degrees:.3g} times the variance of the model's "
                "covariance. That contradicts what this bound assumes, so do not rely on it."
            )
    return found
