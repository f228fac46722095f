"""G3, the one statement of a certificate that rests on the model's own noise."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import chdtr, chdtrc

from .. import bounds
from .._checks import Array, InputError
from ..datasets.records import Record
from .doubts import FALSE_ALARM
from .evidence import share_training_inputs


def _scatter_warnings(moments: bounds.Moments, y: Array) -> list[str]:
    """Test the runs' total scatter, and the scatter of their averages, against the covariance C."""
    block, degrees = moments.blocks[-1], y.shape[1] - 1
    if not degrees:
        return [
            "One run shows no scatter, so the covariance that the risk bound assumes was not checked."
        ]
    spread = (y - y.mean(axis=1, keepdims=True))[-block.states :] / moments.scale
    law = block.covariance
    at_rest = law.resolvent(0.0)
    assert at_rest is not None
    # The total is a weighted χ², matched here in mean and variance; the averages are an exact χ².
    tests = {
        "scatter": (np.sum(spread**2) / law.trace, degrees * law.trace**2 / law.trace_of_square),
        "run-to-run offset": (np.sum(spread.sum(axis=0) ** 2) / at_rest.form[0, 0], degrees),
    }
    found = []
    for name, (total, freedom) in tests.items():
        ratio = total / degrees
        if min(chdtr(freedom, ratio * freedom), chdtrc(freedom, ratio * freedom)) < FALSE_ALARM / 4:
            found.append(
                f"The runs' {name} has {ratio:.3g} times the variance of the model's covariance. "
                "That contradicts what the Gaussian risk bound assumes, so do not rely on it. "
                "The other statements are not affected."
            )
    return found


def gaussian_risk(
    model: Any, runs: list[Record], tau: float
) -> tuple[bounds.Bound | None, list[str]]:
    """The bound, if the runs have the training inputs, and the reasons to doubt it."""
    if not share_training_inputs(model, runs):
        return None, []
    try:
        moments = model.moments()
    except InputError:  # that is no reason to lose the other statements
        return None, ["The risk bound was left out: the model's dense covariance is too large."]
    y = np.column_stack([run.y for run in runs])
    with np.errstate(over="ignore", invalid="ignore"):
        return bounds.risk(moments, runs=y, tau=tau), _scatter_warnings(moments, y)
