"""Finding runs that may be no new evidence: copies of the training record, or of each other.

A match proves nothing, since honest failures are often identical. So a certificate is worked out
with and without the matches, and a false match only costs some tightness.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array
from ..datasets.records import Record, output_runs

TRAINING = -1
# How many successive values chance is unlikely to repeat, if they have many digits and if not.
FINE_STRETCH, COARSE_STRETCH = 4, 12


def _spread(values: Array) -> float:
    """The range of the middle half, which an error code leaves alone, or else the whole range."""
    low, high = np.percentile(values, [25, 75])
    return float(high - low) or float(np.ptp(values)) or 1.0


def _resolution(values: Array, spread: float) -> float:
    """The power of ten that the values were rounded to, but at least 10⁻⁵ of the spread."""
    largest = int(np.clip(np.log10(spread), -290, 290) // 1)
    for step in 10.0 ** np.arange(largest, largest - 5, -1):
        if np.allclose(np.round(values / step) * step, values, rtol=2e-7, atol=0):
            break
    return float(step)


def _stretches(y: Array, resolution: float, length: int) -> Iterator[tuple[int, int]]:
    """The hash of each stretch of rounded values, and the step at which it ends.

    Steps that hold their value are skipped: a dead sensor looks the same every time.
    """
    rounded = np.round(y / resolution) + 0.0  # adding zero turns −0 into 0
    changes = np.flatnonzero(np.diff(rounded, prepend=np.nan))
    packed = rounded[changes].tobytes()
    for start, end in enumerate(changes[length - 1 :].tolist()):
        yield hash(packed[8 * start : 8 * (start + length)]), end


def _agree(later: Record, earlier: Record, shift: int, resolution: float, coarse: bool) -> bool:
    """Whether two runs are the same wherever they overlap, if ``later`` starts at step ``shift``."""
    later = later[max(-shift, 0) : len(earlier) - shift]
    earlier = earlier[max(shift, 0) :][: len(later)]
    six_digits = 5e-6 * np.abs(earlier.y)
    if not np.all(np.abs(later.y - earlier.y) <= 0.6 * resolution + six_digits):
        return False
    # A coarse gauge reads the same under other inputs, now and then.
    slack = 0.05 * np.ptp(earlier.u, axis=0) + 1e-3 * np.abs(earlier.u)
    return not coarse or (
        later.u.shape == earlier.u.shape and bool(np.all(np.abs(later.u - earlier.u) <= slack))
    )


def _overlaps(runs: list[Record]) -> Iterator[tuple[int, int]]:
    """Pairs (later, earlier) that overlap, at the resolution of the coarser of the two."""
    spread = _spread(np.concatenate([run.y for run in runs]))
    resolutions = [_resolution(run.y, spread) for run in runs]
    for resolution in sorted(set(resolutions)):  # at most five
        coarse = resolution >= 1e-3 * spread
        length = COARSE_STRETCH if coarse else FINE_STRETCH
        first_seen: dict[int, tuple[int, int]] = {}
        for index, run in enumerate(runs):
            if resolutions[index] > resolution:
                continue
            votes: Counter[tuple[int, int]] = Counter()
            for stretch, end in _stretches(run.y, resolution, length):
                source, source_end = first_seen.setdefault(stretch, (index, end))
                if source != index and resolution in (resolutions[index], resolutions[source]):
                    votes[source, source_end - end] += 1
            for (source, shift), _ in votes.most_common(3):
                if _agree(run, runs[source], shift, resolution, coarse):
                    yield index, source


@np.errstate(over="ignore", invalid="ignore")
def repeated_series(training: Record | None, runs: list[Record]) -> dict[int, int]:
    """For each run that repeats or overlaps an earlier one, that one's index, or ``TRAINING``."""
    parts = [] if training is None else training.parts()
    known = [Record(part.u, y) for part in parts for y in output_runs(part)]
    everything = known + runs
    pairs = set(_overlaps(everything))
    # A run too short to recognise inside another can still be an exact copy.
    first_seen: dict[bytes, int] = {}
    for index, run in enumerate(everything):
        source = first_seen.setdefault(run.u.tobytes() + run.y.tobytes(), index)
        if source != index and (len(run) == 1 or np.ptp(run.y)):
            pairs.add((index, source))
    repeats: dict[int, int] = {}
    for later, earlier in sorted((a - len(known), b - len(known)) for a, b in pairs):
        if later >= 0:
            repeats.setdefault(later, repeats.get(earlier, max(earlier, TRAINING)))
    return repeats


def _repeated_blocks(labels: Array, known: int) -> dict[int, int]:
    """The rows after ``known`` that lie in a varied block of rows which has occurred before."""
    first_seen: dict[bytes, int] = {}
    repeats: dict[int, int] = {}
    size = 16
    for start, block in enumerate(sliding_window_view(labels, size) if len(labels) >= size else ()):
        source = first_seen.setdefault(block.tobytes(), start)
        if source != start and start >= known and len(set(block)) > 2:
            repeats |= {start - known + i: max(source - known + i, TRAINING) for i in range(size)}
    return repeats


@np.errstate(over="ignore", invalid="ignore")
def repeated_rows(training: Record | None, rows: Record) -> dict[int, int]:
    """The same for static regression, where a run is one row.

    Unless the training rows show that ties are rare, new rows may honestly tie, and only whole
    blocks count.
    """
    from scipy.spatial import KDTree

    new = np.column_stack([rows.u, rows.y])
    _, first, group = np.unique(new, axis=0, return_index=True, return_inverse=True)
    twin = first[group.ravel()]
    if training is None:
        return _repeated_blocks(twin, 0)

    known = np.vstack([np.column_stack([training.u, y]) for y in output_runs(training)])
    slack = [
        0.6 * max(_resolution(old, _spread(old)), _resolution(column, _spread(old)))
        for old, column in zip(known.T, new.T, strict=True)
    ]
    distinct, labels, counts = np.unique(known, axis=0, return_inverse=True, return_counts=True)
    tree = KDTree(distinct / slack)
    distances, nearest = tree.query(np.nan_to_num(new / slack), p=np.inf, distance_upper_bound=1)
    matched = np.isfinite(distances)

    neighbours = tree.query(distinct / slack, k=2, p=np.inf, distance_upper_bound=1)[0][:, 1]
    ties = np.mean(((counts > 1) | np.isfinite(neighbours))[labels])
    if ties == 0 or matched.mean() > max(0.5, 3 * ties):
        sources = np.where(matched, TRAINING, twin).tolist()
        return {index: source for index, source in enumerate(sources) if source != index}
    new_labels = np.where(matched, nearest, len(distinct) + twin)
    return _repeated_blocks(np.append(labels, new_labels), len(known))
