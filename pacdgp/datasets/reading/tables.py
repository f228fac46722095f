"""From a file to named columns. A bad cell is reported only if its column is used."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..._checks import Array, InputError
from ...limits import MOST_FILE_BYTES
from . import numerals
from .cells import Grid, check_unpacked_size, sheet_grid, text_grid
from .layout import SAMPLE, find_layout

OUTPUT_NAMES = ("y", "output", "target")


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


def _from_grid(path: Path, grid: Grid, decimal: str | None) -> Table:
    headers, body, numeric, width, notes = find_layout(path, grid)
    texts = [[row.cell(index) for row in body] for index in range(width)]
    proven = [numerals.decimal_marks(cells[:SAMPLE] + cells[-SAMPLE:]) for cells in texts]
    overall = set().union(*proven)
    table = Table(path, [], [row.number for row in body], notes)
    for index, cells in enumerate(texts):
        names = [" ".join(row.cell(index).split()) for row in headers] or [""]
        if not any(cells) and not names[0]:
            continue
        column = Column(index + 1, names[0], None, cells, tuple(names[1:]))
        if index in numeric or any(map(numerals.is_numeral, cells[:SAMPLE])):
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


def _leaves(variables: Mapping[str, Any]) -> Iterator[tuple[str, Array]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{inner}", array) for inner, array in _leaves(value))
        elif not name.startswith("__") and np.asarray(value).dtype.kind in "biufc":
            if np.iscomplexobj(value):
                raise ValueError(f"{name} is complex")
            yield name, np.squeeze(np.asarray(value, dtype=np.float64))


def _from_arrays(path: Path, variables: Mapping[str, Any]) -> Table:
    """Each vector is a column. A matrix gives one column per channel, along its longer axis."""
    arrays = [(name, array) for name, array in _leaves(variables) if array.ndim in (1, 2)]
    if not arrays:
        raise InputError(f"{path} holds no vector or matrix of numbers.")
    outputs = [pair for pair in arrays if pair[0].lower() in OUTPUT_NAMES]
    leading, array = max(outputs or arrays, key=lambda pair: max(pair[1].shape))
    table = Table(path, [], list(range(1, max(array.shape) + 1)), [])
    for name, array in arrays:
        if len(table.rows) not in array.shape:
            if max(array.shape) > len(table.rows) / 2:
                raise InputError(
                    f"{path}: {leading} and {name} have unequal lengths, {len(table.rows)} and "
                    f"{max(array.shape)}."
                )
            table.notes.append(f"Left out {name!r}, which has shape {array.shape}.")
            continue
        channels = np.atleast_2d(array.T if len(array) == len(table.rows) else array)
        for index, values in enumerate(channels, 1):
            label = name if len(channels) == 1 else f"{name}{index}"
            table.columns.append(
                Column(
                    len(table.columns) + 1, label, values, aliases=(name, name.rpartition(".")[2])
                )
            )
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
