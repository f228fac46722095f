"""Finding a table's clocks and counters, and checking that its steps are even and in order."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator

import numpy as np

from ..._checks import Array, InputError
from .layout import TIME_NAME
from .tables import Column, Table
from .text import bare_name

_HINT = re.compile(
    r"[tkni]|t?(ms|sec)|ts|id|no|nr|row|step|sample|index|seconds?|minutes|hours?|days?|year"
    r"|unnamed0|.*(time|zeit|elapsed).*"
)
_SECONDS = {"us": 1e-6, "μs": 1e-6, "ms": 1e-3, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
_SUMMER_TIME = re.compile(r" ([A-Z]+DT|[CEWM]EST|BST|MESZ)$")
_PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")
REFUSED_DEVIATION, NOTED_DEVIATION = 0.25, 0.02


def is_named_like_time(column: Column, names: re.Pattern[str] = _HINT) -> bool:
    field = column.name if column.blocks else column.aliases[-1]  # without its struct's name
    return any(each.fullmatch(bare_name(field)) for each in (TIME_NAME, names))


def _is_time(column: Column) -> bool:
    named = column.kind != "missing" and is_named_like_time(column, TIME_NAME)
    return named or column.kind == "stamp"


def _is_even(steps: Array, deviation: float = REFUSED_DEVIATION) -> Array:
    typical = np.median(np.nan_to_num(steps))
    return (np.abs(steps - typical) <= deviation * typical) & (steps > 0)


def _rises_evenly(column: Column, has_time: bool) -> bool:
    """T may be a temperature. But the more a name or place hints at time, the less proof it needs."""
    if len(values := column.values[np.isfinite(column.values)]) < 3:
        return False
    steps = np.diff(values)
    is_first = column.number == 1
    hinted = is_named_like_time(column) and (is_first or not has_time)
    if hinted or (is_first and column.name in ("", "0")):
        is_even = _is_even(np.diff(np.sort(values))).mean() > 0.7
        return bool(is_even or (hinted and np.mean(steps > 0) > 0.95))
    share = _is_even(steps, REFUSED_DEVIATION if is_first else 0.05).mean()
    return len(values) > 4 and steps.min() > 0 and share > 0.9


def find_clocks(columns: list[Column]) -> list[Column]:
    """The best clock comes first: stamps with a time of day, dates, a time, and then counters."""
    times = [column for column in columns if _is_time(column)]
    times.sort(key=lambda each: (each.kind != "stamp", ":" not in each.cell(0)))
    return times + [c for c in columns if c not in times and _rises_evenly(c, bool(times))]


def _readings(stamps: list[str]) -> Iterator[Array]:
    """The stamps in seconds, under each way to read them: as ISO, month first and day first."""
    import pandas as pd

    def seconds(cells: list[str], form: str, day_first: bool) -> Array:
        dates = pd.to_datetime(cells, format=form, dayfirst=day_first, errors="coerce", utc=True)
        return (dates - pd.Timestamp(2000, 1, 1, tz="UTC")).total_seconds().to_numpy()

    if re.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?(\.\d+)?", stamps[0]):
        form = "{}" if stamps[0].count(":") == 2 else "0:{}" if "." in stamps[0] else "{}:00"
        yield pd.to_timedelta([*map(form.format, stamps)], errors="coerce").total_seconds().values
        return
    guesses = [(pd.tseries.api.guess_datetime_format(stamps[0], day), day) for day in (False, True)]
    ways = [("ISO8601", False), *guesses, ("%b-%y", False), ("%H:%M:%S:%f", False)]
    ways = [way for way in ways if way[0] and np.isfinite(seconds(stamps[:99], *way)).all()]
    ways = ways[:1] if ("ISO8601", False) in ways else ways
    for way in ways or [("mixed", False), ("mixed", True)]:  # which are slow
        yield seconds(stamps, *way)


def _stamp_steps(clock: Column, others: list[Column]) -> Array:
    stamps = re.sub(r",(?<=:\d\d,)", ".", "\n".join(clock.blocks)).split("\n")
    is_time_of_day = re.match(r"\d+:", stamps[0])
    if is_time_of_day and others and others[0].kind == "stamp" and ":" not in others[0].cell(0):
        stamps = [f"{date} {stamp}" for date, stamp in zip(others[0].cells(), stamps, strict=True)]
    shifts = np.zeros(1)
    if re.search(r" [A-Z]{3,5}$", stamps[0]):  # pandas knows few zones, and only changes matter
        shifts = np.diff([3600 * bool(_SUMMER_TIME.search(stamp)) for stamp in stamps])
        stamps = [stamp.rpartition(" ")[0] for stamp in stamps]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas remarks on each guess
        readings = [np.diff(times) - shifts for times in _readings(stamps)]
    steps = max(readings, key=lambda each: _is_even(each).sum())
    return steps + 86400 * (steps < -43200) if is_time_of_day else steps  # past midnight


def sample_time(table: Table, clock: Column, *others: Column) -> float | None:
    """The even step, if it is a time. The models know only steps, so a gap or a swap is refused."""
    is_stamped = clock.kind == "stamp" or _PACKED_DATE.fullmatch(clock.cell(0))
    steps = _stamp_steps(clock, [*others]) if is_stamped else np.diff(table.numbers([clock])[:, 0])
    if not _is_even(steps).all():
        at = int(np.argmin(_is_even(steps) if (steps > 0).all() else steps > 0))
        cause = "uneven" if steps[at] > 0 else "unsorted, repeated or unreadable"
        raise InputError(
            f"{table.place(clock, at + 1)}: the time stamps are {cause}, with {clock.cell(at + 1)!r} "
            f"after {clock.cell(at)!r}. Sort or resample the record, or take the rows as even steps "
            "with --time ignore."
        )
    if (jitter := np.abs(steps / np.median(steps) - 1).max()) > NOTED_DEVIATION:
        table.notes.append(f"The time steps are uneven by up to {jitter:.0%}, and taken as even.")
    unit = "" if is_stamped else bare_name(clock.unit or clock.name).removeprefix("time")
    is_time = _is_time(clock) or unit in (*_SECONDS, "s", "sec", "seconds") or clock.name == "t"
    return float(f"{_SECONDS.get(unit, 1) * steps.mean():.6g}") if is_time else None
