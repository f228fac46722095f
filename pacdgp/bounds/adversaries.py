"""The posteriors that are worst for a bound, once the runs are known.

The gap is linear in the weights, with the slope Ψ1ᵀe/v, where e is the runs' mean less μ.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from .._checks import Array
from ..moments import LayerLaw, Moments, Posterior, Weights


class _LayerAdversaries:
    def __init__(
        self, layer: LayerLaw, priors: Sequence[Weights], temperatures: Sequence[float], n: int
    ) -> None:
        # Each adversary is a law whose mean moves by a matrix times the slope.
        self._layer = layer
        self._moves: list[tuple[Weights, Array]] = []
        for prior, temperature in itertools.product(priors, temperatures):
            forms = layer.W_forms(temperature, n)
            assert forms is not None
            # Against a KL alone, tilt the prior. Against G1, also damp it by dᵀWd.
            damped = prior.tilted(forms.features @ layer.trained.mean, forms.features)
            self._moves += [(law, temperature * law.covariance) for law in (prior, damped)]
        if len(temperatures) != 1:
            # With no KL to pay, go far out along e, and along the best direction against G8.
            along = layer.noise_variance * _inverse(layer.psi1.T @ layer.psi1)
            across = layer.noise_variance**2 * _inverse(layer.covariance_forms.features)
            self._moves += [(layer.trained, move) for move in (along, 100 * along, 100 * across)]

    def __call__(self, error: Array) -> list[Weights]:
        slope = error @ self._layer.psi1 / self._layer.noise_variance
        return [law.moved(move @ slope) for law, move in self._moves]


def _inverse(gram: Array) -> Array:
    return np.linalg.pinv(gram, 1e-12, hermitian=True)


class Adversaries:
    def __init__(
        self, moments: Moments, priors: Sequence[Posterior], temperatures: Sequence[float], n: int
    ) -> None:
        self._layers = [
            _LayerAdversaries(layer, own, temperatures, n)
            for layer, own in zip(moments.layers, zip(*priors, strict=True), strict=True)
        ]

    def __call__(self, errors: Sequence[Array]) -> list[Posterior]:
        """``errors`` holds each layer's e."""
        rows = [layer(error) for layer, error in zip(self._layers, errors, strict=True)]
        return list(zip(*rows, strict=True))
