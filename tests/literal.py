"""Slow, literal versions of the formulas, with dense matrices, for the fast ones to be held to."""

import itertools

import numpy as np
from numpy.polynomial.hermite_e import hermegauss


def gauss_hermite(dimensions, points=24):
    """Nodes [n, dimensions] and weights [n] for a standard normal."""
    nodes, weights = hermegauss(points)
    grid = np.array(list(itertools.product(range(points), repeat=dimensions)))
    return nodes[grid], np.prod(weights[grid] / weights.sum(), axis=1)


def kernel(values, a, b):
    distances = (((a[:, None] - b) / values["lengthscales"]) ** 2).sum(axis=2)
    return values["signal_variance"] * np.exp(-distances / 2)


def features(kind, values, x, shift=0.0):
    """φ(x), [points, M]. For vss, every z_m is moved by ``shift`` standard deviations."""
    centres = values["centres"]
    if kind == "rgp":
        root = np.linalg.cholesky(kernel(values, centres, centres) + 1e-6 * np.eye(len(centres)))
        return np.linalg.solve(root, kernel(values, centres, x)).T
    z = values["spectral_points"] + shift * np.sqrt(values.get("spectral_variance", 0))
    frequency = z / values["lengthscales"] + values["base_frequency"]
    angle = ((x[:, None] - centres) * frequency).sum(axis=2) + values["phases"]
    return np.sqrt(2 * values["signal_variance"] / len(centres)) * np.cos(angle)


def tilt(covariance, noise, temperature, n):
    """A(λ) and W(λ)."""
    t = temperature / (n * noise)
    shifted = np.eye(len(covariance)) + t * covariance
    a = temperature * np.trace(covariance) / (2 * noise) - n / 2 * np.linalg.slogdet(shifted)[1]
    return a, n * t**2 * covariance @ np.linalg.inv(shifted)


def layers(moments):
    """Each layer with its dense mean and covariance."""
    return [(layer, *moments.data_law(index)) for index, layer in enumerate(moments.layers)]
