"""The network of Cutajar et al. (2017): random features with factorised Gaussian weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from .arrays import Tensor, Values, namespace
from .elbo import layer_values

Normal = Callable[[Tensor], Tensor]  # standard normal draws, in the shape of its argument
KERNELS = ("rbf", "arccos")


def _standard_kl(mean: Tensor, variance: Tensor) -> Tensor:
    xp = namespace(mean)
    return xp.sum(variance + mean**2 - 1 - xp.log(variance)) / 2


class Network(NamedTuple):
    kernel: str
    layers: list[Values]
    projection: Tensor  # of the input, which the first hidden layer's output is added to
    noise_variance: Tensor

    @classmethod
    def of(cls, kernel: str, hidden_layers: int, values: Values) -> Network:
        layers = [layer_values(values, index) for index in range(hidden_layers + 1)]
        return cls(kernel, layers, values["projection"], values["noise_variance"])

    def _features(self, values: Values, x: Tensor, normal: Normal) -> Tensor:
        """Φ [rows, M], for one draw of any variational frequencies."""
        xp = namespace(x)
        points = values["spectral_points"]
        if "spectral_variance" in values:
            points = points + xp.sqrt(values["spectral_variance"]) * normal(points)
        if self.kernel == "arccos":
            x = xp.concatenate([x, xp.ones_like(x[:, :1])], axis=1)
        angles = (x / values["lengthscales"]) @ points
        count = values["weight_mean"].shape[0]
        amplitude = xp.sqrt(2 * values["signal_variance"] / count)
        if self.kernel == "arccos":
            return amplitude * xp.maximum(angles, 0.0)
        return amplitude * xp.concatenate([xp.cos(angles), xp.sin(angles)], axis=1)[:, :count]

    def last_features(self, x: Tensor, normal: Normal, by_row: bool = False) -> Tensor:
        """Φ of the output layer. ``by_row`` draws each row's own weights, which steadies training."""
        xp = namespace(x)
        for index, values in enumerate(self.layers[:-1]):
            features = self._features(values, x, normal)
            mean, variance = values["weight_mean"], values["weight_variance"]
            if by_row:
                deviation = xp.sqrt(features**2 @ variance + 1e-12)
                change = features @ mean + deviation * normal(deviation)
            else:
                change = features @ (mean + xp.sqrt(variance) * normal(mean))
            x = (x @ self.projection if index == 0 else x) + change
        return self._features(self.layers[-1], x, normal)

    def kl_below_the_output_weights(self) -> Tensor:
        hidden = [(each["weight_mean"], each["weight_variance"]) for each in self.layers[:-1]]
        spectra = [
            (each["spectral_points"], each["spectral_variance"])
            for each in self.layers
            if "spectral_variance" in each
        ]
        return sum(_standard_kl(*law) for law in hidden + spectra)

    def elbo_estimate(self, x: Tensor, y: Tensor, outputs: int, normal: Normal) -> Tensor:
        """Unbiased, from some rows of a table of ``outputs`` values. The last weights are averaged."""
        xp = namespace(x)
        mean, variance = self.layers[-1]["weight_mean"], self.layers[-1]["weight_variance"]
        features = self.last_features(x, normal, by_row=True)
        squares = xp.mean((y - features @ mean) ** 2 + features**2 @ variance)
        loss = (squares / self.noise_variance + xp.log(2 * math.pi * self.noise_variance)) / 2
        return -outputs * loss - self.kl_below_the_output_weights() - _standard_kl(mean, variance)
