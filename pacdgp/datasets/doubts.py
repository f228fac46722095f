"""Warnings about numbers that were read correctly, but are hardly what their user means."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._checks import Array, DataWarning, InputError, RangeWarning
from .reading.clocks import is_named_like_time
from .reading.tables import Column, Table
from .records import Record

_CODES = [999, 999.9, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535]
_MARGIN = 0.1  # of an input's range: new noise passes the old extremes by about that much
_OVERFLOW = 1e30  # instruments write 9.9E+37 for it


def _outliers(values: Array) -> Array:
    """Where values lie ten times the others' range away from them. Once will do for a usual code."""
    is_code = np.isin(np.abs(values), _CODES) | (np.abs(values) > _OVERFLOW)
    if (~is_code).sum() < 4:
        return np.empty(0, int)
    low = np.quantile(values[~is_code], 0.05, method="higher")
    high = np.quantile(values[~is_code], 0.95, method="lower")
    rest = values[~is_code & (np.abs(values - (low + high) / 2) <= 10 * (high - low))]
    if np.ptp(rest) == 0:  # a pulse is no outlier
        return np.flatnonzero(is_code)
    outside = np.flatnonzero((values < rest.min()) | (values > rest.max()))
    distance = np.maximum(values[outside] - rest.max(), rest.min() - values[outside])
    return outside[distance > np.where(is_code[outside], 1, 10) * np.ptp(rest)]


def _error_codes(path: Path, table: Table, column: Column) -> Iterator[str]:
    if (far := _outliers(column.values)).size:
        worst = far[np.abs(column.values[far]).argmax()]
        rest = np.delete(column.values, far)
        message = (
            f"{table.place(column, worst)}: {column.cell(worst)} may be an error code. Without "
            f"{far.size} such value(s), the column runs from {rest.min():g} to {rest.max():g}. "
            "Mend the file, or cut it with --first-row or --last-row."
        )
        if abs(column.values[worst]) > _OVERFLOW:
            raise InputError(f"{path}, {message}")
        yield message


def _odd_notation(table: Table, column: Column) -> Iterator[str]:
    text = "\n".join(column.blocks)
    if 0 < text.count("%") < len(table.rows):
        yield f"only some cells of {column} end in %. The sign is dropped, and nothing is scaled."
    if column.is_mark_guessed and "." in text:
        place = table.place(column, text.count("\n", 0, text.index(".")))
        yield f"{place}: the point is read as a decimal mark. For thousands, pass --decimal ,"


def _cannot_repeat(first: Column, other: Column) -> bool:
    """Repeats differ by noise, and so by about √2 times the spread of either at the most."""
    with np.errstate(over="ignore", invalid="ignore"):
        spread = min(first.values.std(), other.values.std())
        difference = np.sqrt(np.mean((first.values - other.values) ** 2))
    units_differ = len({first.unit, other.unit} - {""}) > 1
    return units_differ or (len(first.values) > 9 and difference > 3 * spread)


def _doubts(path: Path, table: Table, inputs: list[Column], outputs: list[Column]) -> Iterator[str]:
    for column in inputs + outputs:
        yield from _error_codes(path, table, column)
        yield from _odd_notation(table, column)
    if odd := [column for column in outputs[1:] if _cannot_repeat(outputs[0], column)]:
        yield (
            f"{outputs[0]} and {odd[0]} are taken as repeated runs of one output, but differ so "
            "much that they cannot be repeats. Choose one with --output."
        )


def _missed_inputs(columns: list[Column]) -> Iterator[str]:
    for column in columns:
        if column.kind == "word" and len(set(column.cells())) == 2:
            yield f"there are no inputs. If {column} is a switch, write it as 0 and 1."
        elif column.kind == "number" and column.name and not is_named_like_time(column):
            yield f"there are no inputs. If {column} is a ramp and no clock, name it with --inputs."


def warn_of_doubts(
    path: Path, table: Table, inputs: list[Column], outputs: list[Column], inputs_were_open: bool
) -> None:
    doubts = list(_doubts(path, table, inputs, outputs))
    if inputs_were_open and not inputs:
        doubts += _missed_inputs([column for column in table.columns if column not in outputs])
    for doubt in doubts:
        warnings.warn(f"{path}: {doubt}", DataWarning, stacklevel=4)


def warn_of_range(u: Array, training: Record) -> None:
    """Where many inputs lie outside the training's range, or a few lie far outside."""
    for index, (new, old) in enumerate(zip(u.T, training.u.T, strict=True)):
        excess = np.maximum(new - old.max(), old.min() - new)
        margin = _MARGIN * np.ptp(old) + 1e-9 * np.abs(old).max()
        if np.mean(excess > margin) > 0.01 or excess.max() > 5 * margin:
            name = repr(training.input_names[index]) if training.input_names else index + 1
            # The words depend on the model alone, so Python shows them once in a loop over runs.
            warnings.warn(
                f"Input {name} goes {'far ' * int(excess.max() > 5 * margin)}outside its training "
                f"range, {old.min():.4g} to {old.max():.4g}. Trust neither the prediction nor its "
                "band there.",
                RangeWarning,
                stacklevel=5,
            )
