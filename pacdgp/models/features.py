"""The three kinds of features. Each holds GPflow parameters and turns their values into a Basis."""

from __future__ import annotations

import math
from typing import ClassVar

import gpflow
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

from .._checks import Array
from .basis import Basis
from .waves import Tensor, centred_waves

JITTER = 1e-6


def variance_parameter(value: Array | float, floor: float = 0.0) -> gpflow.Parameter:
    """A variance held as floor + softplus², as in the authors' program."""
    steps = [tfp.bijectors.Shift(np.float64(floor)), tfp.bijectors.Square()]
    return gpflow.Parameter(
        value, transform=tfp.bijectors.Chain([*steps, tfp.bijectors.Softplus()])
    )


def own_parameters(module: gpflow.Module) -> dict[str, gpflow.Parameter]:
    return {name: p for name, p in vars(module).items() if isinstance(p, gpflow.Parameter)}


class Features(gpflow.Module):
    """M features of Q columns. ``basis`` takes the value of each parameter, by its name."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.signal_variance = variance_parameter(1.0)
        self.lengthscales = gpflow.Parameter(np.ones(width), transform=tfp.bijectors.Softplus())
        self.centres = gpflow.Parameter(np.zeros((count, width)))

    def draw(self, inputs: Array, random: np.random.Generator) -> None:
        """Start afresh: centres on random rows of ``inputs``, lengthscales at each column's range."""
        count = self.centres.shape[0]
        rows = np.resize(random.permutation(len(inputs)), count)
        # The nudge parts centres that coincide: repeated rows, or fewer states than features.
        self.centres.assign(inputs[rows] + 0.01 * random.standard_normal(self.centres.shape))
        self.lengthscales.assign(np.maximum(np.ptp(inputs, axis=0), 1.0))
        self.signal_variance.assign(1.0)

    @staticmethod
    def basis(**values: Tensor) -> Basis:
        raise NotImplementedError


class Nystrom(Features):
    """RGP: φ_m = k(input, centre_m), for the squared exponential kernel k."""

    @staticmethod
    def basis(**values: Tensor) -> Basis:
        variance, centres = values["signal_variance"], values["centres"]
        lengthscales = values["lengthscales"]
        distances = gpflow.utilities.ops.square_distance(centres / lengthscales, None)
        gram = variance * tf.exp(-0.5 * distances)
        whitener = tf.linalg.cholesky(gram + JITTER * np.eye(centres.shape[0]))
        waves = centred_waves(tf.math.log(variance), centres, decay=lengthscales[None] ** -2)
        return Basis(waves, whitener=whitener, kernel_variance=variance)


class SparseSpectrum(Features):
    """DRGP-SS: φ_m = √(2σ_f²/M) cos(ω_mᵀ(input − centre_m) + phase_m).

    The frequency is ω_m = spectral_points_m / lengthscales + base_frequency, where the base
    frequency is the paper's 2π/period. It stays at zero unless made trainable.
    """

    def __init__(self, count: int, width: int) -> None:
        super().__init__(count, width)
        self.spectral_points = gpflow.Parameter(np.zeros((count, width)))
        self.phases = gpflow.Parameter(np.zeros(count))
        self.base_frequency = gpflow.Parameter(np.zeros(width), trainable=False)

    def draw(self, inputs: Array, random: np.random.Generator) -> None:
        super().draw(inputs, random)
        self.spectral_points.assign(random.standard_normal(self.spectral_points.shape))
        self.phases.assign(random.uniform(0, 2 * np.pi, self.phases.shape))

    @staticmethod
    def basis(**values: Tensor) -> Basis:
        power, frequency = _power_and_frequency(values)
        log_amplitude = 0.5 * tf.math.log(2 * power)
        return Basis(
            centred_waves(log_amplitude, values["centres"], None, frequency, values["phases"])
        )


class VariationalSpectrum(SparseSpectrum):
    """DRGP-VSS: as DRGP-SS, with z_m ~ N(spectral_points_m, spectral_variance) and prior N(0, I)."""

    shared: ClassVar[bool] = True

    def __init__(self, count: int, width: int) -> None:
        super().__init__(count, width)
        self.spectral_variance = variance_parameter(np.ones((1 if self.shared else count, width)))

    def draw(self, inputs: Array, random: np.random.Generator) -> None:
        super().draw(inputs, random)
        self.spectral_variance.assign(np.full(self.spectral_variance.shape, 1e-3))

    @staticmethod
    def basis(**values: Tensor) -> Basis:
        power, frequency = _power_and_frequency(values)
        centres, phases, beta = values["centres"], values["phases"], values["spectral_variance"]
        decay, log_power = beta / values["lengthscales"] ** 2, tf.math.log(power)
        return Basis(
            centred_waves(0.5 * (log_power + math.log(2)), centres, decay, frequency, phases),
            squares=centred_waves(log_power, centres, 4 * decay, 2 * frequency, 2 * phases),
            mean_square=power,
            kl=0.5 * tf.reduce_sum(beta + values["spectral_points"] ** 2 - 1 - tf.math.log(beta)),
        )


class PerFeatureSpectrum(VariationalSpectrum):
    """DRGP-VSS with its own spectral variances for each feature. Ψ2 then costs far more."""

    shared = False


def _power_and_frequency(values: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    points = values["spectral_points"]
    frequency = points / values["lengthscales"] + values["base_frequency"]
    return values["signal_variance"] / points.shape[0], frequency


KINDS: dict[str, type[Features]] = {
    "ss": SparseSpectrum,
    "vss": VariationalSpectrum,
    "rgp": Nystrom,
    "vss-per-feature": PerFeatureSpectrum,
}
