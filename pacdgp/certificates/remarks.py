"""What a certificate says around its promises, and the whole of it as text."""

from __future__ import annotations

import textwrap
from decimal import ROUND_FLOOR
from typing import TYPE_CHECKING

from ..bounds import Bound
from .wording import counted, is_one_record, percent, promises, runs_to_come, statement, together

if TYPE_CHECKING:
    from .certificate import Certificate

MOST_NAMED_REPEATS = 5
METHODS = {
    "Product bound": "the product bound for independent losses between 0 and 1",
    "Anytime bound": "a mixture of bets, which holds at every number of runs",
    "Clopper–Pearson bound": "the exact binomial (Clopper–Pearson) limit",
}


def assumptions(found: Certificate) -> list[str]:
    if is_one_record(found):
        return []
    units = "record" if found.blocks else f"{found.unit}s"
    if found.blocks:
        assumed = [
            "The system and its inputs are stationary, and stay so.",
            f"They forget their past with a mixing time of at most {found.blocks.mixing_time:g} "
            "steps: stretches that lie g steps apart are within exp(−g/mixing time) of independent "
            "(β-mixing). The user stated this. The record cannot prove it.",
            "The model was trained on data that are independent of this record.",
        ]
    else:
        assumed = [
            f"The {units} are independent, and the {units} to come arise in the same way: from the "
            "same system, with inputs, a length and a starting state that are chosen in the same way."
            if found.unit == "run"
            else "The rows are independent, and the rows to come arise in the same way: from the same "
            "system, with inputs that are chosen in the same way."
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
            f"Each simulation is given the first {counted(found.warmup, 'measured output')}, and "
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


def counting_matters(strict: int, given: int, miss_bounds: list[Bound], unit: str) -> list[str]:
    """A warning if it matters much whether repeats count. The bounds go from strict to as given."""
    values = [bound.value for bound in miss_bounds]
    if not (given > 1.25 * strict or (values and max(values) > 1.25 * min(values))):
        return []
    text = f"Repeats matter here: the {given:,} {unit}s count as only {strict:,}."
    if miss_bounds:
        without, with_all = (percent(miss_bounds[end].terms["mean_loss"]) for end in (0, -1))
        text += f" The measured miss rate is then {without}, and {with_all} if all count."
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
            f"A band that holds {percent(found.coverage, ROUND_FLOOR)} of {runs_to_come(found)} needs "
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
    evidence = counted(found.runs_given, found.unit)
    if found.blocks:
        evidence += (
            f" of {found.blocks.length} steps, {found.blocks.gap:,} steps apart, from one record"
        )
    origin = "another program's predictions" if subject.predicted else subject.design
    rows = {
        "Signal": f"{subject.signal or 'The output'}, {unit}",
        "Model": f"{subject.model}: {origin}" if subject.model else origin,
        "Trained on": subject.training,
        "Tested on": f"{evidence} of {subject.steps}" if subject.steps else evidence,
        "Inputs tested": subject.inputs,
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
    text += ", except where a statement names one." if found.risk and found.risk.guarantee else "."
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
            table = [("Share of misses", "Certified tolerance", "Seen in the test"), *promise.table]
            promised += [f"   {a:>15}  {b:>20}  {c:>17}" for a, b, c in table]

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
