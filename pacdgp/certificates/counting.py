"""The ways in which the runs may be counted, and what each way proves.

A repeated run may be padding, or an honest failure that looks the same twice. A repeated input may
be the experimenter's choice, or just a common one. The data cannot tell, so every statement is
worked out for each possibility, and the certificate takes the weakest. That one holds whichever
possibility is true.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import bounds
from .._checks import Array
from ..bounds.mean_loss import FROM_COUNTS
from .copies import TRAINING

MISS_LEVELS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
MOST_RUNS_IN_EXACT_SEARCH = 500  # a search asks for hundreds of product bounds, at N² each


@dataclass(frozen=True, eq=False)
class Steps:
    """One number for each scored step of each run, with the runs laid end to end."""

    values: Array
    lengths: Array
    single_by_design: bool = False

    @classmethod
    def one_per_run(cls, values: Array) -> Steps:
        return cls(values, np.ones(len(values), dtype=int), single_by_design=True)

    @property
    def starts(self) -> Array:
        return np.cumsum(self.lengths) - self.lengths

    def of_runs(self, runs: Array) -> Array:
        return self.values[np.repeat(np.isin(np.arange(len(self.lengths)), runs), self.lengths)]

    def means(self) -> Array:
        return np.add.reduceat(self.values / np.repeat(self.lengths, self.lengths), self.starts)

    def largest(self) -> Array:
        return np.maximum.reduceat(self.values, self.starts)

    def shares_above(self, limit: float) -> Array:
        return np.add.reduceat(self.values > limit, self.starts, dtype=float) / self.lengths


@dataclass(frozen=True, eq=False)
class Counting:
    """Takes the runs ``members``, and counts all that have the same number in ``groups`` as one."""

    members: Array
    groups: Array

    @classmethod
    def of(cls, members: Array, groups: Array) -> Counting:
        return cls(members, np.unique(groups[members], return_inverse=True)[1])

    @cached_property
    def size(self) -> int:
        """N."""
        return int(self.groups.max()) + 1

    @property
    def is_grouped(self) -> bool:
        return self.size < len(self.members)

    def is_binary(self, steps: Steps) -> bool:
        """Whether a loss can only be 0 or 1. That it happens to be so is not enough."""
        return steps.single_by_design and not self.is_grouped

    def average(self, per_run: Array) -> Array:
        return np.bincount(self.groups, per_run[self.members]) / np.bincount(self.groups)

    def worst(self, per_run: Array) -> Array:
        worst = np.full(self.size, -np.inf)
        np.maximum.at(worst, self.groups, per_run[self.members])
        return worst


def input_groups(inputs: list[Array]) -> Array:
    """For each run, the first that has the same input. A programme may have been stopped early."""
    packed = [(each + 0.0).tobytes() for each in inputs]
    groups: list[list[int]] = []
    for index in sorted(range(len(packed)), key=packed.__getitem__):
        if groups and packed[index].startswith(packed[groups[-1][-1]]):
            groups[-1].append(index)
        else:
            groups.append([index])
    firsts = np.empty(len(inputs), dtype=int)
    for group in groups:
        firsts[group] = min(group)
    return firsts


def countings(count: int, repeats: dict[int, int], same_input: Array | None) -> list[Counting]:
    """Every plausible counting. The first has the smallest N, and the last takes all as given.

    ``same_input`` is ``input_groups`` of the runs that are no ``repeats``, if inputs can repeat.
    """
    everything = np.arange(count)
    new = np.delete(everything, list(repeats))
    found = [Counting.of(new, everything)] if repeats else []
    found.append(Counting.of(everything, everything))
    if same_input is None or len(set(same_input)) in (1, len(new)):
        return found
    groups = np.full(count, TRAINING)
    groups[new] = same_input
    for copy, source in repeats.items():
        groups[copy] = TRAINING if source == TRAINING else groups[source]
    with_copies = np.flatnonzero(groups != TRAINING)
    return [Counting.of(new, groups), Counting.of(with_copies, groups), *found]


@dataclass(frozen=True, eq=False)
class Prover:
    """Proves each statement for all ``countings``, so that it fails with probability ``tau``."""

    countings: list[Counting]
    tau: float
    anytime: bool

    def rule(self, counting: Counting, steps: Steps) -> Callable[..., bounds.Bound]:
        if self.anytime:
            return bounds.anytime
        return bounds.clopper_pearson if counting.is_binary(steps) else bounds.product_bound

    def miss_bounds(self, errors: Steps, tolerance: float) -> list[bounds.Bound]:
        """The bound on the share of errors above ``tolerance``, for each counting."""
        losses = errors.shares_above(tolerance)
        return [self.rule(c, errors)(c.average(losses), tau=self.tau) for c in self.countings]

    def _limit(self, counting: Counting, steps: Steps, level: float, tau: float) -> float:
        """The smallest observed value that is exceeded in at most a share ``level``, or ∞."""
        rule = self.rule(counting, steps)
        ranked = np.sort(steps.of_runs(counting.members))

        def suffices(limit: float) -> bool:
            if counting.is_binary(steps):
                hits = np.searchsorted(ranked, limit, side="right")
                counts = np.array([hits, len(ranked) - hits])
                return FROM_COUNTS[rule](np.array([0.0, 1.0]), counts, tau) <= level
            losses = counting.average(steps.shares_above(limit))
            if len(losses) > MOST_RUNS_IN_EXACT_SEARCH:
                return FROM_COUNTS[rule](*np.unique(losses, return_counts=True), tau) <= level
            return rule(losses, tau=tau).value <= level

        index = bisect_left(range(len(ranked)), True, key=lambda i: suffices(ranked[i]))
        return float(ranked[index]) if index < len(ranked) else math.inf

    def limit(self, steps: Steps, level: float) -> float:
        """The certified tolerance at one level that was fixed beforehand."""
        return max(self._limit(counting, steps, level, self.tau) for counting in self.countings)

    def _reachable_levels(self, counting: Counting) -> list[float]:
        """The levels that share τ. If N is fixed, none is spent on a level that N cannot reach."""
        floor = 0 if self.anytime else 1 - (self.tau / len(MISS_LEVELS)) ** (1 / counting.size)
        return [level for level in MISS_LEVELS if level > floor]

    def curve(self, errors: Steps) -> dict[float, float]:
        """The certified tolerance at each reachable level. They hold all at once."""
        return {
            level: max(
                self._limit(
                    counting, errors, level, self.tau / len(self._reachable_levels(counting))
                )
                for counting in self.countings
            )
            for level in self._reachable_levels(self.countings[0])
        }

    def tau_at(self, n: int) -> float:
        """What a statement that needs a fixed N may spend. Over all N, τ/(N(N + 1)) sums to τ."""
        return self.tau / (n * (n + 1)) if self.anytime else self.tau

    def tolerance_limit(self, errors: Steps) -> bounds.Bound:
        """G6, with the worst error of all runs and the smallest N."""
        strictest, largest = self.countings[0], errors.largest()
        scores = strictest.worst(largest)
        scores[scores.argmax()] = largest.max()
        return bounds.tolerance_limit(scores, tau=self.tau_at(strictest.size))
