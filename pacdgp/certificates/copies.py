"""Finding runs that are no new evidence: copies of the training record, or of each other."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from ..datasets.records import Record

LEAST_CHANGES = 8  # two stretches must share this many changes of value to be called the same
TRAINING = -1


def _rounding(values: Array) -> Array:
    """How far each value may be from its original, going by the digits that were saved."""
    with np.errstate(over="ignore", invalid="ignore"):
        exact = (
            d for d in range(13) if np.allclose(np.round(values, d), values, rtol=2e-7, atol=0)
        )
        decimals = next(exact, None)
    return (0.0 if decimals is None else 0.5001 * 10.0**-decimals) + 5e-6 * _variation(values)


def _variation(values: Array) -> Array:
    """Six significant digits are allowed for, unless an offset makes them coarser than the signal."""
    return np.minimum(np.abs(values), 100 * values.std())


def repeated_series(training: Record, runs: list[Record]) -> dict[int, int]:
    """For each run that repeats or overlaps an earlier one, that one's index, or ``TRAINING``."""
    known = list(training.y.reshape(len(training), -1).T)
    series = known + [run.y for run in runs]
    # One array, with NaN after each series. A match that reaches a NaN has run to that one's end.
    pool = np.concatenate([np.append(each, np.nan) for each in series])
    slack = np.concatenate([np.append(_rounding(each), 0) for each in series])
    owner = np.repeat(np.arange(len(series)), [len(each) + 1 for each in series])
    starts = np.searchsorted(owner, np.arange(len(series)))
    order = np.argsort(pool)
    ranked, widest, overlaps = pool[order], slack.max(), set()
    for index, (start, values) in enumerate(zip(starts, series, strict=True)):
        low, high = np.searchsorted(
            ranked, [values[0] - widest, np.nextafter(values[0] + widest, np.inf)]
        )
        found = order[low:high][owner[order[low:high]] != index]
        changes = np.cumsum(np.diff(values, prepend=values[0]) != 0)
        for step, value in enumerate(values):
            there = pool[found + step]
            if step and changes[step - 1] >= LEAST_CHANGES:
                overlaps |= {(index, other) for other in owner[found[np.isnan(there)]]}
            found = found[
                np.abs(there - value) <= np.maximum(slack[found + step], slack[start + step])
            ]
            if not found.size:
                break
        if changes[-1] < LEAST_CHANGES:  # too plain to recognise inside another; only whole copies
            found = [f for f in found if f in starts and len(series[owner[f]]) == len(values)]
        overlaps |= {(index, other) for other in owner[np.asarray(found, dtype=int)]}

    repeats: dict[int, int] = {}
    for later, earlier in sorted(
        (max(pair) - len(known), min(pair) - len(known)) for pair in overlaps
    ):
        if later >= 0 and later not in repeats and earlier not in repeats:
            repeats[int(later)] = max(int(earlier), TRAINING)
    return repeats


def repeated_rows(training: Record, rows: Record) -> dict[int, int]:
    """The same for static regression, where a run is one row."""
    from scipy.spatial import KDTree

    outputs = training.y.reshape(len(training), -1).T
    known = np.vstack([np.column_stack([training.u, y]) for y in outputs])
    new = np.column_stack([rows.u, rows.y])
    slack = [
        max(_rounding(a).max(), _rounding(b).max(), 1e-300)
        for a, b in zip(known.T, new.T, strict=True)
    ]
    distances, _ = KDTree(known / slack).query(new / slack, p=np.inf, distance_upper_bound=1)
    _, first, group = np.unique(new, axis=0, return_index=True, return_inverse=True)
    source = np.where(np.isfinite(distances), TRAINING, first[group.ravel()])
    return {index: int(each) for index, each in enumerate(source) if each != index}
