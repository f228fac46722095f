"""From a file to named columns. A bad cell is reported only if its column is used."""

from __future__ import annotations

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import Array, InputError
from ..limits import MOST_FILE_BYTES
from . import numerals
from .cells import Grid, Row, check_unpacked_size, sheet_grid, text_grid

_UNIT = re.compile(
    r"[\[(].*[\])]|units?:?|[-%1]?|°?[CFK]|.*[/°^²³].*|sec|min|deg|rad|rpm|bar|psi|ppm|volts?|a\.u\."
    r"|[pnµμumcdhkM]?(s|m|V|A|W|N|Nm|Pa|Hz|g|l|L|J|Wh|Ω)|h"
)
_SAMPLE = 2000


@dataclass(eq=False)
class Column:
    number: int  # counted from 1
    name: str
    values: Array | None  # None for text; NaN for a bad cell
    cells: list[str] = field(default_factory=list)
    aliases: tuple[str, ...] = ()  # other header rows, or the matrix it came from
    problem: str = ""

    def __str__(self) -> str:
        return f"{self.name!r} (column {self.number})" if self.name else f"column {self.number}"


@dataclass(eq=False)
class Table:
    path: Path
    columns: list[Column]
    rows: list[int]  # each data row's number in the file
    notes: list[str]

    def place(self, column: Column, index: int) -> str:
        return f"{self.path}, row {self.rows[index]}, {column}"

    def numbers(self, column: Column) -> Array:
        if column.problem:
            raise InputError(column.problem)
        values = np.full(len(self.rows), np.nan) if column.values is None else column.values
        if (bad := np.flatnonzero(~np.isfinite(values))).size:
            cell = column.cells[bad[0]] if column.cells else str(values[bad[0]])
            cause = "a value is missing" if numerals.is_missing(cell) else "this is not a number"
            more = f" ({bad.size - 1} more in this column)" if bad.size > 1 else ""
            raise InputError(
                f"{self.place(column, bad[0])}: {cause}, found {cell[:40]!r}{more}. "
                "Fill the gap or cut the record; nothing is filled in for you."
            )
        return values


