"""Where a simulation starts: a belief about the last ``horizon`` latent states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Array

MOST_EXAMPLES = 5000
DRAWS = 100


class History(NamedTuple):
    mean: Array  # [horizon, layers]
    variance: Array  # [horizon, layers]
    errors: Array  # [examples, horizon, layers]: how the truth may differ from the mean

    @property
    def covariance(self) -> Array:
        errors = self.errors.reshape(len(self.errors), self.mean.size)
        return errors.T @ errors / len(errors) + np.diag(self.variance.ravel())

    def draw(self, paths: int) -> Array:
        picks = np.linspace(0, len(self.errors) - 1, paths).round().astype(int)
        return self.mean + self.errors[picks]


def known_history(mean: Array, variance: Array) -> History:
    return History(mean, variance, np.zeros((1, *mean.shape)))


def gaussian_history(mean: Array, root: Array) -> History:
    """The errors come in mirrored pairs from a fixed seed."""
    half = np.random.default_rng(0).standard_normal((DRAWS, len(root))) @ root.T
    errors = np.vstack([half, -half]).reshape(2 * DRAWS, *mean.shape)
    return History(mean, np.sum(root**2, axis=1).reshape(mean.shape), errors)


def unknown_history(
    latent_mean: Array, latent_variance: Array, state_spans: Sequence[slice], horizon: int
) -> History:
    """Any of the histories in the training records, whose states ``state_spans`` holds."""
    # Each earlier record adds its initial rows to the latent array.
    each = [
        np.arange(s.start, s.stop + 1) + number * horizon for number, s in enumerate(state_spans)
    ]
    firsts = np.concatenate(each)
    picks = np.unique(np.linspace(0, len(firsts) - 1, MOST_EXAMPLES).astype(int))
    examples = latent_mean[firsts[picks, None] + np.arange(horizon)]
    mean = examples.mean(axis=0)
    variance = np.broadcast_to(np.median(latent_variance, axis=0), mean.shape)
    return History(mean, variance, examples - mean)
