"""Free simulation in standardised units: each step's prediction is the next step's input."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from .lags import Lags
from .layer import Collapsed
from .waves import Inputs


def _with_room(history: Array, steps: int) -> Array:
    """A flat array of latent values: the history, and then room for the steps to come."""
    return np.concatenate([history, np.zeros((steps, history.shape[1]))]).ravel()


def moment_matched(
    layers: list[Collapsed], lags: Lags, windows: Array, history: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Feed each hidden layer's mean and variance forward as a Gaussian input.

    ``windows`` holds the input window of each step, and ``history`` the mean and variance of the
    last ``horizon`` latent states. Returns means and variances [steps, layers + 1], noise included.
    """
    steps, rows = len(windows), lags.horizon + np.arange(len(windows))
    latent_mean, latent_variance = (_with_room(part, steps) for part in history)
    predictors = []
    for layer in layers:
        weights, root = layer.weights()
        predictors.append(
            layer.basis.predictor(weights[:, 0], root @ root.T, layer.inputs.measured)
        )
    reads = [lags.reads(index, rows) for index in range(len(layers))]
    mean, variance = np.empty((2, steps, len(layers)))
    for step, row in enumerate(rows):
        for index, layer in enumerate(layers):
            read = reads[index][step]
            centre = np.concatenate([windows[step, : layer.inputs.measured], latent_mean[read]])
            f_mean, f_variance = predictors[index](
                Inputs(centre[None], latent_variance[None, read])
            )
            mean[step, index] = f_mean[0]
            variance[step, index] = f_variance[0] + layer.noise_variance
            if index < lags.layers:
                latent_mean[row * lags.layers + index] = mean[step, index]
                latent_variance[row * lags.layers + index] = variance[step, index]
    return mean, variance


def sampled(
    layers: list[Collapsed], lags: Lags, windows: Array, histories: Array
) -> tuple[Array, Array]:
    """Follow one path from each of ``histories`` [paths, horizon, layers], with its own weights.

    Moment matching forgets that neighbouring states err together, and so its band is too narrow.
    Paths remember. They come in mirrored pairs from a fixed seed, so the result is repeatable.
    """
    random, paths = np.random.default_rng(0), len(histories)

    def shocks(*shape: int) -> Array:
        half = random.standard_normal((paths // 2, *shape))
        return np.concatenate([half, -half])

    predictors = []
    for layer in layers:
        weights, root = layer.weights()
        predictors.append(layer.basis.path_predictor(weights.T + shocks(len(root)) @ root.T))
    # Only the newest rows are kept: the history, and the row that is being filled.
    recent = np.concatenate([histories, histories[:, :1]], axis=1)
    reads = [lags.reads(index, np.array([lags.horizon]))[0] for index in range(len(layers))]
    mean, variance = np.empty((2, len(windows), len(layers)))
    for step, window in enumerate(windows):
        for index, layer in enumerate(layers):
            known = np.broadcast_to(window[: layer.inputs.measured], (paths, layer.inputs.measured))
            f, unexplained = predictors[index](
                np.hstack([known, recent.reshape(paths, -1)[:, reads[index]]])
            )
            spread = unexplained + layer.noise_variance
            mean[step, index], variance[step, index] = f.mean(), f.var() + spread.mean()
            if index < lags.layers:
                recent[:, -1, index] = f + np.sqrt(spread) * shocks()
        recent[:, :-1] = recent[:, 1:]
    return mean, variance
