"""The random-feature deep GP of Cutajar et al. (2017), trained on minibatches."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf

from .._checks import Array, InputError, one_of, whole_number
from ..bounds.moments import Block, Moments
from ..bounds.weights import Weights
from ..limits import MOST_FEATURES, MOST_LAYERS
from .features import own_parameters
from .layer import NOISE_FLOOR
from .network import Values, layer_values
from .optimiser import optimising
from .random_features import KERNELS, Normal, RandomFeatureLayer, draw_features, layer_kl
from .sampled_law import sampled_law
from .static import StaticModel, rows_record
from .waves import Tensor, array_module

DRAWS = 100
STEPS_PER_CALL = 50
CHUNK_ROWS = 8192


class CutajarDGP(StaticModel):
    """A deep GP whose layers are random features with factorised Gaussian weights.

    Each hidden layer adds its output to a fixed projection of its input, so that a deep model
    starts as a shallow one. An arc-cosine layer also reads a constant column.

    Args:
        data: The pair (X, y), or a ``Record``.
        layers: The number of hidden layers.
        width: The columns of each hidden layer. By default as many as X has, up to 10.
        features: The random features of each layer.
        kernel: ``"rbf"`` or ``"arccos"`` (of order one).
        frequencies: ``"fixed"`` at one draw from the prior, or ``"variational"``.
        seed: Fixes the frequencies, the minibatches and every Monte Carlo draw.
    """

    def __init__(
        self,
        data: Any,
        *,
        layers: int = 1,
        width: int | None = None,
        features: int = 100,
        kernel: str = "rbf",
        frequencies: str = "fixed",
        seed: int = 0,
    ) -> None:
        layers = whole_number("layers", layers, 0, MOST_LAYERS)
        features = whole_number("features", features, maximum=MOST_FEATURES)
        record = rows_record(data, features, layers)
        columns = record.u.shape[1]
        width = whole_number("width", min(columns, 10) if width is None else width, 1, 100)
        settings: dict[str, Any] = {
            "layers": layers,
            "width": width,
            "features": features,
            "kernel": one_of("kernel", kernel, KERNELS),
            "frequencies": one_of("frequencies", frequencies, ("fixed", "variational")),
            "seed": whole_number("seed", seed, 0),
        }
        super().__init__(record, settings)
        random, widths = np.random.default_rng(settings["seed"]), [columns, *[width] * layers, 1]
        self.layers = [
            RandomFeatureLayer(
                (reads + (kernel == "arccos"), features, writes),
                kernel,
                frequencies != "fixed",
                random,
            )
            for reads, writes in itertools.pairwise(widths)
        ]
        self.noise_variance = gpflow.Parameter(
            0.05, transform=gpflow.utilities.positive(NOISE_FLOOR, "exp")
        )
        axes = np.linalg.svd(self._u.T @ self._u)[0] if width < columns else np.eye(columns, width)
        self.projection = gpflow.Parameter(axes[:, :width], trainable=False)

    def _noise(self) -> float:
        return float(self.noise_variance.numpy())

    def _layer_values(self, numpy: bool) -> tuple[list[Values], Tensor]:
        convert = (lambda p: p.numpy()) if numpy else tf.convert_to_tensor
        values = {name: convert(p) for name, p in self.named_parameters().items()}
        return [layer_values(values, i) for i in range(len(self.layers))], values["projection"]

    def named_parameters(self) -> dict[str, gpflow.Parameter]:
        named = own_parameters(self)
        for index, layer in enumerate(self.layers):
            named |= {f"{index}/{name}": each for name, each in own_parameters(layer).items()}
        return named

    def _last_features(
        self, layers: list[Values], projection: Tensor, x: Tensor, normal: Normal, by_row: bool
    ) -> Tensor:
        """Φ of the output layer. ``by_row`` draws each row's own weights, which steadies training."""
        xp, kernel = array_module(x), self.settings["kernel"]
        for index, values in enumerate(layers):
            inputs = (
                xp.concatenate([x, xp.ones_like(x[:, :1])], axis=1) if kernel == "arccos" else x
            )
            features = draw_features(kernel, values, inputs, normal)
            if index == len(layers) - 1:
                break
            mean, variance = values["weight_mean"], values["weight_variance"]
            if by_row:
                deviation = xp.sqrt(features**2 @ variance + 1e-12)
                change = features @ mean + deviation * normal(tf.shape(deviation))
            else:
                change = features @ (mean + xp.sqrt(variance) * normal(mean.shape))
            x = (x @ projection if index == 0 else x) + change
        return features

    def _estimate(self, x: Tensor, y: Tensor, normal: Normal) -> Tensor:
        """An unbiased estimate of the ELBO from some rows. The output weights are integrated out."""
        layers, projection = self._layer_values(numpy=False)
        features = self._last_features(layers, projection, x, normal, by_row=True)
        mean = features @ layers[-1]["weight_mean"]
        variance = features**2 @ layers[-1]["weight_variance"]
        noise = tf.convert_to_tensor(self.noise_variance)
        per_value = tf.reduce_mean((y - mean) ** 2 + variance) / noise + tf.math.log(
            2 * math.pi * noise
        )
        return -0.5 * self._y.size * per_value - sum(map(layer_kl, layers))

    def elbo(self) -> Tensor:
        """A seeded Monte Carlo estimate of the ELBO, from ten draws for each row."""
        random, total = np.random.default_rng(self.settings["seed"]), 0.0
        for start in list(range(0, len(self._u), CHUNK_ROWS)) * 10:
            x, y = (tf.constant(part[start : start + CHUNK_ROWS]) for part in (self._u, self._y))
            found = self._estimate(x, y, lambda shape: random.standard_normal(np.array(shape)))
            total += found * len(x) / (10 * len(self._u))
        return total

    def fit(
        self, *, iterations: int | None = None, batch_size: int = 256, progress: bool = True
    ) -> CutajarDGP:
        """Maximise the Monte Carlo ELBO by Adam, 4,000 steps by default. Ctrl-C keeps the state."""
        total = 4000 if iterations is None else whole_number("iterations", iterations, 0)
        rows, variables = len(self._u), self.trainable_variables
        batch, (x, y) = whole_number("batch_size", batch_size), map(tf.constant, (self._u, self._y))
        generator = tf.random.Generator.from_seed(self.settings["seed"])
        schedule = gpflow.keras.tf_keras.optimizers.schedules.CosineDecay(0.03, max(total, 1), 0.02)
        adam = gpflow.keras.tf_keras.optimizers.legacy.Adam(schedule)

        @tf.function
        def descend(steps: Tensor) -> None:
            for _ in tf.range(steps):
                chosen = (
                    generator.uniform([batch], 0, rows, tf.int32)
                    if batch < rows
                    else tf.range(rows)
                )
                with tf.GradientTape() as tape:
                    rows_x, rows_y = tf.gather(x, chosen), tf.gather(y, chosen)
                    found = self._estimate(
                        rows_x, rows_y, lambda s: generator.normal(s, dtype=tf.float64)
                    )
                    loss = -(found + self.log_prior_density()) / self._y.size
                adam.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))

        with optimising(total, progress) as optimiser:
            for done in range(0, total, STEPS_PER_CALL):
                before, steps = [v.numpy() for v in variables], min(STEPS_PER_CALL, total - done)
                descend(tf.constant(steps))
                if not all(np.isfinite(v.numpy()).all() for v in variables):
                    for variable, value in zip(variables, before, strict=True):
                        variable.assign(value)
                    optimiser.problems.append(
                        f"Training overflowed. The state at step {done} was kept."
                    )
                    break
                optimiser.iterations += steps
                optimiser.bar.update(steps)
        if total and self.layers[-1].weight_mean.trainable:
            self._solve_output_weights()
        return self

    def _feature_draws(self, x: Array, draws: int, seed: int) -> Iterator[tuple[slice, int, Array]]:
        """Φ for each chunk of rows and each draw. A draw is the same function in every chunk."""
        layers, projection = self._layer_values(numpy=True)
        for start in range(0, len(x), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            normal = np.random.default_rng(seed).standard_normal
            for draw in range(draws if self._is_random() else 1):
                yield rows, draw, self._last_features(layers, projection, x[rows], normal, False)

    def _is_random(self) -> bool:
        return len(self.layers) > 1 or self.settings["frequencies"] != "fixed"

    def _psi(self, draws: int, seed: int) -> tuple[Array, Array]:
        count, draws = self.settings["features"], draws if self._is_random() else 1
        psi1, psi2 = np.zeros((len(self._u), count)), np.zeros((count, count))
        for rows, _, features in self._feature_draws(self._u, draws, seed):
            psi1[rows] += features / draws
            psi2 += features.T @ features / draws
        return psi1, psi2

    def _solve_output_weights(self) -> None:
        """Given the rest, the best factorised output weights have a closed form."""
        draws = int(np.clip(200_000 // len(self._u), 5, 500))
        (psi1, psi2), runs = self._psi(draws, self.settings["seed"]), self._y.shape[1]
        precision = np.eye(len(psi2)) + runs * psi2 / self._noise()
        mean = np.linalg.solve(precision, self._y.sum(axis=1) @ psi1 / self._noise())
        self.layers[-1].weight_mean.assign(mean[:, None])
        self.layers[-1].weight_variance.assign(1 / np.diag(precision)[:, None])

    def _output_weights(self) -> tuple[Array, Array]:
        last = self.layers[-1]
        return last.weight_mean.numpy()[:, 0], last.weight_variance.numpy()[:, 0]

    def _mixture(self, x: Array) -> tuple[Array, Array]:
        weights, spread = self._output_weights()
        mean, variance = np.empty((2, DRAWS if self._is_random() else 1, len(x)))
        for rows, draw, features in self._feature_draws(x, DRAWS, self.settings["seed"]):
            mean[draw, rows], variance[draw, rows] = features @ weights, features**2 @ spread
        return mean, variance

    def _mean_and_variance(self, x: Array) -> tuple[Array, Array]:
        mean, variance = self._mixture(x)
        return mean.mean(axis=0), mean.var(axis=0) + variance.mean(axis=0)

    def moments(self, *, draws: int = DRAWS, seed: int = 0) -> Moments:
        """Moments of the output layer, from seeded draws of all that lies below it.

        The hidden layers have no noise, and so no loss of their own. Their weights enter as the
        spectral points of DRGP-VSS do. The result states its Monte Carlo error.
        """
        draws, seed = whole_number("draws", draws, 2, 10_000), whole_number("seed", seed, 0)
        if len(self._u) * draws > 10**8:
            raise InputError(f"{draws} draws of {len(self._u):,} rows are above the limit of 1e8.")
        (psi1, psi2), (weights, spread) = self._psi(draws, seed), self._output_weights()
        trained = Weights(weights, np.diag(np.sqrt(spread)))
        shocks = np.random.default_rng([seed, 1]).standard_normal((draws, len(weights)))
        drawn = weights + shocks @ trained.root
        rest = np.zeros((len(psi1), draws if self._is_random() else 0))
        for rows, draw, features in self._feature_draws(self._u, draws, seed) if rest.size else ():
            rest[rows, draw] = (features - psi1[rows]) @ drawn[draw]
        law = sampled_law(psi1, trained, rest, self._noise())
        block = Block(
            "output", psi1, psi2, trained, self._noise(), law.variances, law.covariance,
            targets=self._y.mean(axis=1), width=self._u.shape[1],
        )  # fmt: skip
        *hidden, last = self._layer_values(numpy=False)[0]
        return Moments(
            (block,),
            kl_spectral=float(sum(map(layer_kl, hidden)) + layer_kl(last, weights=False)),
            approximations=law.approximations,
            offset=self._output_scaling.offset.item(),
            scale=self._output_scaling.scale.item(),
        )
