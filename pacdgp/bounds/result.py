"""What every bound returns."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Bound:
    """A bound at one N, or at an array of them. Numbers then have the shape of ``n``.

    Attributes:
        name: Which statement this is.
        value: The bound. It is the sum of ``terms``, and may be ∞.
        terms: The parts of the value, by name.
        quantity: What is bounded: ``"gap"``, ``"absolute gap"``, ``"risk"``, ``"excess risk"``, or
            a run's ``"score"``.
        n: The number of runs.
        tau: The probability with which the statement may fail.
        temperature: λ, or None where the statement has none.
        guarantee: True only for a proven statement on exact moments.
        assumptions: What the statement takes for granted.
        holds_for: ``"every"`` posterior, a ``"fixed"`` one, or the ``"gibbs"`` posterior.
        output_only: Whether the quantity leaves out the hidden layers.
        see_instead: For a printed statement, the function with a proven counterpart.
        condition_met: For a statement that rests on Eq. (18), whether this posterior meets the
            condition under which it does hold. None where no such condition is known.
        details: Other numbers met on the way.
        notes: Remarks on this evaluation, such as where the runs came from.
    """

    name: str
    value: Any
    terms: dict[str, Any]
    quantity: str
    n: Any
    tau: float
    temperature: Any
    guarantee: bool
    assumptions: tuple[str, ...]
    holds_for: str = "every"
    output_only: bool = False
    see_instead: str | None = None
    condition_met: Any = None
    details: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def vacuous(self) -> Any:
        """Whether the bound says nothing: it is ∞, or the largest value its quantity can take."""
        return np.asarray(self.value >= self.details.get("ceiling", np.inf))[()]

    def as_dict(self) -> dict[str, Any]:
        """The fields as plain values that JSON can hold. ∞ becomes None."""
        names = [each.name for each in fields(self)] + ["vacuous"]
        return {name: plain(getattr(self, name)) for name in names}

    def __repr__(self) -> str:
        def show(number: Any) -> str:
            flat = np.ravel(number)
            return " … ".join(f"{each:.6g}" for each in (flat if len(flat) < 2 else flat[[0, -1]]))

        setting = f"N = {show(self.n)}, τ = {self.tau:g}"
        if self.temperature is not None:
            setting += f", λ = {show(self.temperature)}"
        lines = [f"{self.name}: {self.quantity} ≤ {show(self.value)}   ({setting})"]
        lines += [f"  {name:<16}{show(term):>14}" for name, term in self.terms.items()]
        remarks = ["This is a guarantee." if self.guarantee else "This is not a guarantee."]
        if np.any(self.vacuous):
            remarks.append("It is vacuous." if np.all(self.vacuous) else "It is vacuous at some N.")
        if self.condition_met is not None:
            verb = "meets" if np.all(self.condition_met) else "does not meet"
            remarks.append(f"This posterior {verb} the condition under which the statement holds.")
        if self.see_instead:
            remarks.append(f"For a proven counterpart, see `{self.see_instead}`.")
        return "\n".join([*lines, *textwrap.wrap(" ".join([*remarks, *self.notes]), 80)])


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
