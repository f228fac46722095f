"""A simulated pair of water tanks: the book's default system, which needs no download."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, InputError, columns, whole_number
from .records import Dataset, Record

RIM = 10.0  # cm
SUBSTEPS = 4


def _pump_programme(steps: int, random: np.random.Generator) -> Array:
    """Random voltages, each held for 4 to 16 steps."""
    holds = random.integers(4, 17, size=steps)
    return np.repeat(random.uniform(0.5, 5.0, size=steps), holds)[:steps]


def _gauged_levels(voltage: Array, runs: int | None, random: np.random.Generator) -> Array:
    """``None`` is one run, in plain floats: NumPy takes ten times as long over single numbers."""
    root: Callable[[Any], Any] = np.sqrt if runs else math.sqrt

    def within_tank(level: Any) -> Any:
        return np.clip(level, 0, RIM) if runs else min(max(level, 0.0), RIM)

    upper = lower = 3.0
    wander: Any = 0.0
    levels = np.empty((len(voltage), runs) if runs else len(voltage))
    for step, volts in enumerate(voltage.tolist()):
        levels[step] = lower + 0.06 * random.standard_t(5, runs)
        wander = 0.7 * wander + 0.02 * random.standard_normal(runs)
        inflow = 0.7 * volts * (1 + wander)
        for _ in range(SUBSTEPS):
            between = 0.9 * root(upper)
            upper = within_tank(upper + (inflow - between) / SUBSTEPS)
            lower = within_tank(lower + (between - 0.95 * root(lower)) / SUBSTEPS)
    return levels


def simulated_tanks(
    runs: int = 1, *, steps: int = 300, u: ArrayLike | None = None, seed: int = 0
) -> Record:
    """Draw independent noisy runs of two cascaded tanks, all under the same pump voltage.

    A pump fills the upper tank, which drains into the lower one. Both drain at a rate that grows
    with the square root of the level, and both spill at the rim. The pump's flow wanders, and the
    gauge on the lower tank has heavy-tailed (Student-t) noise. Every run starts at 3 cm.

    Args:
        runs: The number of runs. ``y`` is shaped (steps,) for one, and (steps, runs) for more.
        steps: The length of a random pump programme, used if ``u`` is not given.
        u: The pump voltage at each step, from 0 to about 5.
        seed: Fixes the noise, and the programme if that is random.
    """
    runs = whole_number("runs", runs)
    random = np.random.default_rng(whole_number("seed", seed, 0))
    voltage = columns(
        "u", _pump_programme(whole_number("steps", steps), random) if u is None else u
    )
    if voltage.shape[1] != 1:
        raise InputError(f"The tanks have one input, but u has {voltage.shape[1]} columns.")

    level = _gauged_levels(voltage[:, 0], None if runs == 1 else runs, random)
    return Record(voltage, level, ("pump",), "level", ("V",), "cm")


def tanks_dataset() -> Dataset:
    record = simulated_tanks(steps=600)
    return Dataset(
        "simulated_tanks",
        train=record[:300],
        test=record[300:],
        layers=2,
        horizon=5,
        features=40,
        credit="Simulated by pacdgp, not measured",
        simulated=True,
    )
