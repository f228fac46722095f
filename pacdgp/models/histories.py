"""Where a simulation starts: the latent history at the end of training, or one that is guessed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from .lags import Lags

RIDGE = 1e-3


class History(NamedTuple):
    """A belief about the last ``horizon`` latent states."""

    mean: Array  # [horizon, layers]
    variance: Array  # [horizon, layers]
    errors: Array  # [examples, horizon, layers]: how wrong such a guess was on the training record

    def draw(self, paths: int) -> Array:
        picks = np.linspace(0, len(self.errors) - 1, paths).round().astype(int)
        return self.mean + self.errors[picks]


def known_history(mean: Array, variance: Array) -> History:
    return History(mean, variance, np.zeros((1, *mean.shape)))


def guessed_history(
    lags: Lags, latent_mean: Array, latent_variance: Array, training: Array, recent: Array
) -> History:
    """Guess the history from ``recent`` measurements [steps, channels], which may be none.

    The guess is a ridge regression of the trained latent states on the same measurements of the
    ``training`` record. With no measurements it is their mean, and its errors are their spread.
    """
    span = min(len(recent), 2 * lags.lead, len(training) // 2)
    examples = len(training) - max(span, lags.lead) + 1
    targets = sliding_window_view(latent_mean, lags.horizon, axis=0)[-examples:].transpose(0, 2, 1)
    picks = np.unique(np.linspace(0, examples - 1, 5000).astype(int))
    targets = targets[picks].reshape(len(picks), lags.horizon * lags.layers)
    windows = sliding_window_view(training, span, axis=0)[-examples:][picks]
    windows = windows.reshape(len(picks), span * training.shape[1])
    centre, average = windows.mean(axis=0), targets.mean(axis=0)
    gram = (windows - centre).T @ (windows - centre) + RIDGE * len(picks) * np.eye(len(centre))
    slopes = np.linalg.solve(gram, (windows - centre).T @ targets)
    errors = targets - average - (windows - centre) @ slopes
    guess = average + (recent[len(recent) - span :].T.ravel() - centre) @ slopes
    shape = (lags.horizon, lags.layers)
    variance = np.broadcast_to(np.median(latent_variance, axis=0), shape)
    return History(guess.reshape(shape), variance, errors.reshape(len(picks), *shape))
