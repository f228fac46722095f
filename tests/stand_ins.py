"""Models that cost nothing, and runs whose true miss rates are known."""

import numpy as np

from pacdgp.datasets import Record
from pacdgp.predictions import Simulation


class Echo:
    """Predicts that the output is the input, with a standard deviation of 1 + |u|."""

    def __init__(self, record=None):
        u, noise = np.random.default_rng(99).normal(size=(2, 80))
        self.record = record or Record(u[:, None], u + noise, ("pump",), "level", ("V",), "cm")
        self.settings = {"features": 8}

    def simulate(self, u, *, start, warmup):
        return Simulation(u[:, 0], (1 + np.abs(u[:, 0])) ** 2, 0.0)


def noisy_runs(random, count, steps=20, sd=1.0):
    """Pairs (u, y) that ``Echo`` misses by white noise. They also serve as (predicted, measured)."""
    return [(u, u + sd * noise) for u, noise in random.normal(size=(count, 2, steps))]


def autoregression(random, steps, rho):
    """A stationary Gaussian AR(1) series of variance 1."""
    from scipy.signal import lfilter

    shocks = random.normal(size=steps)
    shocks[1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks)
