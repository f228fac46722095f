"""The evidence lower bound of layers that are joined by Gaussian latent values."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .._checks import Array
from .arrays import Tensor, Values, namespace
from .features import Features, Inputs
from .layer import Layer, Targets
from .wiring import Wiring


def elbo(layers: list[Layer], values: Values, wiring: Wiring) -> Tensor:
    """Σ_layers (expected log-likelihood − KL of the weights − KL of the spectrum) − latent term."""
    per_layer = (layer.collapsed_bound() - layer.features.kl for layer in layers)
    return sum(per_layer) - latent_term(values, wiring)


def latent_term(values: Values, wiring: Wiring) -> Tensor:
    """Minus the entropy of all latent values, minus the expected log prior of the initial ones."""
    xp = namespace(values["latent_mean"])
    written = [xp.reshape(wires.writes, [-1]) for wires in wiring.layers]
    _, variances = _latents(values, xp.concatenate([wiring.initial, *written], axis=0))
    entropy = xp.sum(xp.log(2 * math.pi * math.e * variances)) / 2
    mean, variance = _latents(values, wiring.initial)
    return xp.sum(math.log(2 * math.pi) + mean**2 + variance) / 2 - entropy


def collapse_layers(kind: type[Features], values: Values, wiring: Wiring) -> Iterator[Layer]:
    """``values`` are named "latent_mean", "latent_variance", "0/lengthscales" and so on."""
    xp = namespace(values["latent_mean"])
    for index, wires in enumerate(wiring.layers):
        mean, variance = _latents(values, wires.reads)
        inputs = Inputs(xp.concatenate([wires.measured, mean], axis=1), variance)
        if wires.writes.shape[1]:
            mean, variance = _latents(values, wires.writes)
            targets = Targets(mean, xp.sum(variance))
        else:
            runs = xp.rows(xp.transpose(wiring.outputs))
            mean = xp.sum(wiring.outputs, axis=1, keepdims=True) / runs
            targets = Targets(mean, xp.sum((wiring.outputs - mean) ** 2) / runs, runs)
        yield Layer(kind(layer_values(values, index)), inputs, targets)


def layer_values(values: Values, index: int) -> Values:
    prefix = f"{index}/"
    return {name.removeprefix(prefix): v for name, v in values.items() if name.startswith(prefix)}


def _latents(values: Values, indices: Array) -> tuple[Tensor, Tensor]:
    xp = namespace(values["latent_mean"])
    mean, variance = (xp.reshape(values[name], [-1]) for name in ("latent_mean", "latent_variance"))
    return xp.take(mean, indices, axis=0), xp.take(variance, indices, axis=0)
