"""A sweep's results as one table and one plot."""

from __future__ import annotations

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from .. import plots
from ..runner import Result
from .sweep import Grid


def table(grid: Grid, results: list[Result]) -> pd.DataFrame:
    rows = [
        {
            **job.settings,
            **result.get("numbers", {}),
            "job": job.name,
            "error": result.get("error", ""),
        }
        for job, result in zip(grid.jobs, results, strict=True)
    ]
    frame = pd.DataFrame(rows)
    return frame[[name for name in frame if name not in ("job", "error")] + ["job", "error"]]


@plots.styled
def plot(grid: Grid, frame: pd.DataFrame, metric: str) -> Figure:
    """The metric along the first axis, with one colour per combination of the others but the seed."""
    across = next((axis for axis in grid.axes if axis != "seed"), "seed" if grid.axes else "job")
    others = [axis for axis in grid.axes if axis not in (across, "seed")]
    frame = frame.astype(dict.fromkeys([across, *others], object)).fillna({across: "default"})
    ticks = list(dict.fromkeys(map(str, frame[across])))
    labels = [", ".join(f"{axis} = {row[axis]}" for axis in others) for _, row in frame.iterrows()]
    groups = frame.groupby(labels, sort=False)
    figure, axes = plt.subplots()
    for index, (label, group) in enumerate(groups):
        shift = 0.5 * ((index + 0.5) / groups.ngroups - 0.5)
        positions = [ticks.index(str(value)) + shift for value in group[across]]
        axes.plot(positions, group[metric], "os^Dv"[index % 5], label=plots.text(label))
    axes.set_xticks(range(len(ticks)), [plots.text(tick[-24:]) for tick in ticks])
    axes.set(xlabel=across, ylabel=plots.text(metric), xlim=(-0.5, len(ticks) - 0.5))
    if others:
        plots.legend_above(figure, columns=2)
    return figure
