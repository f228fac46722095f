"""Cutting one long record into blocks that are nearly independent.

If the process is stationary and β(g) ≤ exp(−g/mixing time), then the joint law of n blocks that lie
g steps apart is within (n − 1)·β(g) of the independent one, in total variation (Yu, 1994). A tenth
of τ pays for that difference.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass

from .._checks import InputError

DEPENDENCE_SHARE = 0.1


@dataclass(frozen=True)
class Blocks:
    """``count`` blocks of ``length`` steps, with ``gap`` unused steps between them."""

    count: int
    length: int
    gap: int
    mixing_time: float

    @classmethod
    def plan(cls, steps: int, length: int, mixing_time: float, tau: float) -> Blocks:
        if steps < length:
            raise InputError(f"The record has {steps} steps, too few for one block of {length}.")

        def count(gap: int) -> int:
            return (steps + gap) // (length + gap)

        def is_wide_enough(gap: int) -> bool:
            return (count(gap) - 1) * math.exp(-gap / mixing_time) <= DEPENDENCE_SHARE * tau

        gap = bisect_left(range(steps), True, key=is_wide_enough)
        return cls(count(gap), length, gap, mixing_time)

    def slices(self) -> list[slice]:
        starts = (index * (self.length + self.gap) for index in range(self.count))
        return [slice(start, start + self.length) for start in starts]