def _filled(row: Row) -> int:
    """The row's width, without trailing empty cells."""
    return next((i for i in range(len(row.cells), 0, -1) if row.cells[i - 1]), 0)


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _split_off_preamble(path: Path, grid: Grid) -> tuple[list[Row], list[Row], list[int]]:
    """The rows above the data, the data rows, and which columns hold numbers."""
    rows = [row for row in grid.rows if any(row.cells)]
    sample = [r for r in rows if not r.comment and any(map(numerals.is_numeral, r.cells))][
        -_SAMPLE:
    ]
    if not sample:
        raise InputError(f"{path} holds no rows of numbers.")
    counts = Counter(i for row in sample for i, c in enumerate(row.cells) if numerals.is_numeral(c))
    numeric = sorted(i for i, count in counts.items() if count > len(sample) / 4)

    def is_data(row: Row) -> bool:
        cells = [_cell(row, i) for i in numeric if not numerals.is_missing(_cell(row, i))]
        return not row.comment and bool(cells) and all(map(numerals.is_numeral, cells))

    def is_name_row(row: Row) -> bool:
        return not row.comment and not any(map(numerals.is_numeral, row.cells)) and (
            len(numeric) > 1 and all(not numerals.is_missing(_cell(row, i)) for i in numeric)
        )  # fmt: skip

    first = next((index for index, row in enumerate(rows) if is_data(row)), None)
    if first is None:
        raise InputError(f"{path} has no row in which every column of numbers holds a number.")
    # A line such as "rate;100" can pass for data. It is not, if the only header comes after it.
    later = [i for i in range(first, min(first + 20, len(rows) // 2)) if is_name_row(rows[i])]
    if later and all(not row.cells[0][:1].isdigit() for row in rows[first : later[0]]):
        if not any(map(numerals.is_numeral, (row.cells[0] for row in rows[first : later[0]]))):
            first = next((i for i in range(later[0], len(rows)) if is_data(rows[i])), first)
    return rows[:first], [row for row in rows[first:] if not row.comment], numeric


def _header_rows(path: Path, above: list[Row], body: list[Row], numeric: list[int]) -> list[Row]:
    """The rows that name the columns, the likeliest first. May take a row off ``body``."""
    width = max(map(_filled, body[:_SAMPLE]))
    nearest = next((row for row in reversed(above) if not row.comment), None)
    if nearest and all(numerals.is_missing(c) for c in nearest.cells) and "-" not in nearest.cells:
        body.insert(0, nearest)  # a row of gaps, to be reported as such
        above = [row for row in above if row is not nearest]
    candidates = [
        row
        for row in above
        if sum(bool(_cell(row, i)) for i in numeric) >= max(len(numeric) - 1, min(len(numeric), 2))
        and (_filled(row) == width or not row.comment)
    ]
    candidates = [row for row in candidates if not row.comment] or candidates[-1:]
    if candidates:
        last = candidates[-1]
        numbers = [c for c in last.cells if numerals.is_numeral(c)]
        if numbers and (len(candidates) > 1 or not all(map(str.isdigit, numbers))):
            if not all(_UNIT.fullmatch(_cell(last, i)) for i in numeric) and not last.comment:
                body.insert(0, candidates.pop())  # a data row with a bad cell
    elif len(body) > 2 and len(numeric) > 1:
        counted = [cell for cell in body[0].cells if cell] == list(map(str, range(len(numeric))))
        indexed = body[0].cells[1:] == list(map(str, range(len(numeric) - 1)))
        decimals = any(not cell.lstrip("-").isdigit() for cell in body[1].cells[1:])
        if (counted or (indexed and not body[0].cells[0])) and decimals:
            return [body.pop(0)]  # the header that pandas gives unnamed columns
    names = [r for r in candidates if not all(_UNIT.fullmatch(_cell(r, i)) for i in numeric)]
    best = names[-1:] if names and len(candidates) > 1 else candidates[:1]
    if len(candidates) > 1 and all(_UNIT.fullmatch(_cell(candidates[-2], i)) for i in numeric):
        best = candidates[-2:-1] if best == [candidates[0]] and len(candidates) > 2 else best
    return best + [row for row in candidates if row not in best]


def _from_grid(path: Path, grid: Grid, decimal: str | None) -> Table:
    above, body, numeric = _split_off_preamble(path, grid)
    headers, notes = _header_rows(path, above, body, numeric), list(grid.notes)
    width = Counter(map(_filled, body)).most_common(1)[0][0]
    while len(body) > 1 and not any(map(numerals.is_numeral, body[-1].cells)):
        if all(map(numerals.is_missing, body[-1].cells)) or len(numeric) == 1:
            break
        notes.append(f"Left out row {body.pop().number}, which has no numbers.")
    if headers and _filled(headers[0]) == width - 1 and grid.separator == " ":
        shifted = all(row.cells[0].isdigit() for row in body[:20])  # R's unnamed row labels
        headers = [row._replace(cells=[""] * shifted + row.cells) for row in headers]
    named = max(width, _filled(headers[0])) if headers else width
    for row in body:
        if _filled(row) > named or (grid.separator == " " and _filled(row) < width):
            raise InputError(
                f"{path}, row {row.number} has {_filled(row)} cells, where the others have {width}."
            )
    if headers and grid.separator == "," and len(headers[0].cells) < width:
        raise InputError(
            f"{path}, row {body[0].number} has {width} cells under a header of "
            f"{len(headers[0].cells)}. With decimal commas, separate the columns by semicolons."
        )
    if named == 1:
        _refuse_blank_rows(path, grid, body)

    texts = [[_cell(row, index) for row in body] for index in range(named)]
    proven = [numerals.decimal_marks(c[:_SAMPLE] + c[-_SAMPLE:]) for c in texts]
    overall = set().union(*(proven[index] for index in numeric if index < named))
    table = Table(path, [], [row.number for row in body], notes)
    for index, cells in enumerate(texts):
        names = [" ".join(_cell(row, index).split()) for row in headers] or [""]
        if not any(cells) and not names[0]:
            continue
        column = Column(index + 1, names[0], None, cells, tuple(names[1:]))
        if index in numeric or any(map(numerals.is_numeral, cells[:_SAMPLE])):
            marks = {decimal} if decimal else proven[index] or overall
            column.values = numerals.parse(cells, _mark(table, column, marks, grid.separator))
        table.columns.append(column)
    return table


def _mark(table: Table, column: Column, proven: set[str], separator: str) -> str:
    """The column's decimal mark. Where the file leaves it open, the column gets a problem."""
    if len(proven) == 1:
        return next(iter(proven))
    commas = next((i for i, cell in enumerate(column.cells) if "," in cell), None)
    points = any("." in cell for cell in column.cells)
    if commas is None:
        return "."
    if separator != ";" or points:
        column.problem = (
            f"{table.place(column, commas)}: the comma in {column.cells[commas]!r} may mark decimals "
            "or thousands. Say which with --decimal , or --decimal ."
        )
    return ","


def _refuse_blank_rows(path: Path, grid: Grid, body: list[Row]) -> None:
    """In a single column, a blank row looks just like a missing value."""
    inside = grid.rows[body[0].number : body[-1].number]
    blank = [row.number for row in inside if not any(row.cells) and not row.comment]
    if blank and len(blank) != len(body) - 1:  # unless the whole file is double-spaced
        raise InputError(
            f"{path}, row {blank[0]}, column 1 is blank, which may be a missing value. "
            "Fill the row in, or delete it."
        )


def _leaves(variables: Mapping[str, Any]) -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _leaves(value)
        elif not name.startswith("__") and np.asarray(value).dtype.kind in "biufc":
            if np.iscomplexobj(value):
                raise ValueError(f"{name} is complex")
            yield name, np.squeeze(np.asarray(value, dtype=np.float64))


def _from_arrays(path: Path, variables: Mapping[str, Any]) -> Table:
    """Each vector is a column. A matrix gives one column per channel, along its longer axis."""
    arrays = [(name, array) for name, array in _leaves(variables) if array.ndim in (1, 2)]
    if not arrays:
        raise InputError(f"{path} holds no vector or matrix of numbers.")
    longest, array = max(arrays, key=lambda pair: max(pair[1].shape))
    table = Table(path, [], list(range(1, max(array.shape) + 1)), [])
    for name, array in arrays:
        if len(table.rows) not in array.shape:
            if max(array.shape) > len(table.rows) / 2:
                raise InputError(
                    f"{path}: {longest} and {name} have unequal lengths, {len(table.rows)} and "
                    f"{max(array.shape)}."
                )
            table.notes.append(f"Left out {name!r}, which has shape {array.shape}.")
            continue
        channels = np.atleast_2d(array.T if len(array) == len(table.rows) else array)
        for index, values in enumerate(channels, 1):
            label = name if len(channels) == 1 else f"{name}{index}"
            table.columns.append(Column(len(table.columns) + 1, label, values, aliases=(name,)))
    return table


def _read_binary(path: Path, start: bytes, sheet: str | None) -> Table | Grid:
    if not start.startswith(b"PK"):
        from scipy.io import loadmat

        if b"7.3" in start:
            raise ValueError("it is in MATLAB's v7.3 format; save it with -v7")
        return _from_arrays(path, loadmat(path, simplify_cells=True))
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return sheet_grid(path, sheet)
    check_unpacked_size(path)
    with np.load(path, allow_pickle=False) as arrays:
        if "header" in arrays and any(name.startswith("raw/") for name in arrays):
            raise ValueError("it is a model file, not data")
        return _from_arrays(path, arrays)


def read_table(path: Path, *, decimal: str | None = None, sheet: str | None = None) -> Table:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MOST_FILE_BYTES:
        raise InputError(
            f"{path} has {size // 2**20} MB, above the limit of {MOST_FILE_BYTES // 2**20} MB."
        )
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or protected Excel file. Save it as .xlsx or CSV.")
    if not start.startswith((b"PK\x03\x04", b"MATLAB")) and path.suffix.lower() != ".mat":
        return _from_grid(path, text_grid(path, decimal), decimal)
    try:
        found = _read_binary(path, start, sheet)
    except InputError:
        raise
    except Exception as error:  # three libraries, each with its own errors for a damaged file
        raise InputError(f"Cannot read {path}: {error}.") from None
    return found if isinstance(found, Table) else _from_grid(path, found, decimal)
