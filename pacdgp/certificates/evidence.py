"""From a model and measured runs to a certificate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtr, chdtrc

from .. import bounds
from .._checks import Array, InputError, positive, probability, whole_number
from ..datasets.records import Record, as_record, output_runs
from ..predictions import is_recurrent, predict_rows
from .certificate import Certificate
from .copies import TRAINING, repeated_rows, repeated_series

FALSE_ALARM = 1e-3  # the chance of a warning about scatter or drift when all is well


def _single_runs(
    model: Any, runs: Any, labels: Sequence[str] | None
) -> tuple[list[Record], list[str]]:
    """One record per run, with its inputs in the model's order, and a label for each."""
    parts = [runs] if isinstance(runs, Record | tuple) else list(runs)
    if isinstance(runs, tuple) and all(isinstance(each, Record | tuple) for each in runs):
        parts = list(runs)
    if not parts:
        raise InputError("There are no runs to certify with.")
    records, names, wanted = [], [], model.record.input_names
    for index, record in enumerate(map(as_record, parts)):
        u = record.u
        if wanted and set(wanted) <= set(record.input_names):
            u = u[:, [record.input_names.index(name) for name in wanted]]
        for column, y in enumerate(output_runs(record), 1):
            records.append(Record(u, y))
            suffix = f", run {column}" if record.y.ndim > 1 else ""
            names.append(labels[index] + suffix if labels else f"run {len(records)}")
    return records, names


def _simulation_errors(
    model: Any, runs: list[Record], labels: list[str], warmup: int
) -> list[Array]:
    means: dict[tuple, Array] = {}
    errors = []
    for run, label in zip(runs, labels, strict=True):
        if len(run) <= warmup:
            raise InputError(f"{label} has {len(run)} steps, so a warm-up of {warmup} leaves none.")
        key = (len(run), run.u.tobytes(), run.y[:warmup].tobytes())
        if key not in means:
            means[key] = model.simulate(run.u, start="fresh", warmup=run.y[:warmup]).mean
        errors.append((run.y - means[key])[warmup:])
    return errors


def _scatter_warnings(moments: bounds.Moments, y: Array) -> list[str]:
    """Test the runs' total scatter, and the scatter of their averages, against the covariance C."""
    block, degrees = moments.blocks[-1], y.shape[1] - 1
    if not degrees:
        return ["One run shows no scatter, so the covariance that G3 assumes was not checked."]
    spread = (y - y.mean(axis=1, keepdims=True))[-block.states :] / moments.scale
    law = block.covariance
    at_rest = law.resolvent(0.0)
    assert at_rest is not None
    # The total is a weighted χ², matched here in mean and variance; the averages are an exact χ².
    tests = {
        "scatter": (np.sum(spread**2) / law.trace, degrees * law.trace**2 / law.trace_of_square),
        "run-to-run offset": (np.sum(spread.sum(axis=0) ** 2) / at_rest.form[0, 0], degrees),
    }
    found = []
    for name, (total, freedom) in tests.items():
        ratio = total / degrees
        if min(chdtr(freedom, ratio * freedom), chdtrc(freedom, ratio * freedom)) < FALSE_ALARM / 4:
            found.append(
                f"The runs' {name} has {ratio:.3g} times the variance of the model's covariance. "
                "That contradicts what G3 assumes, so do not rely on it. G5 and G6 are not affected."
            )
    return found


def _gaussian_risk(model: Any, y: Array, tau: float) -> tuple[bounds.Bound | None, list[str]]:
    try:
        moments = model.moments()
    except InputError:  # the covariance is too large, which is no reason to lose G5 and G6
        return None, ["G3 was left out, because the model's dense covariance is too large."]
    return bounds.risk(moments, runs=y, tau=tau), _scatter_warnings(moments, y)


