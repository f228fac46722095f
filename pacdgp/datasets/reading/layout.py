"""Which rows of a table are titles, names, units and data."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..._checks import InputError
from .cells import Grid, Row
from .numerals import is_missing, is_numeral

SAMPLE = 2000
_UNIT = re.compile(
    r"[\[(].*[\])]|units?:?|[-%1]?|°?[CFK]|.*[/°^²³].*|sec|min|deg|rad|rpm|bar|psi|ppm|volts?|a\.u\."
    r"|[pnµμumcdhkM]?(s|m|V|A|W|N|Nm|Pa|Hz|g|l|L|J|Wh|Ω)|h"
)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average|gesamt):?", re.IGNORECASE)


class Layout(NamedTuple):
    headers: list[Row]  # the rows that may name the columns, the likeliest first
    body: list[Row]
    numeric: list[int]  # the columns that hold numbers
    width: int
    notes: list[str]


def _some(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:10])) + (", …" if len(numbers) > 10 else "")


def _has_numbers(row: Row) -> bool:
    return any(map(is_numeral, row.cells))


def _is_data(row: Row, numeric: list[int]) -> bool:
    cells = [row.cell(index) for index in numeric if not is_missing(row.cell(index))]
    return not row.comment and bool(cells) and all(map(is_numeral, cells))


def _is_names(row: Row, numeric: list[int]) -> bool:
    """Words over the columns of numbers, or over two of them at least."""
    named = [index for index in numeric if not is_missing(row.cell(index))]
    enough = len(named) >= min(len(numeric), 2) or named == numeric[1:] == [1]
    return enough and not _has_numbers(row)


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = [row.cell(index) for index in numeric]
    wordy = any(not is_missing(cell) and not is_numeral(cell) for cell in cells)
    return wordy and all(_UNIT.fullmatch(cell) for cell in cells)


def _likeness_to_units(row: Row, numeric: list[int]) -> float:
    """No list has every unit, so half of a row will do. Less is no sign: "h" may be a name."""
    cells = [cell for index in numeric if (cell := row.cell(index))]
    share = sum(bool(_UNIT.fullmatch(cell)) for cell in cells) / len(cells)
    return share if share >= 0.5 else 0


def _is_numbered_header(row: Row, below: Row) -> bool:
    """As in "u,1,2,3", or the "0,1,2" that pandas gives to unnamed columns."""
    numbers = [cell for cell in row.cells if is_numeral(cell)]
    start = int(numbers[0]) if numbers and numbers[0].isdigit() else 0
    counts_up = len(numbers) > 1 and numbers == [str(start + i) for i in range(len(numbers))]
    has_words = not is_numeral(row.cells[0]) and is_numeral(below.cells[0])
    has_decimals = any(is_numeral(cell) and not cell.lstrip("-").isdigit() for cell in below.cells)
    return counts_up and (has_words or (start == 0 and has_decimals))


def _find_headers(rows: list[Row], numeric: list[int], width: int) -> tuple[list[Row], int]:
    """The header rows, and the index at which the data starts.

    Whatever follows the header is data, so that a bad first row is reported and not skipped.
    """
    # A setting such as "rate;100" can pass for data. Its first cell gives it away.
    first = next((i for i, row in enumerate(rows) if _is_data(row, numeric)), len(rows))
    limit = next(
        (i for i, row in enumerate(rows) if i >= first and row.cells[0][:1].isdigit()), first
    )
    above = list(enumerate(rows[: limit if limit < 50 else first]))
    if named := [(i, row) for i, row in above if not row.comment and _is_names(row, numeric)]:
        start, headers = named[-1][0] + 1, [row for _, row in reversed(named)]
        while start < len(rows) and _is_units(rows[start], numeric):
            start += 1
        return sorted(headers, key=lambda row: _likeness_to_units(row, numeric)), start

    full = (
        i
        for i, row in enumerate(rows)
        if not row.comment and len(row.cells) >= width and _has_numbers(row)
    )
    start = min(next(full, first), first)
    if start + 1 < len(rows) and _is_numbered_header(rows[start], rows[start + 1]):
        return [rows[start]], start + 1
    commented = [row for row in rows[:start] if row.comment and row.width == width]
    return [row for row in commented[-1:] if _is_names(row, numeric)], start


def _check_widths(path: Path, layout: Layout, separator: str) -> None:
    usual = Counter(row.width for row in layout.body).most_common(1)[0][0]
    for row in layout.body:
        if row.width > layout.width or (separator == " " and row.width < usual):
            raise InputError(
                f"{path}, row {row.number} has {row.width} cells, where the others have {usual}."
            )
    if layout.headers and separator and len(layout.headers[0].cells) < usual:
        raise InputError(
            f"{path}, row {layout.body[0].number} has {usual} cells under a header of "
            f"{len(layout.headers[0].cells)}. Name every column; and with decimal commas, "
            "separate the columns by semicolons."
        )


def _is_footer(row: Row, numeric: list[int]) -> bool:
    label = row.cells[0]
    remark = len(numeric) > 1 and row.width == 1 and not label[0].isdigit()
    return remark or bool(_SUMMARY.fullmatch(label))


def _fit_words(headers: list[Row], width: int) -> list[Row]:
    """In a whitespace table, keep the headers that give one name per column. Names may hold a space."""
    wide = [row._replace(cells=re.split(r"\s{2,}", row.text.strip())) for row in headers]
    fitting = (
        next((r for r in pair if r.width == width), None)
        for pair in zip(headers, wide, strict=True)
    )
    return [row for row in fitting if row]


def _refuse_blank_rows(path: Path, grid: Grid, body: list[Row]) -> None:
    """In a single column, a blank row looks just like a missing value."""
    inside = grid.rows[body[0].number : body[-1].number]
    blank = [row.number for row in inside if not any(row.cells) and not row.comment]
    if blank and len(blank) != len(body) - 1:  # unless the whole file is double-spaced
        raise InputError(
            f"{path}, row {blank[0]}, column 1 is blank, which may be a missing value. "
            "Fill the row in, or delete it."
        )


def find_layout(path: Path, grid: Grid) -> Layout:
    rows, notes = [row for row in grid.rows if any(row.cells)], list(grid.notes)
    if not (sample := [row for row in rows[-SAMPLE:] if not row.comment and _has_numbers(row)]):
        raise InputError(f"{path} holds no rows of numbers.")
    width = Counter(row.width for row in reversed(sample)).most_common(1)[0][0]
    counts = Counter(i for row in sample for i, cell in enumerate(row.cells) if is_numeral(cell))
    numeric = sorted(i for i, count in counts.items() if count > len(sample) / 4) or sorted(counts)

    headers, start = _find_headers(rows, numeric, width)
    if grid.separator == " ":
        headers = _fit_words(headers, width)
    if not (body := [row for row in rows[start:] if not row.comment]):
        raise InputError(f"{path} has no rows of numbers below its header.")
    while len(body) > 1 and _is_footer(body[-1], numeric):
        notes.append(f"Left out row {body.pop().number}, which is a footer.")
    header = headers[0].number if headers else None
    if skipped := [row.number for row in rows[:start] if not row.comment and row.number != header]:
        notes.append(f"Read row(s) {_some(skipped)} as titles or units.")
    if headers and _has_numbers(headers[0]):
        notes.append(f"Read the numbers in row {header} as column names.")
    inside = grid.rows[body[0].number : body[-1].number]
    if hollow := [row.number for row in inside if len(row.cells) > 1 and not any(row.cells)]:
        notes.append(
            f"Skipped the empty row(s) {_some(hollow)}. If steps are missing there, fill them in."
        )

    layout = Layout(headers, body, numeric, max(width, headers[0].width if headers else 0), notes)
    _check_widths(path, layout, grid.separator)
    if layout.width == 1:
        _refuse_blank_rows(path, grid, body)
    return layout
