"""Damianou's (2015) variational deep GP: the Nyström layer of the RGP, wired feed-forward."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._checks import Array, whole_number
from ..limits import MOST_FEATURES, MOST_LAYERS
from .base import LatentModel
from .layer import Collapsed
from .network import Wires, Wiring
from .optimiser import HELD, optimising
from .static import StaticModel, rows_record, stratified_normal
from .waves import Inputs

DRAWS = 100


def _propagate(layer: Collapsed, inputs: Inputs) -> tuple[Array, Array]:
    """The mean and variance of each of a layer's columns, [rows, D], without its noise."""
    weights, root = layer.weights()
    found = [layer.basis.predictor(w, root @ root.T, inputs.measured)(inputs) for w in weights.T]
    return np.array(found)[:, 0].T, np.array(found)[:, 1].T


class DamianouDGP(LatentModel, StaticModel):
    """A deep GP with a free Gaussian for each hidden value, trained on the collapsed bound.

    Args:
        data: The pair (X, y), or a ``Record``.
        layers: The number of hidden layers. With none, this is GPflow's SGPR.
        width: The columns of each hidden layer. By default as many as X has, up to 3.
        features: The inducing points of each layer.
        seed: Fixes the starting values, and the draws of ``predict_log_density``.
    """

    def __init__(
        self,
        data: Any,
        *,
        layers: int = 1,
        width: int | None = None,
        features: int = 30,
        seed: int = 0,
    ) -> None:
        layers = whole_number("layers", layers, 0, MOST_LAYERS)
        features = whole_number("features", features, maximum=MOST_FEATURES)
        record, seed = rows_record(data, features, layers), whole_number("seed", seed, 0)
        width = whole_number("width", min(record.u.shape[1], 3) if width is None else width, 1, 100)
        super().__init__(
            record, {"layers": layers, "width": width, "features": features, "seed": seed}
        )

        shape = (len(record), layers * width)
        positions = np.arange(shape[0] * shape[1]).reshape(shape)
        hidden = [
            positions[:, :0],
            *(positions[:, i * width : (i + 1) * width] for i in range(layers)),
        ]
        wires = tuple(
            Wires(self._u if index == 0 else self._u[:, :0], reads, writes)
            for index, (reads, writes) in enumerate(
                zip(hidden, [*hidden[1:], hidden[0]], strict=True)
            )
        )
        self._build("rgp", features, Wiring(wires, self._y, np.arange(0)), shape)
        self._start(np.random.default_rng(seed))

    def _start(self, random: np.random.Generator) -> None:
        """Hidden values start at the output's linear fit, and then X's principal components."""
        x, y, width = self._u, self._y.mean(axis=1), self.settings["width"]
        axes = np.linalg.svd(x, full_matrices=False)[2]
        fitted = x @ np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
        start = np.column_stack([fitted, x @ axes.T] if x.shape[1] > 1 else [x])
        start = start[:, np.arange(width) % start.shape[1]]
        start = start / np.maximum(start.std(axis=0), 1e-6)
        start = np.tile(start, self.settings["layers"])
        self.latent_mean.assign(start + 0.01 * random.standard_normal(start.shape))
        self.latent_variance.assign(np.full(start.shape, 0.01))
        self._draw_features(random)
        for layer in self.layers:
            columns = layer.features.lengthscales.shape[0]
            layer.features.lengthscales.assign(np.full(columns, np.sqrt(columns)))
        self.layers[-1].noise_variance.assign(0.1)

    def fit(self, *, iterations: int | None = None, progress: bool = True) -> DamianouDGP:
        """Maximise the ELBO by L-BFGS, 500 iterations by default. Ctrl-C keeps the best state.

        The variances are held for the first fifth, or the noise would explain everything.
        """
        total = 500 if iterations is None else whole_number("iterations", iterations, 0)
        objective = self._objective()
        with optimising(total, progress) as optimiser:
            point = optimiser.descend(objective, objective.read(), total // 5, HELD)
            optimiser.descend(objective, point, total - total // 5, ())
        if optimiser.latest is not None:
            objective.write(optimiser.latest)
        return self

    def _noise(self) -> float:
        return float(self.layers[-1].noise_variance.numpy())

    def _mean_and_variance(self, x: Array) -> tuple[Array, Array]:
        """By moment matching, which is exact for up to one hidden layer of one column."""
        inputs = Inputs(x, x[:, :0])
        for layer in self._collapsed():
            mean, variance = _propagate(layer, inputs)
            inputs = Inputs(mean, variance + layer.noise_variance)
        return mean[:, 0], variance[:, 0]

    def _mixture(self, x: Array) -> tuple[Array, Array]:
        random, (first, *rest) = np.random.default_rng(self.settings["seed"]), self._collapsed()
        mean, variance = (part[None] for part in _propagate(first, Inputs(x, x[:, :0])))
        for below, layer in zip([first, *rest], rest, strict=False):
            shocks = stratified_normal(random, mean.shape[2], DRAWS).T[:, None]
            hidden = (mean + np.sqrt(variance + below.noise_variance) * shocks).reshape(
                DRAWS * len(x), -1
            )
            found = _propagate(layer, Inputs(hidden, hidden[:, :0]))
            mean, variance = (part.reshape(DRAWS, len(x), -1) for part in found)
        return mean[..., 0], variance[..., 0]
