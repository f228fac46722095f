"""Signs in the runs that an assumption of the certificate fails. Silence proves nothing."""

from __future__ import annotations

import numpy as np

from .._checks import Array
from ..datasets.records import Record

FALSE_ALARM = 1e-3  # the chance of each warning when all is well


def _rank_trend(first: Array, second: Array) -> int:
    """+1 or −1 if the two rise or fall together beyond chance, and otherwise 0."""
    from scipy.stats import kendalltau

    if len(first) < 8 or len(set(first)) == 1 or len(set(second)) == 1:
        return 0
    trend = kendalltau(first, second)
    return int(np.sign(trend.statistic)) if trend.pvalue < FALSE_ALARM else 0


def drift(sizes: Array, offsets: Array, unit: str) -> list[str]:
    """From each run's mean absolute error and mean error, in the order of measurement."""
    order = np.arange(len(sizes))
    consequence = "If the system drifts, nothing here is promised."
    found = []
    if trend := _rank_trend(order, sizes):
        direction = "grows" if trend > 0 else "shrinks"
        found.append(f"The error {direction} with {unit} order. {consequence}")
    elif trend := _rank_trend(order, offsets):
        direction = "rises" if trend > 0 else "falls"
        found.append(f"Measured minus predicted {direction} with {unit} order. {consequence}")
    if _rank_trend(offsets[:-1], offsets[1:]) > 0:
        cause = {
            "run": "Unless they were sorted, the runs are not independent",
            "row": "Unless they were sorted, the rows are steps in time and not independent",
            "block": "The stated mixing time is too short",
        }[unit]
        found.append(f"Neighbouring {unit}s have similar errors. {cause}, so nothing is promised.")
    return found


@np.errstate(over="ignore", invalid="ignore")
def joined_pieces(runs: list[Record]) -> list[str]:
    """Whether each run begins where the last one ended, more often than other pairs of runs do."""
    from scipy.stats import binom

    seams = len(runs) - 1
    changes = np.abs(np.concatenate([np.diff(run.y) for run in runs]))
    if seams < 2 or not changes.size:
        return []
    one_step = np.quantile(changes, 0.95)
    starts = np.array([run.y[0] for run in runs])
    ends = np.array([run.y[-1] for run in runs])
    joined = int(np.sum(np.abs(starts[1:] - ends[:-1]) <= one_step))
    ranked = np.sort(starts)
    near = np.searchsorted(ranked, ends + one_step, "right") - np.searchsorted(
        ranked, ends - one_step
    )
    chance = near.sum() / len(runs) ** 2
    if not binom.sf(joined - 1, seams, chance) < FALSE_ALARM:
        return []
    return [
        f"{joined} of {seams} runs begin where the run before them ended. Pieces of one record are "
        "not independent, so nothing here is promised. Give the record whole, with a mixing time."
    ]


def mixed_conventions(records: list[Record]) -> list[str]:
    """Whether the runs and the training record differ in their unit or their sample time."""
    units = sorted({record.output_unit for record in records} - {""})
    times = sorted(record.sample_time for record in records if record.sample_time)
    found = []
    if len(units) > 1:
        found.append(f"The output is stated in several units ({', '.join(units)}).")
    if times and times[-1] > 1.05 * times[0]:
        found.append(f"The sample times range from {times[0]:g} to {times[-1]:g}.")
    return [f"{each} Nothing was converted." for each in found]
