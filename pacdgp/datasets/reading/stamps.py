"""Finding a table's time column, and checking that its steps are even and in order."""

from __future__ import annotations

import re
import warnings

import numpy as np

from ..._checks import Array, InputError
from .tables import Column, Table

_TIME_NAME = re.compile(
    r"(time|timestamp|date|datetime|zeit|temps|tiempo)(_?(s|ms|sec|min|h|utc))?"
)
_MAYBE_TIME_NAME = re.compile(
    r"t|t_?(s|ms|sec)|k|n|i|id|no|nr|row|step|sample|index|seconds?|sec|ms|hour|day|year|unnamed0"
    r"|.*(time|zeit|elapsed).*"
)
_STAMP = re.compile(r"\d+[-/.]\w+[-/.]\d+|\d+:\d\d|\w{3,9}\.? \d+,? \d{4}|\d+ \w{3,9} \d{4}")
REFUSED_DEVIATION, NOTED_DEVIATION = 0.25, 0.02


def bare_name(name: str) -> str:
    """A name without its case, spaces, punctuation or bracketed unit."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=.)[\[(].*[\])]\s*$", "", name)).casefold()


def is_stamped(column: Column) -> bool:
    sample = column.cells[:50]
    return sum(bool(_STAMP.match(cell)) for cell in sample) > len(sample) / 2 and (
        column.values is None or bool(np.isnan(column.values[:50]).mean() > 0.5)
    )


def is_time(column: Column) -> bool:
    return bool(_TIME_NAME.fullmatch(bare_name(column.name))) or is_stamped(column)


def may_be_time(column: Column, first: bool) -> bool:
    """T may be a temperature, so a mere hint in the name or place needs steady steps as well."""
    name = bare_name(column.name)
    hinted = bool(_MAYBE_TIME_NAME.fullmatch(name))
    if column.values is None or not (hinted or (first and (not name or name.isdigit()))):
        return False
    if len(values := column.values[np.isfinite(column.values)]) < 3:
        return False
    steps = np.diff(np.sort(values))
    even = np.mean(np.abs(steps - np.median(steps)) < REFUSED_DEVIATION * np.median(steps))
    return bool(even > 0.7 or (hinted and np.mean(np.diff(values) > 0) > 0.95))


def _readings(cells: list[str]) -> list[Array]:
    """Seconds under each way to read the stamps: month first, and day first."""
    import pandas as pd

    stamps = [re.sub(r"(?<=:\d\d),", ".", cell) for cell in cells]
    if re.fullmatch(r"\d+:\d\d(:\d\d)?(\.\d+)?", stamps[0]):
        padded = [each if each.count(":") == 2 else f"0:{each}" for each in stamps]
        seconds = pd.to_timedelta(padded, errors="coerce").total_seconds().to_numpy()
        day = 86400 if stamps[0].count(":") == 2 else 1440
        return [seconds + day * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -day / 2)]
    readings = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for form, day_first in (("ISO8601", False), (None, False), (None, True)):
            parsed = pd.to_datetime(
                stamps, format=form, dayfirst=day_first, errors="coerce", utc=True
            )
            readings.append((parsed - parsed[0]).total_seconds().to_numpy() if pd.notna(parsed[0])
                            else np.full(len(stamps), np.nan))  # fmt: skip
    return readings


def _faults(times: Array) -> Array:
    steps = np.diff(times)
    typical = np.nanmedian(steps) if np.isfinite(steps).any() else np.nan
    return np.flatnonzero(~(np.abs(steps - typical) <= REFUSED_DEVIATION * typical) | (steps <= 0))


def check_steps(table: Table, columns: list[Column]) -> None:
    """The models know steps, not times. So a gap or a swap would be misread."""
    stamped = [column for column in columns if is_stamped(column)]
    if stamped:  # a date and a time of day may stand in separate columns
        stamped = sorted(stamped, key=lambda each: ":" in each.cells[0])[:2]
        joined = [" ".join(parts) for parts in zip(*(each.cells for each in stamped), strict=True)]
        readings = _readings(joined) + (_readings(stamped[-1].cells) if len(stamped) > 1 else [])
        column, times = stamped[-1], min(readings, key=lambda each: len(_faults(each)))
    else:
        column = next((c for c in columns if _TIME_NAME.fullmatch(bare_name(c.name))), columns[0])
        times = table.numbers(column)
    if len(times) < 2:
        return
    steps = np.diff(times)
    if (faults := _faults(times)).size:
        at = next(iter(np.flatnonzero(~(steps > 0))), faults[0])
        before, after = (column.cells[i] if column.cells else f"{times[i]:g}" for i in (at, at + 1))
        cause = "are uneven" if steps[at] > 0 else "are unsorted or repeated"
        cause = "cannot be read" if np.isnan(steps[at]) else cause
        raise InputError(
            f"{table.place(column, at + 1)}: the time stamps {cause}, with {after!r} after "
            f"{before!r}. Sort or resample the record, or take the rows as even steps with "
            "--time ignore."
        )
    if (jitter := np.abs(steps / np.median(steps) - 1).max()) > NOTED_DEVIATION:
        table.notes.append(
            f"The time steps are uneven by up to {jitter:.0%}, and are taken as even."
        )
