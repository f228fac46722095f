"""Finding runs that are no new evidence: copies of the training record, or of each other.

Dropping an honest run would bias a certificate, so only matches that chance cannot explain count.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from ..datasets.records import Record, output_runs

TRAINING = -1
# How many changes of value two stretches must share, if both have many digits or if not.
FINE_CHANGES, COARSE_CHANGES = 2, 8


def _rounding(values: Array) -> Array:
    """How far each value may be from its original, going by the digits that were saved."""
    with np.errstate(over="ignore", invalid="ignore"):
        exact = (
            d for d in range(13) if np.allclose(np.round(values, d), values, rtol=2e-7, atol=0)
        )
        decimals = next(exact, None)
    six_digits = 5e-6 * np.minimum(np.abs(values), 100 * values.std())
    return np.minimum(
        six_digits + (0 if decimals is None else 0.5001 / 10**decimals), values.std() / 10
    )


def _overlaps(series: list[Array]) -> set[tuple[int, int]]:
    """Pairs in which one series starts inside the other, and follows it until either ends."""
    # One array, with NaN after each series. A match that reaches a NaN has run to that one's end.
    pool, lengths = (
        np.concatenate([np.append(s, np.nan) for s in series]),
        np.array([len(s) for s in series]),
    )
    roundings = [_rounding(each) for each in series]
    slack = np.concatenate([np.append(each, 0) for each in roundings])
    fine = np.array([r.max() < 1e-3 * s.std() for r, s in zip(roundings, series, strict=True)])
    owner = np.repeat(np.arange(len(series)), lengths + 1)
    starts, order = np.searchsorted(owner, np.arange(len(series))), np.argsort(pool)
    ranked, widest, pairs = pool[order], slack.max(), set()

    for index, (start, values) in enumerate(zip(starts, series, strict=True)):
        low = np.searchsorted(ranked, values[0] - widest)
        high = np.searchsorted(ranked, values[0] + widest, side="right")
        found = order[low:high][owner[order[low:high]] != index]
        needed, changes = np.where(fine & fine[index], FINE_CHANGES, COARSE_CHANGES), 0
        for step, value in enumerate(values):
            ended = owner[found[np.isnan(pool[found + step])]]
            pairs |= {(index, other) for other in ended if changes >= needed[other]}
            allowed = np.maximum(slack[found + step], slack[start + step])
            found = found[np.abs(pool[found + step] - value) <= allowed]
            changes += bool(step and value != values[step - 1])
            if not found.size:
                break
        pairs |= {(index, other) for other in owner[found] if changes >= needed[other]}
    return pairs


def repeated_series(training: Record, runs: list[Record]) -> dict[int, int]:
    """For each run that repeats or overlaps an earlier one, that one's index, or ``TRAINING``."""
    known = output_runs(training)
    pairs = {
        (max(p) - len(known), min(p) - len(known)) for p in _overlaps(known + [r.y for r in runs])
    }
    # A run too short to recognise inside another can still be an exact copy. A constant one, as
    # from a dead sensor, can honestly happen twice.
    first: dict[bytes, int] = {}
    for index, run in enumerate(runs):
        source = first.setdefault(run.u.tobytes() + run.y.tobytes(), index)
        if source != index and (len(run) == 1 or np.ptp(run.y)):
            pairs.add((index, source))
    repeats: dict[int, int] = {}
    for later, earlier in sorted(pairs):
        if later >= 0 and later not in repeats and earlier not in repeats:
            repeats[int(later)] = max(int(earlier), TRAINING)
    return repeats


def _repeated_blocks(labels: Array, known: int) -> dict[int, int]:
    """The rows after ``known`` that lie in a varied block of rows which has occurred before."""
    seen: dict[bytes, int] = {}
    repeats: dict[int, int] = {}
    size = 2 * COARSE_CHANGES
    for start, block in enumerate(sliding_window_view(labels, size) if len(labels) >= size else ()):
        source = seen.setdefault(block.tobytes(), start)
        if source != start and start >= known and len(set(block)) > 2:
            repeats |= {start - known + i: max(source - known + i, TRAINING) for i in range(size)}
    return repeats


def repeated_rows(training: Record, rows: Record) -> dict[int, int]:
    """The same for static regression, where a run is one row.

    If the training rows have ties, then so may honest new ones, and only whole blocks count.
    """
    from scipy.spatial import KDTree

    known = np.vstack([np.column_stack([training.u, y]) for y in output_runs(training)])
    new = np.column_stack([rows.u, rows.y])
    both = zip(known.T, new.T, strict=True)
    slack = [max(_rounding(a).max(), _rounding(b).max()) or 1.0 for a, b in both]
    distinct, labels, counts = np.unique(known, axis=0, return_inverse=True, return_counts=True)
    tree, labels = KDTree(distinct / slack), labels.ravel()
    distances, nearest = tree.query(new / slack, p=np.inf, distance_upper_bound=1)
    _, first, group = np.unique(new, axis=0, return_index=True, return_inverse=True)
    matched, twin = np.isfinite(distances), first[group.ravel()]
    source = np.where(matched, TRAINING, twin)

    neighbours = tree.query(distinct / slack, k=2, p=np.inf, distance_upper_bound=1)[0][:, 1]
    ties = np.mean(((counts > 1) | np.isfinite(neighbours))[labels])
    if ties == 0 or matched.mean() > max(0.5, 3 * ties):
        return {index: int(each) for index, each in enumerate(source) if each != index}
    return _repeated_blocks(
        np.append(labels, np.where(matched, nearest, len(distinct) + twin)), len(known)
    )
