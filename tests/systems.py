"""Simulated systems whose right answers are known."""

import numpy as np
from scipy import signal

NUMERATOR = [0.0, 0.5, 0.3]
DENOMINATOR = [1.0, -1.5, 0.7]


def resonator(steps, seed=0, noise=0.1, bend=lambda x: x):
    """A second-order linear system, seen through ``bend`` and white noise. It is already in motion."""
    random = np.random.default_rng(seed)
    u = random.normal(size=steps + 50)
    x = signal.lfilter(NUMERATOR, DENOMINATOR, u)
    return u[50:], 3 + bend(x[50:]) + noise * random.normal(size=steps)


def wandering(steps, seed=0):
    """The same with a disturbance d[t] = 0.9 d[t−1] + 0.2 e[t], which only measurements reveal."""
    u, y = resonator(steps, seed, noise=0)
    shocks = 0.2 * np.random.default_rng([seed, 1]).normal(size=steps)
    return u, y + signal.lfilter([1], [1, -0.9], shocks)
