"""A certificate's numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace

import numpy as np

from .._checks import Array
from .._files import PathLike
from ..bounds import Bound, anytime
from ..bounds.result import plain
from . import remarks, wording
from .blocks import Blocks
from .subject import Subject, legible

USELESS = 0.5  # a bound above this for want of runs promises nothing worth saying


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Certificate:
    """What ``certify`` found. Print it for the plain words.

    The measured numbers count a repeated run once, and runs with a repeated input as one. The
    bounds also hold if those repeats are honest. Without a ``tolerance``, all that depends on it
    is None.

    Attributes:
        unit: What is counted: ``"run"``, ``"row"``, or a ``"block"`` of one record.
        labels: The name of each counted run.
        losses: Its share of steps that miss by more than ``tolerance``.
        largest_errors: Its largest absolute error, in the data's units.
        miss_bound: The bound on the expected loss.
        tolerances: For each miss level within reach, the smallest tolerance that is certified.
        measured_tolerances: For the same levels, the tolerance that the runs themselves kept.
        tolerance_limit: G6 on the largest errors.
        band: A share ``coverage`` of new runs stays within this many of the model's standard
            deviations, at every step. Without a model it is in the data's units. It is None with
            fewer than ``runs_for_band`` runs.
        risk: G3, if the runs share the training inputs. Otherwise None.
        runs_needed: The N that would bring the bound within ``margin`` of the measured miss rate.
        runs_given: The number of runs before any repeats were set aside.
        one_input: Whether all runs have the same input. The promises then cover no other.
        grouped: Whether runs with the same input were averaged, so that ``runs`` counts inputs.
        blocks: How one record was cut, if a mixing time was stated.
        record_errors: If there is just one run, measured minus predicted at each scored step.
        subject: The names of the signal, its unit, the model and its training data.
        excluded: The runs that do not add to N, and why.
        warnings: Signs that an assumption fails.
    """

    tolerance: float | None
    tau: float
    warmup: int
    anytime: bool
    unit: str
    labels: tuple[str, ...]
    losses: Array | None
    largest_errors: Array
    miss_bound: Bound | None
    miss_level: float | None
    tolerances: dict[float, float]
    measured_tolerances: dict[float, float]
    tolerance_limit: Bound
    coverage: float
    band: float | None
    runs_for_band: int
    risk: Bound | None
    margin: float
    runs_needed: int | None
    runs_given: int
    one_input: bool
    grouped: bool
    blocks: Blocks | None
    record_errors: Array | None
    subject: Subject
    excluded: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def runs(self) -> int:
        """The number of runs that were counted."""
        return len(self.labels)

    @property
    def miss_rate(self) -> float | None:
        """The mean of ``losses``."""
        return None if self.losses is None else float(self.losses.mean())

    @property
    def miss_rate_bound(self) -> float | None:
        """The value of ``miss_bound``."""
        return self.miss_bound.value if self.miss_bound else None

    @property
    def risk_bound(self) -> float | None:
        """The value of G3, if it applies."""
        return self.risk.value if self.risk else None

    @property
    def too_few_runs(self) -> bool:
        """Whether even runs without a miss would leave the bound above one half."""
        if self.anytime:
            return anytime(np.zeros(self.runs), tau=self.tau).value >= USELESS
        return 1 - self.tolerance_limit.details["share"] >= USELESS

    @property
    def statement(self) -> str:
        """The main finding, to quote."""
        return wording.statement(self)

    @property
    def promises(self) -> tuple[str, ...]:
        """Each statement that is made. Each may fail with probability ``tau``, on its own."""
        return tuple(promise.text for promise in wording.promises(self))

    @property
    def joint_confidence(self) -> float:
        """A probability with which all ``promises`` hold together."""
        return max(0.0, 1 - len(self.promises) * self.tau)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the promises take for granted."""
        return tuple(remarks.assumptions(self))

    def described(
        self,
        *,
        signal: str | None = None,
        unit: str | None = None,
        model: str | None = None,
        conditions: str | None = None,
    ) -> Certificate:
        """A copy that names the signal, its unit, the model, or how the runs were measured."""
        old = self.subject
        subject = replace(
            old,
            signal=legible(signal or old.signal),
            unit=legible(unit or old.unit),
            model=legible(model or old.model),
            conditions=legible(conditions or old.conditions),
        )
        return replace(self, subject=subject)

    def __repr__(self) -> str:
        return remarks.as_text(self)

    def as_dict(self) -> dict[str, object]:
        """Plain values that JSON can hold."""
        names = (
            "runs", "runs_given", "miss_rate", "miss_rate_bound", "risk_bound", "tolerance", "tau",
            "warmup", "anytime", "one_input", "grouped", "coverage", "band", "margin", "runs_needed",
            "too_few_runs", "statement", "promises", "joint_confidence", "assumptions", "excluded",
            "warnings", "losses",
        )  # fmt: skip
        content = {name: getattr(self, name) for name in names} | {
            "method": self.miss_bound and self.miss_bound.name,
            "tolerance_limit": self.tolerance_limit.value,
            "tolerance_share": self.tolerance_limit.details["share"],
            "tolerances": [
                {"miss_level": level, "tolerance": each} for level, each in self.tolerances.items()
            ],
            "blocks": self.blocks and asdict(self.blocks),
            "subject": asdict(self.subject),
        }
        return plain(content) | {"excluded": self.excluded, "warnings": self.warnings}

    def report(self, path: PathLike, files: Iterable[PathLike] = ()) -> None:
        """Write one self-contained HTML page, with the checksums of ``files``."""
        from .report import write_report

        write_report(self, path, list(files))
