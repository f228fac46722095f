"""Layers joined by latent Gaussian values: the ELBO that the recurrent and static models share.

Which latent value feeds which layer is data, not code. So the ELBO is a plain function of parameter
values and a ``Wiring``, and one compiled graph serves every record, restart and model of a shape.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from .._checks import Array
from .features import KINDS
from .layer import Collapsed, Targets, collapse
from .waves import Inputs, Tensor

Values = dict[str, Tensor]  # by name: "latent_mean", "latent_variance", "0/lengthscales", ...


class Wires(NamedTuple):
    """One layer's connections. Indices point into the flattened latent values."""

    measured: Array  # [K, measured columns]
    reads: Array  # [K, uncertain columns]
    writes: Array  # [K, D], with D = 0 at the output


class Wiring(NamedTuple):
    layers: tuple[Wires, ...]
    outputs: Array  # [K, runs]
    initial: Array  # the latent values that no layer explains: their prior is N(0, 1)

    def states(self, which: slice) -> Wiring:
        layers = tuple(Wires(*(part[which] for part in wires)) for wires in self.layers)
        return Wiring(layers, self.outputs[which], self.initial)


def layer_values(values: Values, index: int) -> Values:
    prefix = f"{index}/"
    return {name.removeprefix(prefix): v for name, v in values.items() if name.startswith(prefix)}


def _latents(values: Values, indices: Array) -> tuple[Tensor, Tensor]:
    mean, variance = (tf.reshape(values[name], [-1]) for name in ("latent_mean", "latent_variance"))
    return tf.gather(mean, indices), tf.gather(variance, indices)


def collapse_layers(kind: str, values: Values, wiring: Wiring) -> list[Collapsed]:
    layers = []
    for index, wires in enumerate(wiring.layers):
        mean, variance = _latents(values, wires.reads)
        inputs = Inputs(tf.concat([wires.measured, mean], axis=1), variance)
        if wires.writes.shape[1]:
            mean, variance = _latents(values, wires.writes)
            targets = Targets(mean, tf.reduce_sum(variance), tf.constant(1, tf.float64))
        else:
            runs = tf.cast(tf.shape(wiring.outputs)[1], tf.float64)
            mean = tf.reduce_mean(wiring.outputs, axis=1)[:, None]
            targets = Targets(mean, tf.reduce_sum((wiring.outputs - mean) ** 2) / runs, runs)
        own = layer_values(values, index)
        layers.append(collapse(KINDS[kind].basis(**own), own["noise_variance"], inputs, targets))
    return layers


def latent_term(values: Values, wiring: Wiring) -> Tensor:
    """Minus the entropy of all latent values, minus the expected log prior of the initial ones."""
    written = [tf.reshape(wires.writes, [-1]) for wires in wiring.layers]
    _, variances = _latents(values, tf.concat([wiring.initial, *written], axis=0))
    entropy = 0.5 * tf.reduce_sum(tf.math.log(2 * math.pi * math.e * variances))
    mean, variance = _latents(values, wiring.initial)
    return 0.5 * tf.reduce_sum(math.log(2 * math.pi) + mean**2 + variance) - entropy


def elbo(kind: str, values: Values, wiring: Wiring) -> Tensor:
    layers = collapse_layers(kind, values, wiring)
    spectral = sum(layer.basis.kl for layer in layers if layer.basis.kl is not None)
    return sum(layer.bound for layer in layers) - spectral - latent_term(values, wiring)


def to_numpy(layers: list[Collapsed]) -> list[Collapsed]:
    found = tf.nest.map_structure(lambda part: part if part is None else np.array(part), layers)
    for index, layer in enumerate(found):
        if not np.isfinite(layer.bound):
            raise FloatingPointError(
                f"Layer {index + 1} cannot be evaluated: its Cholesky factorisation failed. "
                "Its noise variance is too small, or another parameter is extreme."
            )
    return found
