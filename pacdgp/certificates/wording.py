"""A certificate's promises in plain words. Each number is rounded once, and to the safe side."""

from __future__ import annotations

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._checks import Array

if TYPE_CHECKING:
    from .certificate import Certificate

HEADLINE_LEVEL = 0.05  # without a tolerance, the statement quotes the first level from here up


class Promise(NamedTuple):
    """``table`` has a row per miss level: the level, the certified tolerance, the measured one."""

    text: str
    table: tuple[tuple[str, str, str], ...] = ()


def _rounded(value: float, rounding: str, factor: int = 1) -> str:
    rounded = Context(prec=3, rounding=rounding).multiply(Decimal(repr(float(value))), factor)
    return f"{rounded.normalize():{'f' if abs(rounded.adjusted()) < 7 else 'e'}}"


def percent(share: float, rounding: str = ROUND_HALF_EVEN) -> str:
    return _rounded(share, rounding, 100) + "%"


def percent_at_most(share: float) -> str:
    return percent(share, ROUND_CEILING)


def _confidence(tau: float, statements: int = 1) -> str:
    return f"{(100 * (1 - statements * Decimal(repr(max(tau, 1e-20))))).normalize():f}%"


def _amount(found: Certificate, value: float, rounding: str | None = ROUND_CEILING) -> str:
    """A value of the signal. With no ``rounding`` it is shown as the user gave it."""
    number = f"{value:.15g}" if rounding is None else _rounded(value, rounding)
    return f"{number} {found.subject.unit}".strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _after_warmup(found: Certificate) -> str:
    return f" after a warm-up of {counted(found.warmup, 'step')}" if found.warmup else ""


def _prediction(found: Certificate) -> str:
    verb = "predicted" if found.subject.predicted or found.unit == "row" else "simulated"
    return f"the {verb} {found.subject.signal or 'output'}"


def runs_to_come(found: Certificate) -> str:
    """The runs that the promises are about."""
    if found.blocks:
        return f"new stretches of {counted(found.blocks.length, 'step')}"
    return f"new {found.unit}s{' under this input' if found.one_input else ''}"


def _miss_claim(found: Certificate, tolerance: str, share: str) -> str:
    misses = f"{_prediction(found)} misses by more than {tolerance} in at most {share} of"
    if found.unit == "row":
        return f"{misses} new rows"
    return f"in {runs_to_come(found)}, {misses} the steps{_after_warmup(found)}, on average"


def _main_claim(found: Certificate) -> str | None:
    if found.tolerance is not None and found.miss_bound:
        tolerance = _amount(found, found.tolerance, None)
        return _miss_claim(found, tolerance, percent_at_most(found.miss_bound.value))
    if not found.tolerances:
        return None
    level = min(found.tolerances, key=lambda level: (level < HEADLINE_LEVEL, level))
    return _miss_claim(found, _amount(found, found.tolerances[level]), percent_at_most(level))


def _evidence(found: Certificate) -> str:
    if found.blocks:
        stated = f"a stated mixing time of {found.blocks.mixing_time:g} steps"
        return f"{counted(found.runs, 'block')} of one record and {stated}"
    if found.grouped:
        return f"{found.runs:,} independent inputs in {found.runs_given:,} runs"
    return counted(found.runs, f"independent {found.unit}")


def _what_one_record_shows(found: Certificate, errors: Array) -> str:
    usual = np.quantile(np.abs(errors), 0.95, method="inverted_cdf")
    shown = f"was off by at most {_amount(found, usual)} in 95% of the steps"
    if found.tolerance is not None and found.miss_rate is not None:
        tolerance = _amount(found, found.tolerance, None)
        shown = f"missed by more than {tolerance} in {percent(found.miss_rate)} of the steps"
    return (
        f"In this one record, {_prediction(found)} {shown}{_after_warmup(found)}. Its largest error "
        f"was {_amount(found, np.abs(errors).max())}. That promises nothing about other runs or later "
        "steps, because the steps of a record are not independent."
    )


def is_one_record(found: Certificate) -> bool:
    return found.record_errors is not None


def statement(found: Certificate) -> str:
    if found.record_errors is not None:
        return _what_one_record_shows(found, found.record_errors)
    if (claim := _main_claim(found)) is None:
        return f"From {_evidence(found)}, no tolerance can be certified: that is too few."
    caveat = " Read the warnings before you rely on this." if found.warnings else ""
    return f"With {_confidence(found.tau)} confidence, from {_evidence(found)}: {claim}.{caveat}"


def _sentence(claim: str) -> str:
    return f"{claim[0].upper()}{claim[1:]}."


def promises(found: Certificate) -> list[Promise]:
    if is_one_record(found):
        return []
    made = []
    if found.miss_rate is not None and (claim := _main_claim(found)):
        made.append(Promise(f"{_sentence(claim)} The measured rate is {percent(found.miss_rate)}."))
    if found.tolerances:
        table = tuple(
            (
                percent_at_most(level),
                _amount(found, certified),
                _amount(found, found.measured_tolerances[level], ROUND_HALF_EVEN),
            )
            for level, certified in found.tolerances.items()
        )
        text = _sentence(_miss_claim(found, "the certified tolerance", "the listed share"))
        if len(table) > 1:
            text += " The lines hold together, so you may pick one after looking."
        made.append(Promise(text, table))
    throughout = "" if found.unit == "row" else f" at every step{_after_warmup(found)}"
    limit = found.tolerance_limit
    widths = [(limit.details["share"], _amount(found, limit.value))]
    if found.band is not None and found.subject.predicted:
        widths.append((found.coverage, _amount(found, found.band)))
    elif found.band is not None:
        deviations = f"{_rounded(found.band, ROUND_CEILING)} of the model's standard deviations"
        widths.append((found.coverage, deviations))
    made += [
        Promise(
            f"In at least {percent(share, ROUND_FLOOR)} of {runs_to_come(found)}, {_prediction(found)} is "
            f"off by at most {width}{throughout}."
        )
        for share, width in widths
    ]
    if found.risk and found.risk.guarantee and not found.risk.vacuous:
        made.append(
            Promise(
                "If the noise is Gaussian with the model's own covariance, the expected negative "
                f"log-likelihood of its output layer is at most {_rounded(found.risk.value, ROUND_CEILING)} "
                "nats per run, on standardised data."
            )
        )
    return made


def together(found: Certificate) -> str:
    """Which statements hold together."""
    count = len(promises(found))
    if count < 2:
        return f"This holds with {_confidence(found.tau)} confidence." if count else ""
    alone = f"Each numbered statement holds with {_confidence(found.tau)} confidence on its own."
    joint = "Together they have no assured confidence."
    if count * found.tau < 1:
        subject = "Both" if count == 2 else f"All {count}"
        joint = f"{subject} hold together with at least {_confidence(found.tau, count)}."
    cure = _rounded(found.tau / count, ROUND_FLOOR)
    advice = f"set tau to {cure} beforehand (it is the chance that one statement fails)"
    return f"{alone} {joint} For {_confidence(found.tau)} together, {advice}."
