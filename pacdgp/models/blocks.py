"""From a trained layer to the ``Block`` of plain NumPy that the bounds take."""

from __future__ import annotations

import math

import numpy as np

from .._checks import Array
from ..bounds.covariance import Covariance
from ..bounds.moments import Block, probes
from ..bounds.weights import Weights
from .basis import Basis
from .layer import Collapsed
from .threads import map_blocks
from .waves import Inputs, means

LEFT_OUT = "Approximation: the dense covariance that shared spectral points add was left out."


def _shared_frequency_covariance(basis: Basis, inputs: Inputs, power: Array, psi1: Array) -> Array:
    """Σ_m power_m (E[φ_km φ_jm] − ψ1_km ψ1_jm), in the upper triangle.

    Two states see the same random z_m. The product of their cosines is half the sum of a cosine of
    input_k − input_j (centre 0, phase 0) and one of input_k + input_j (centre 2u, phase 2b).
    """
    waves = basis.waves
    assert waves.slope is not None and waves.phase is not None and basis.mean_square is not None
    log_power = math.log(basis.mean_square)
    zero = np.zeros_like(waves.phase)
    apart = waves._replace(slope=0 * waves.slope, log_scale=log_power + zero, phase=zero)
    log_scale = 4 * (waves.log_scale - (log_power + math.log(2)) / 2) + log_power
    together = waves._replace(slope=2 * waves.slope, log_scale=log_scale, phase=2 * waves.phase)
    matrix = (psi1 * -power) @ psi1.T

    def fill(k: int) -> None:
        for start in range(k + 1, len(psi1), 512):
            others = slice(start, start + 512)
            variance = inputs.variance[k] + inputs.variance[others]
            for each, sign in ((apart, -1), (together, 1)):
                pair = Inputs(inputs.mean[k] + sign * inputs.mean[others], variance)
                matrix[k, others] += means(each, pair) @ power

    list(map_blocks(fill, range(len(psi1))))
    return matrix


def _steepest_slope(basis: Basis, weights: Array) -> float:
    """A true Lipschitz constant of the mean: Σ_m |weight_m| · amplitude_m · (greatest slope)."""
    decay, slope, frequency, log_amplitude, _ = basis.waves
    steepness = 0.0 if frequency is None else np.linalg.norm(frequency, axis=1)
    if decay is not None and slope is not None:
        log_amplitude = log_amplitude + np.sum(slope**2 / decay, axis=1) / 2
        steepness = steepness + np.sqrt(decay.max(axis=1) / math.e)
    return float(np.abs(basis.whiten(weights, adjoint=True)) @ (np.exp(log_amplitude) * steepness))


def layer_blocks(layer: Collapsed, name: str, is_output: bool, dense: bool) -> list[Block]:
    """One block for each of the layer's output columns."""
    basis, inputs, noise = layer.basis, layer.inputs, float(layer.noise_variance)
    psi1, (weights, root) = basis.psi1(inputs), layer.weights()
    spread, columns, blocks = root @ root.T, weights.shape[1], []
    for column, mean in enumerate(weights.T):
        variances = basis.predictor(mean, spread, inputs.measured)(inputs)[1] + noise
        if basis.squares is not None and dense:
            matrix = _shared_frequency_covariance(basis, inputs, mean**2 + np.diag(spread), psi1)
            for rows in range(0, len(psi1), 1024):  # in strips, to spare a second K × K array
                matrix[rows : rows + 1024] += psi1[rows : rows + 1024] @ spread @ psi1.T
            np.fill_diagonal(matrix, variances)
            covariance = Covariance.dense(matrix, probes(psi1))
        else:
            loading = np.vstack([np.zeros(len(root)), root])
            covariance = Covariance.low_rank(variances, probes(psi1), loading, floor=noise)
        blocks.append(
            Block(
                name if columns == 1 else f"{name}.{column + 1}",
                psi1,
                layer.psi2,
                Weights(mean, root),
                noise,
                variances,
                covariance,
                targets=layer.targets.mean[:, column],
                width=inputs.mean.shape[1],
                residual=float(layer.residual),
                latent_variance=0.0 if is_output else float(layer.targets.spread) / columns,
                is_output=is_output,
                steepest_slope=_steepest_slope(basis, mean),
            )
        )
    return blocks
