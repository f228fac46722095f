"""From a model and measured runs to a certificate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from warnings import catch_warnings, simplefilter

import numpy as np

from .. import bounds
from .._checks import InputError, positive, probability, whole_number
from ..datasets.records import Record
from ..predictions import is_recurrent
from ..protocols import Model
from . import doubts
from .blocks import DEPENDENCE_SHARE
from .certificate import Certificate
from .counting import Counting, Prover, countings
from .evidence import (
    Evidence,
    GivenRuns,
    block_evidence,
    given_records,
    row_evidence,
    series_evidence,
    share_training_inputs,
    single_runs,
)
from .remarks import counting_matters
from .subject import describe, legible


def _is_by_row(model: Model | None, rows: bool) -> bool:
    if model is None:
        return rows
    if not isinstance(getattr(model, "record", None), Record):
        raise InputError(f"certify takes a pacdgp model, not a {type(model).__name__}.")
    if rows and is_recurrent(model):
        raise InputError("A recurrent model's rows are steps in time, so rows does not apply.")
    return not is_recurrent(model)


def _check_combination(
    by_row: bool, warmup: int, anytime: bool, mixing_time: float | None, block: int | None
) -> None:
    if by_row and (warmup or mixing_time is not None):
        raise InputError("Independent rows have no state, so warmup and mixing_time do not apply.")
    if mixing_time is None and block is not None:
        raise InputError("block applies only with a mixing time.")
    if mixing_time is not None and anytime:
        raise InputError("The blocks depend on the record's length, so anytime does not apply.")


def _gaussian_risk(
    model: Model, runs: list[Record], tau: float
) -> tuple[bounds.Bound | None, list[str]]:
    """G3, if the runs have the training inputs, and the reasons to doubt it."""
    if not share_training_inputs(model, runs):
        return None, []
    try:
        moments = model.moments()
    except InputError:  # that is no reason to lose the other statements
        return None, ["The Gaussian risk bound was left out: the dense covariance is too large."]
    with catch_warnings():
        simplefilter("ignore")  # the certificate carries them
        risk = bounds.risk(moments, runs=np.column_stack([run.y for run in runs]), tau=tau)
    return risk, [
        f"Of the Gaussian risk bound only, which is not promised: {each}" for each in risk.warnings
    ]


def _group_labels(counting: Counting, labels: list[str]) -> tuple[str, ...]:
    _, firsts, sizes = np.unique(counting.groups, return_index=True, return_counts=True)
    return tuple(
        labels[first] + (f" and {size - 1} more with its input" if size > 1 else "")
        for first, size in zip(counting.members[firsts], sizes, strict=True)
    )


def _measured_tolerances(
    evidence: Evidence, counting: Counting, levels: list[float]
) -> dict[float, float]:
    """The quantiles of the errors, where each counted run has the same weight."""
    sizes = evidence.sizes
    per_run = np.zeros(len(sizes.lengths))
    per_run[counting.members] = 1 / np.bincount(counting.groups)[counting.groups] / counting.size
    order = np.argsort(sizes.values)
    below = np.cumsum(np.repeat(per_run / sizes.lengths, sizes.lengths)[order])
    ranks = np.searchsorted(below, 1 - np.array(levels) - 1e-9)
    return dict(zip(levels, sizes.values[order][ranks].tolist(), strict=True))


def certify(
    model: Model | None,
    runs: GivenRuns,
    *,
    tolerance: float | None = None,
    tau: float = 0.05,
    warmup: int = 0,
    margin: float = 0.05,
    labels: Sequence[str] | None = None,
    miss_level: float | None = None,
    coverage: float = 0.9,
    anytime: bool = False,
    mixing_time: float | None = None,
    block: int | None = None,
    rows: bool = False,
) -> Certificate:
    """Bound how often a model misses on new runs, from N measured ones. Any noise will do.

    Copies of the training record, or of each other, are named and do not add to N. Nor do repeats
    of an input, unless all runs have the same one. Fix every argument before you look at the runs.

    Args:
        model: A trained model, which has not seen the runs. For another program's predictions,
            give None, and each run as a pair (predicted, measured).
        runs: A list of pairs (u, y) or of records, of any lengths; one whose y is (T, runs); or
            files or a folder. For a static model, each row is one run.
        tolerance: An error above this, in the data's units, is a miss. With it or without, the
            certificate lists the tolerance that it can certify at each miss level.
        tau: The probability with which each statement may fail.
        warmup: The first outputs of each run that set the simulation's state, and are not scored.
        margin: The certificate says how many runs would bring the bound this close to the rate.
        labels: A name for each entry of ``runs``.
        miss_level: List the tolerance for this one share of misses. That is tighter.
        coverage: The share of new runs that the band must hold whole.
        anytime: Make statements that hold at every N at once, so that you may add runs, look
            again, and stop when you like.
        mixing_time: For one long record: the steps in which its dependence on the past falls by a
            factor e. The record cannot prove this, so you must know it from elsewhere.
        block: The steps in each block of that record. By default, the warm-up and one mixing time.
        rows: Without a model: each row is an independent case, and not a step in time.
    """
    tolerance = None if tolerance is None else positive("tolerance", tolerance)
    miss_level = None if miss_level is None else probability("miss_level", miss_level)
    tau = probability("tau", tau)
    warmup = whole_number("warmup", warmup, 0)
    margin = probability("margin", margin)
    coverage = probability("coverage", coverage)
    if coverage == 1:
        raise InputError("coverage must be below 1: no number of runs vouches for all others.")
    by_row = _is_by_row(model, rows)
    _check_combination(by_row, warmup, anytime, mixing_time, block)

    records = given_records(model, runs)
    singles, names = single_runs(model, records, labels)
    names = [legible(name) for name in names]
    blocks = None
    if by_row:
        evidence = row_evidence(model, singles)
    elif mixing_time is None:
        evidence = series_evidence(model, singles, names, warmup)
    else:
        mixing_time = positive("mixing_time", mixing_time)
        evidence, blocks = block_evidence(model, singles, warmup, mixing_time, block, tau)
    unit = "row" if by_row else "block" if blocks else "run"

    ways = countings(len(evidence.labels), evidence.repeats, evidence.same_input)
    prover = Prover(ways, tau * (1 - DEPENDENCE_SHARE) if blocks else tau, anytime)
    counted, sizes = ways[0], evidence.sizes
    rule = prover.rule(counted, sizes)
    is_one_record = unit == "run" and counted.size == 1

    losses = miss_bound = runs_needed = None
    miss_bounds = []
    if tolerance is not None:
        losses = counted.average(sizes.shares_above(tolerance))
        miss_bounds = prover.miss_bounds(sizes, tolerance)
        miss_bound = replace(max(miss_bounds, key=lambda bound: bound.value), tau=tau)
        runs_needed = bounds.runs_needed(margin, tau=prover.tau, losses=losses, bound=rule)
    curve = (
        prover.curve(sizes) if miss_level is None else {miss_level: prover.limit(sizes, miss_level)}
    )
    tolerances = {level: each for level, each in curve.items() if each < math.inf}
    band = prover.limit(evidence.band_scores, 1 - coverage)

    warnings = counting_matters(counted.size, ways[-1].size, miss_bounds, unit)
    warnings += doubts.mixed_conventions(records if model is None else [*records, model.record])
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = counted.average(evidence.errors.means())
        warnings += doubts.drift(counted.average(sizes.means()), offsets, unit)
    if unit == "run":
        warnings += doubts.joined_pieces(evidence.new_runs)
    risk = None
    if unit == "run" and model is not None:
        risk, risk_warnings = _gaussian_risk(model, evidence.new_runs, prover.tau_at(counted.size))
        warnings = risk_warnings + warnings

    return Certificate(
        tolerance=tolerance,
        tau=tau,
        warmup=warmup,
        anytime=bool(anytime),
        unit=unit,
        labels=_group_labels(counted, evidence.labels),
        losses=losses,
        largest_errors=counted.worst(sizes.largest()),
        miss_bound=miss_bound,
        miss_level=miss_level,
        tolerances=tolerances,
        measured_tolerances=_measured_tolerances(evidence, counted, list(tolerances)),
        tolerance_limit=replace(prover.tolerance_limit(sizes), tau=tau),
        coverage=coverage,
        band=band if band < math.inf else None,
        runs_for_band=bounds.runs_needed(1 - coverage, tau=prover.tau, losses=[0], bound=rule),
        risk=risk,
        margin=margin,
        runs_needed=runs_needed,
        runs_given=counted.members.size + len(evidence.excluded),
        one_input=evidence.same_input is not None
        and counted.size > 1
        and not evidence.same_input.any(),
        grouped=counted.is_grouped,
        blocks=blocks,
        record_errors=evidence.errors.of_runs(counted.members) if is_one_record else None,
        subject=describe(model, records, evidence.new_runs if unit == "run" else singles, by_row),
        excluded=evidence.excluded,
        warnings=tuple(warnings),
    )
