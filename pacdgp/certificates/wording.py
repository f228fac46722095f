"""A certificate in plain words. Every promised number is rounded once, and to the safe side."""

from __future__ import annotations

import textwrap
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._checks import Array
from ..bounds import Bound

if TYPE_CHECKING:
    from .certificate import Certificate

HEADLINE_LEVEL = 0.05  # without a tolerance, the statement quotes the first level from here up
MOST_NAMED_REPEATS = 5
METHODS = {
    "Product bound": "the product bound for independent losses between 0 and 1",
    "Anytime bound": "a mixture of bets, which holds at every number of runs",
    "Clopper–Pearson bound": "the exact binomial (Clopper–Pearson) limit",
}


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


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _after_warmup(found: Certificate) -> str:
    return f" after a warm-up of {_counted(found.warmup, 'step')}" if found.warmup else ""


def _prediction(found: Certificate) -> str:
    verb = "predicted" if found.subject.predicted or found.unit == "row" else "simulated"
    return f"the {verb} {found.subject.signal or 'output'}"


def _new(found: Certificate) -> str:
    """The runs that the promises are about."""
    if found.blocks:
        return f"new stretches of {_counted(found.blocks.length, 'step')}"
    return f"new {found.unit}s{' under this input' if found.one_input else ''}"


def _miss_claim(found: Certificate, tolerance: str, share: str) -> str:
    misses = f"{_prediction(found)} misses by more than {tolerance} in at most {share} of"
    if found.unit == "row":
        return f"{misses} new rows"
    return f"in {_new(found)}, {misses} the steps{_after_warmup(found)}, on average"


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
        return f"{_counted(found.runs, 'block')} of one record and {stated}"
    if found.grouped:
        return f"{found.runs:,} independent inputs in {found.runs_given:,} runs"
    return _counted(found.runs, f"independent {found.unit}")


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
            f"In at least {percent(share, ROUND_FLOOR)} of {_new(found)}, {_prediction(found)} is "
            f"off by at most {width}{throughout}."
        )
        for share, width in widths
    ]
    if found.risk and not found.risk.vacuous:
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
    return f"{alone} {joint} For {_confidence(found.tau)} together, set tau to {cure} beforehand."


def assumptions(found: Certificate) -> list[str]:
    if is_one_record(found):
        return []
    units = "record" if found.blocks else f"{found.unit}s"
    if found.blocks:
        assumed = [
            "The system and its inputs are stationary, and stay so.",
            f"They forget their past with a mixing time of at most {found.blocks.mixing_time:g} "
            "steps: β(g) ≤ exp(−g/mixing time). The user stated this. The record cannot prove it.",
            "The model was trained on data that are independent of this record.",
        ]
    else:
        assumed = [
            f"The {units} are independent, and the {units} to come arise in the same way: from the "
            "same system, with inputs that are chosen in the same way."
        ]
    if found.one_input:
        same = "predictions, and so presumably input" if found.subject.predicted else "input"
        assumed.append(f"All runs had the same {same}. Nothing is promised for any other input.")
    if found.grouped:
        assumed.append("How often an input was repeated did not depend on the results.")
    if found.subject.predicted:
        assumed.append("The predictions were made in the same way as they will be in use.")
    elif found.warmup:
        assumed.append(
            f"Each simulation is given the first {_counted(found.warmup, 'measured output')}, and "
            "then only the inputs. Nothing is promised for those steps, or without them."
        )
    settings = "" if found.tolerance is None else ", the tolerance"
    assumed.append(
        f"The model{settings} and all other settings were fixed before anyone looked at the {units}."
    )
    if found.anytime:
        assumed.append(
            f"No {found.unit} was left out for its result. You may add more at any time."
        )
    elif found.blocks:
        assumed.append("So was the record's length: it was not cut or extended for its results.")
    else:
        assumed.append(
            f"So was the number of {units}: none was added or left out because of the results."
        )
    return assumed


def counting_matters(counted: int, given: int, miss_bounds: list[Bound], unit: str) -> list[str]:
    """A warning if it matters much whether repeats count. The bounds go from strict to as given."""
    values = [bound.value for bound in miss_bounds]
    if not (given > 1.25 * counted or (values and max(values) > 1.25 * min(values))):
        return []
    text = f"Repeats matter here: the {given:,} {unit}s count as only {counted:,}."
    if miss_bounds:
        strict, as_given = (percent(miss_bounds[end].terms["mean_loss"]) for end in (0, -1))
        text += f" The measured miss rate is then {strict}, and {as_given} if all count."
    return [f"{text} Each promise is the weaker of what the two ways give."]


