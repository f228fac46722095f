"""What a prediction's errors still have in common with their own past, and with the inputs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._checks import Array
from .predictions import Simulation

MOST_LAGS = 40


class Correlations(NamedTuple):
    """Of the error at step t with signals at step t − lag: the error itself, and then each input."""

    values: Array  # [lags, 1 + inputs]
    chance: Array  # two standard errors, if the errors were white, or unrelated to that input


def _centred(values: Array) -> Array:
    """With a sum of squares of one, unless a column is constant."""
    centred = values - values.mean(axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), 1e-300)
    return centred * (np.ptp(values, axis=0) > 0) / np.maximum(np.linalg.norm(centred, axis=0), 1)


def correlations(result: Simulation, y: Array) -> Correlations:
    """No pair of steps reaches into a warm-up, or across a break. Runs are averaged."""
    assert result.inputs is not None
    errors = y.reshape(len(y), -1).mean(axis=1) - result.mean
    lengths = [len(steps) for steps in result.scored]
    signals = _centred(np.column_stack([errors, result.inputs])[np.concatenate(result.scored)])
    records = np.split(signals, np.cumsum(lengths)[:-1])
    lags = range(min(MOST_LAGS, max(lengths) // 4) + 1)

    def with_past_of_signals(columns: slice) -> Array:
        products = np.zeros((len(lags), signals.shape[1]))
        for record in records:
            for lag in lags[: len(record)]:
                products[lag] += np.sum(record[lag:, columns] * record[: len(record) - lag], axis=0)
        return products

    own = with_past_of_signals(slice(None))
    # Bartlett's formula: two slow signals agree by chance more often than two white ones.
    inflation = np.maximum(1 + 2 * own[1:, 0] @ own[1:], 1)
    inflation[0] = 1
    return Correlations(with_past_of_signals(slice(1)), 2 * np.sqrt(inflation / len(signals)))
