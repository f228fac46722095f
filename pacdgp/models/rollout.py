"""Free simulation in standardised units: each step's prediction is the next step's input."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from .lags import Lags
from .layer import Collapsed
from .waves import Inputs, means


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
        predictors.append(layer.basis.predictor(weights[:, 0], root @ root.T, layer.inputs.measured))
    reads = [lags.reads(index, rows) for index in range(len(layers))]
    mean, variance = np.empty((2, steps, len(layers)))
    for step, row in enumerate(rows):
        for index, layer in enumerate(layers):
            read = reads[index][step]
            centre = np.concatenate([windows[step, : layer.inputs.measured], latent_mean[read]])
            f_mean, f_variance = predictors[index](Inputs(centre[None], latent_variance[None, read]))
            mean[step, index] = f_mean[0]
            variance[step, index] = f_variance[0] + layer.noise_variance
            if index < lags.layers:
                latent_mean[row * lags.layers + index] = mean[step, index]
                latent_variance[row * lags.layers + index] = variance[step, index]
    return mean, variance


def sampled(layers, lags, windows, history, paths=64, noise=1.0, weight_noise=1.0, seed=0):
    random = np.random.default_rng(seed)
    steps, rows = len(windows), lags.horizon + np.arange(len(windows))
    lat = np.tile(_with_room(history[0], steps), (paths, 1))
    W = []
    for layer in layers:
        w, root = layer.weights()
        W.append(layer.basis.whiten(w + weight_noise * root @ random.standard_normal((len(w), paths)), adjoint=True).T)
    reads = [lags.reads(index, rows) for index in range(len(layers))]
    mean, variance = np.empty((2, steps, len(layers)))
    none = np.empty((paths, 0))
    for step, row in enumerate(rows):
        for index, layer in enumerate(layers):
            x = lat[:, reads[index][step]]
            if index == 0: x = np.concatenate([np.tile(windows[step], (paths, 1)), x], 1)
            f = (means(layer.basis.waves, Inputs(x, none)) * W[index]).sum(1)
            mean[step, index], variance[step, index] = f.mean(), f.var() + layer.noise_variance
            if index < lags.layers:
                lat[:, row * lags.layers + index] = f + noise * np.sqrt(layer.noise_variance) * random.standard_normal(paths)
    return mean, variance