def cautions(found: Certificate) -> list[str]:
    if found.too_few_runs:
        return [f"N = {found.runs} is too small to promise anything useful.", *found.warnings]
    if found.miss_bound and found.miss_bound.vacuous:
        return ["The bound is vacuous: nearly every step misses.", *found.warnings]
    return list(found.warnings)


def not_counted(found: Certificate) -> list[str]:
    named = found.excluded[:MOST_NAMED_REPEATS]
    lines = [f"{each}." for each in named]
    if more := len(found.excluded) - len(named):
        lines.append(f"And {more:,} more.")
    if found.grouped:
        lines.append("Runs with the same input were averaged, and count as one.")
    if lines:
        lines.append("The promises also hold if these repeats are honest and should have counted.")
    return lines


def advice(found: Certificate) -> list[str]:
    if is_one_record(found):
        return [
            "Measure several independent runs. Or, if you know how fast the system and its inputs "
            "forget their past, state that as the mixing time (--mixing-time STEPS)."
        ]
    units = "inputs" if found.grouped else f"{found.unit}s"
    lines = []
    if found.runs_needed is not None and found.runs_needed > found.runs:
        lines.append(
            f"If further {units} look like these, about {found.runs_needed:,} would bring the bound "
            f"within {100 * found.margin:g} percentage points of the measured rate."
        )
    if found.band is None:
        lines.append(
            f"A band that holds {percent(found.coverage, ROUND_FLOOR)} of {_new(found)} needs "
            f"{found.runs_for_band:,} {units}, or a lower coverage."
        )
    if lines and not found.anytime and not found.blocks:
        lines.append(
            f"Fix the new number first, and measure afresh. To add {units} until the bound is good "
            "enough, certify with --anytime from the start."
        )
    return lines


def about(found: Certificate) -> dict[str, str]:
    subject = found.subject
    unit = f"in {subject.unit}" if subject.unit else "in the data's own unit, which was not stated"
    evidence = _counted(found.runs_given, found.unit)
    if found.blocks:
        evidence += f" of {found.blocks.length} steps, {found.blocks.gap:,} apart, from one record"
    origin = "another program's predictions" if subject.predicted else subject.design
    rows = {
        "Signal": f"{subject.signal or 'The output'}, {unit}",
        "Model": f"{subject.model}: {origin}" if subject.model else origin,
        "Trained on": subject.training,
        "Tested on": f"{evidence} of {subject.steps}" if subject.steps else evidence,
        "Inputs seen": subject.inputs,
        "Conditions": subject.conditions,
    }
    return {title: text for title, text in rows.items() if text}


def method(found: Certificate) -> str:
    if is_one_record(found):
        return ""
    text = (
        f"Confidence is the chance, over the measured {found.unit}s, that a statement made in this "
        "way is true. No law is assumed for the errors"
    )
    text += ", except where a statement names one." if found.risk else "."
    if found.miss_bound:
        text += f" The miss rate's bound is {METHODS[found.miss_bound.name]}."
    return text


def _wrapped(text: str, marker: str) -> list[str]:
    return textwrap.wrap(text, 80, initial_indent=marker, subsequent_indent=" " * len(marker))


def as_text(found: Certificate) -> str:
    promised = []
    for number, promise in enumerate(promises(found), 1):
        promised += _wrapped(promise.text, f"{number}. ")
        if promise.table:
            table = [("Share of misses", "Certified tolerance", "Measured"), *promise.table]
            promised += [f"   {a:>15}  {b:>20}  {c:>12}" for a, b, c in table]

    def listed(entries: list[str]) -> list[str]:
        return [line for entry in entries for line in _wrapped(entry, "- ")]

    sections = {
        "Warnings": listed(cautions(found)),
        "About": listed([f"{title}: {text}" for title, text in about(found).items()]),
        "Promised": promised + _wrapped(together(found), ""),
        "Assumed": listed(assumptions(found)),
        "Not counted as new evidence": listed(not_counted(found)),
        "To tighten it": listed(advice(found)),
    }
    lines = _wrapped(statement(found), "")
    for title, entries in sections.items():
        lines += ["", title, *entries] if entries else []
    return "\n".join(lines)
