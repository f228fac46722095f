"""Simulated systems for accuracy.py, each with a trait that troubles some kind of model."""

import numpy as np
from scipy import signal

from pacdgp.datasets import Dataset, Record

SETTLING, TRAINING, STEPS = 100, 500, 1100
NOISE = 0.05  # as a share of the output's standard deviation
RESONANCE = ([0, 0.1, 0.1], [1, -1.6, 0.8])
Signals = tuple[np.ndarray, np.ndarray]


def held(random: np.random.Generator, shortest: int, longest: int) -> np.ndarray:
    """Random levels, each held for a random time."""
    holds = random.integers(shortest, longest, STEPS)
    return np.repeat(random.uniform(-1, 1, STEPS), holds)[:STEPS]


def linear(random: np.random.Generator) -> Signals:
    u = random.normal(size=STEPS)
    return u, signal.lfilter(*RESONANCE, u)


def saturating_output(random: np.random.Generator) -> Signals:
    u = held(random, 2, 12)
    return u, np.tanh(1.5 * signal.lfilter(*RESONANCE, u))


def bent_input(random: np.random.Generator) -> Signals:
    u = held(random, 2, 12)
    return u, signal.lfilter(*RESONANCE, u + 1.5 * u**2)


def stiffening_spring(random: np.random.Generator) -> Signals:
    u = 2 * signal.lfilter(*signal.butter(4, 0.3), random.normal(size=STEPS))
    y = np.empty(STEPS)
    position = speed = 0.0
    for step, force in enumerate(u):
        y[step] = position
        for _ in range(10):
            speed += 0.05 * (force - 0.3 * speed - position - 0.5 * position**3)
            position += 0.05 * speed
    return u, y


def dead_time(random: np.random.Generator) -> Signals:
    """It is longer than the default horizon."""
    u = held(random, 2, 15)
    delayed = signal.lfilter([0] * 15 + [0.2], [1, -0.8], u)
    return u, delayed + 0.3 * delayed**2


def slow_overflow(random: np.random.Generator) -> Signals:
    u = held(random, 5, 40)
    return u, np.minimum(signal.lfilter([0, 0.0016], [1, -1.92, 0.9216], u), 0.15)


SYSTEMS = {
    each.__name__: each
    for each in (linear, saturating_output, bent_input, stiffening_spring, dead_time, slow_overflow)
}


def made_up(name: str) -> Dataset:
    random = np.random.default_rng(0)
    u, y = SYSTEMS[name](random)
    record = Record(u[:, None], y + NOISE * y.std() * random.normal(size=STEPS))[SETTLING:]
    return Dataset(name, record[:TRAINING], record[TRAINING:])