def _drift_warnings(errors: list[Array]) -> list[str]:
    from scipy.stats import kendalltau

    sizes = [np.mean(each**2) for each in errors]
    if len(sizes) < 8 or not np.ptp(sizes):
        return []
    trend = kendalltau(np.arange(len(sizes)), sizes)
    direction = "grows" if trend.statistic > 0 else "shrinks"
    message = (
        f"The error {direction} with run order. If the system drifts, nothing here is promised."
    )
    return [message] if trend.pvalue < FALSE_ALARM else []


def share_training_inputs(model: Any, runs: list[Record]) -> bool:
    u = model.record.u
    slack = 1e-4 * u.std(axis=0) + 1e-6 * np.abs(u)
    return all(run.u.shape == u.shape and (np.abs(run.u - u) <= slack).all() for run in runs)


def certify(
    model: Any,
    runs: Any,
    *,
    tolerance: float,
    tau: float = 0.05,
    warmup: int = 0,
    margin: float = 0.05,
    labels: Sequence[str] | None = None,
) -> Certificate:
    """Bound how often a model misses on new runs, from N measured ones. Any noise will do.

    Copies of the training record, or of each other, are left out and named.

    Args:
        model: A trained model, which has not seen the runs.
        runs: A list of pairs (u, y) or of records, of any lengths; or one whose y is (T, runs).
            For a static model, each row is one run.
        tolerance: An error above this, in the data's units, is a miss. Fix it before you look.
        tau: The probability with which each statement may fail.
        warmup: The first outputs of each run that set the simulation's state, and are not scored.
        margin: The certificate says how many runs would bring the bound this close to the rate.
        labels: A name for each entry of ``runs``.
    """
    tolerance, tau = positive("tolerance", tolerance), probability("tau", tau)
    warmup, margin = whole_number("warmup", warmup, 0), probability("margin", margin)
    if not hasattr(model, "record"):
        raise InputError(f"certify takes a pacdgp model, not a {type(model).__name__}.")
    records, names = _single_runs(model, runs, labels)
    if is_recurrent(model):
        repeats = repeated_series(model.record, records)
    else:
        if warmup:
            raise InputError("A static model has no state, so warmup does not apply.")
        if len({id(record.u) for record in records}) < len(records):
            raise InputError("A static model takes one output per row: rows must be independent.")
        for record in records:
            model._input_scaling.inputs("X", record.u, ())
        rows = Record(np.vstack([r.u for r in records]), np.concatenate([r.y for r in records]))
        repeats = repeated_rows(model.record, rows)
        names = [f"row {index + 1}" for index in range(len(rows))]
    excluded = tuple(
        f"{names[index]} repeats {'the training data' if source == TRAINING else names[source]}"
        for index, source in sorted(repeats.items())
    )
    if not (kept := [index for index in range(len(names)) if index not in repeats]):
        raise InputError(f"There is no new evidence: {'; '.join(excluded[:3])}.")
    names, risk, warnings = [names[index] for index in kept], None, list[str]()

    if is_recurrent(model):
        records = [records[index] for index in kept]
        errors = _simulation_errors(model, records, names, warmup)
        if share_training_inputs(model, records):
            risk, warnings = _gaussian_risk(model, np.column_stack([run.y for run in records]), tau)
    else:
        errors = list((rows.y[kept] - predict_rows(model, rows.u[kept]).mean)[:, None])

    losses = np.array([np.mean(np.abs(each) > tolerance) for each in errors])
    worst = np.array([np.abs(each).max() for each in errors])
    return Certificate(
        tolerance=tolerance,
        warmup=warmup,
        unit="run" if is_recurrent(model) else "row",
        labels=tuple(names),
        losses=losses,
        largest_errors=worst,
        miss_bound=bounds.distribution_free(losses, tau=tau),
        tolerance_limit=bounds.tolerance_limit(worst, tau=tau),
        risk=risk,
        margin=margin,
        runs_needed=bounds.runs_needed(margin, tau=tau, mean_loss=math.fsum(losses) / len(losses)),
        excluded=excluded,
        warnings=(*warnings, *_drift_warnings(errors)),
    )
