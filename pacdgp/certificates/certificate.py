"""A certificate, in numbers and in plain words."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

from .._checks import Array
from .._files import PathLike
from ..bounds import Bound

USELESS = 0.5  # a bound above this for want of runs promises nothing worth saying


def _rounded_up(value: float) -> str:
    return f"{float(Context(prec=4, rounding=ROUND_CEILING).create_decimal(repr(value))):g}"


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """What ``certify`` found. Print it for the plain words.

    Attributes:
        losses: Each counted run's share of steps that miss by more than ``tolerance``.
        largest_errors: Each counted run's largest absolute error, in the data's units.
        miss_bound: G5 on the losses.
        tolerance_limit: G6 on the largest errors.
        risk: G3, if the runs share the training inputs. Otherwise None.
        runs_needed: The N that would bring G5 within ``margin`` of the measured miss rate.
        excluded: The runs that were not counted, and why.
        warnings: Signs that an assumption fails.
    """

    tolerance: float
    warmup: int
    unit: str
    labels: tuple[str, ...]
    losses: Array
    largest_errors: Array
    miss_bound: Bound
    tolerance_limit: Bound
    risk: Bound | None
    margin: float
    runs_needed: int
    excluded: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def runs(self) -> int:
        """The number of runs that were counted."""
        return len(self.losses)

    @property
    def miss_rate(self) -> float:
        """The mean of ``losses``."""
        return float(self.losses.mean())

    @property
    def miss_rate_bound(self) -> float:
        """The value of G5."""
        return self.miss_bound.value

    @property
    def risk_bound(self) -> float | None:
        """The value of G3, if it applies."""
        return self.risk.value if self.risk else None

    @property
    def too_few_runs(self) -> bool:
        """Whether even runs without a miss would leave the bound above one half."""
        return 1 - self.tolerance_limit.details["share"] >= USELESS

    @property
    def statement(self) -> str:
        """One sentence to quote."""
        share = f"{math.ceil(1000 * self.miss_rate_bound) / 10:g}%"
        if self.unit == "row":
            claim = (
                f"at most {share} of new rows are predicted with an error above {self.tolerance:g}"
            )
        else:
            after = f" after a warm-up of {self.warmup}" if self.warmup else ""
            claim = (
                f"the simulation of a new run misses by more than {self.tolerance:g} "
                f"in at most {share} of its steps{after}, on average"
            )
        confidence = (100 * (1 - Decimal(repr(max(self.miss_bound.tau, 1e-20))))).normalize()
        evidence = f"{self.runs} independent {self.unit}{'' if self.runs == 1 else 's'}"
        return f"With {confidence:f}% confidence, from {evidence}, {claim}."

    def _sections(self) -> dict[str, list[str]]:
        unit, limit = self.unit, self.tolerance_limit
        promised = [
            f"The measured miss rate is {self.miss_rate:.2%}, and its bound is "
            f"{self.miss_rate_bound:.2%} (G5).",
            f"At least {math.floor(1000 * limit.details['share']) / 10:g}% of new {unit}s have no "
            f"error above {_rounded_up(limit.value)}, in the data's units (G6).",
        ]
        assumed = [
            f"The {unit}s are independent, and come from the same conditions as those to come.",
            f"The model, the tolerance and any warm-up were fixed before anyone looked at the {unit}s.",
            f"Each statement may fail with probability {limit.tau:g}, on its own.",
        ]
        if self.risk:
            promised.append(
                f"At the training inputs, the output layer's risk is at most "
                f"{_rounded_up(self.risk.value)} nats per run, on standardised data (G3)."
            )
            assumed.append("G3 alone assumes Gaussian noise with the model's own covariance.")
        cautions = list(self.warnings)
        if self.too_few_runs:
            cautions.insert(0, f"N = {self.runs} is too small to promise anything useful.")
        elif self.miss_bound.vacuous:
            cautions.insert(0, "The bound is vacuous: nearly every step misses.")
        left_out = [f"{each}." for each in self.excluded[:10]]
        if len(self.excluded) > 10:
            left_out.append(f"And {len(self.excluded) - 10} more.")
        return {
            "Warnings": cautions,
            "Promised": promised,
            "Assumed": assumed,
            "Not counted as new evidence": left_out,
            "To tighten it": [
                f"At the same miss rate, {self.runs_needed} {unit}s in all would bring the bound "
                f"within {100 * self.margin:g} percentage points of it."
            ],
        }

    def __repr__(self) -> str:
        lines = textwrap.wrap(self.statement, 80)
        for title, entries in self._sections().items():
            lines += ["", title] if entries else []
            for entry in entries:
                lines += textwrap.wrap(entry, 80, initial_indent="- ", subsequent_indent="  ")
        return "\n".join(lines)

    def as_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        names = ["runs", "miss_rate", "miss_rate_bound", "risk_bound", "tolerance", "warmup"]
        names += ["margin", "runs_needed", "too_few_runs", "statement", "excluded", "warnings"]
        return {name: getattr(self, name) for name in names} | {
            "tau": self.miss_bound.tau,
            "tolerance_limit": self.tolerance_limit.value,
            "tolerance_share": self.tolerance_limit.details["share"],
            "losses": self.losses.tolist(),
        }

    def report(self, path: PathLike, files: Iterable[PathLike] = ()) -> None:
        """Write one self-contained HTML page, with the checksums of ``files``."""
        from .report import write_report

        write_report(self, path, list(files))
