"""Where a simulation starts: the latent history at the end of training, or one that is guessed."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from .wiring import Lags

RIDGE = 1e-3
MOST_EXAMPLES = 5000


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


class HistoryGuesser:
    """Guesses the history from the last ``span`` measurements, which may be none.

    The guess is a ridge regression of the trained latent states on the same measurements of the
    ``training`` record [steps, channels]. With none it is their mean, and its errors their spread.
    """

    def __init__(
        self, lags: Lags, latent_mean: Array, latent_variance: Array, training: Array, span: int
    ) -> None:
        examples = len(training) - max(span, lags.lead) + 1
        picks = np.unique(np.linspace(0, examples - 1, MOST_EXAMPLES).astype(int))
        targets = sliding_window_view(latent_mean, lags.horizon, axis=0)[-examples:][picks]
        targets = targets.transpose(0, 2, 1).reshape(len(picks), lags.horizon * lags.layers)
        windows = sliding_window_view(training, span, axis=0)[-examples:][picks]
        windows = windows.reshape(len(picks), span * training.shape[1])

        self._centre = windows.mean(axis=0)
        self._average = targets.mean(axis=0)
        centred = windows - self._centre
        gram = centred.T @ centred + RIDGE * len(picks) * np.eye(len(self._centre))
        self._slopes = np.linalg.solve(gram, centred.T @ targets)
        errors = targets - self._average - centred @ self._slopes
        self._errors = errors.reshape(len(picks), lags.horizon, lags.layers)
        self._variance = np.broadcast_to(np.median(latent_variance, axis=0), self._errors.shape[1:])

    def __call__(self, recent: Array) -> History:
        guess = self._average + (recent.T.ravel() - self._centre) @ self._slopes
        return History(guess.reshape(self._variance.shape), self._variance, self._errors)
