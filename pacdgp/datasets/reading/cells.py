"""From a text file or a spreadsheet to rows of text cells, each with its row number."""

from __future__ import annotations

import codecs
import csv
import re
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..._checks import InputError
from ...limits import MOST_FILE_BYTES
from .numerals import is_numeral

# A spreadsheet's error, such as #N/A, #WERT! or #####, is a bad cell and not a comment.
_ERROR = r'#N/A|#[A-Z/0-9]{2,}[!?]|(#[A-Z]{2,}|#{3,})"?[,;\t]'
COMMENT = re.compile(rf'\s*"?(?!{_ERROR})(#|%|//)+\s*')
_WORD = re.compile(r'"([^"]*)"|(\S+(?:\s+[\[(]\S*[\])])?)')
_SAMPLE_LINES = 200


class Row(NamedTuple):
    number: int
    cells: list[str]
    comment: bool = False
    text: str = ""

    @property
    def width(self) -> int:
        """Without trailing empty cells."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


class Grid(NamedTuple):
    rows: list[Row]
    separator: str
    notes: tuple[str, ...] = ()


def _decode(path: Path) -> str:
    raw = path.read_bytes()
    encodings = ["utf-8-sig", "cp1252", "latin-1"]
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encodings = ["utf-32"]
    elif raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif raw[:400].count(0) > len(raw[:400]) / 3:
        encodings = ["utf-16-le" if raw[0] else "utf-16-be"]
    for encoding in encodings:
        try:
            if "\0" not in (text := raw.decode(encoding)):
                return text.rstrip("\x1a")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not a text table, nor an .xlsx, .mat or .npz file.")


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [quoted or word for quoted, word in _WORD.findall(line)]
    if '"' in line:
        return [
            c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    return [cell.strip() for cell in line.split(separator)]


def _separator(path: Path, lines: list[str], decimal: str | None) -> str:
    """The separator under which the table's last lines hold the most numbers and no debris."""
    body = [line for line in lines if re.search(r"\d", line)][-_SAMPLE_LINES:]
    for separator in "\t;|":
        if sum(len(_split(line, separator)) > 1 for line in body) > len(body) / 2:
            return separator

    def share_of_numbers(separator: str) -> float:
        cells = [cell for line in body for cell in _split(line, separator) if cell]
        return sum(map(is_numeral, cells)) / max(len(cells), 1)

    if not any(len(_split(line, ",")) > 1 for line in body):
        return " " if sum(len(_split(line, " ")) > 1 for line in body) > len(body) / 2 else ";"
    if all(re.fullmatch(r"\s*[-+−]?\d+(,\d+([eE][-+]?\d+)?)?\s*", line) for line in body):
        # Either two columns of whole numbers, or one column with decimal commas.
        titles = [line for line in lines if not is_numeral(line.strip())]
        widths = Counter(line.count(",") for line in body)
        if decimal or titles or len(widths) > 1:
            two = decimal == "." if decimal else len(widths) == 1 and "," in titles[-1]
            return "," if two else ";"
        raise InputError(
            f"{path}, row 1, column 1: {body[0].strip()!r} may be two whole numbers, or one with a "
            "decimal comma. Add a header, or say which with --decimal . or --decimal ,"
        )
    spaced = all(len(_split(line, " ")) > 1 and not re.search(r",\s|\s,", line) for line in body)
    return " " if spaced and share_of_numbers(" ") > share_of_numbers(",") else ","


def _refuse_split_decimals(path: Path, rows: list[Row], decimal: str | None) -> None:
    """Whole numbers throughout, some like 010, are decimal commas that were cut in two."""
    last = [
        row for row in rows[-_SAMPLE_LINES:] if not row.comment and any(map(is_numeral, row.cells))
    ]
    cells = [(row, index, cell) for row in last for index, cell in enumerate(row.cells) if cell]
    if decimal != "." and all(re.fullmatch(r"-?\d+", cell) for *_, cell in cells):
        for row, index, cell in cells:
            if index and (decimal == "," or re.fullmatch(r"0\d+", cell)):
                raise InputError(
                    f"{path}, row {row.number}, column {index + 1}: {cell!r} may follow a decimal "
                    "comma. Separate the columns by semicolons, or pass --decimal . if it does not."
                )


def text_grid(path: Path, decimal: str | None) -> Grid:
    lines = re.split(r"\r*\n|\r", _decode(path))
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):  # Excel's own hint
        separator, lines[0] = stated[1], ""
    else:
        content = [line for line in lines if line.strip() and not COMMENT.match(line)]
        separator = _separator(path, content, decimal)
    rows = []
    for number, line in enumerate(lines, 1):
        marker = COMMENT.match(line)
        try:
            cells = _split(line[marker.end() :] if marker else line, separator)
        except csv.Error as error:
            raise InputError(f"{path}, row {number}: {error}.") from None
        rows.append(Row(number, cells, bool(marker), "" if number > 100 else line))
    if separator == ",":
        _refuse_split_decimals(path, rows, decimal)
    return Grid(rows, separator)


def check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 4 * MOST_FILE_BYTES:
            raise InputError(f"{path} unpacks to more than {4 * MOST_FILE_BYTES // 2**20} MB.")


def sheet_grid(path: Path, sheet: str | None) -> Grid:
    import openpyxl

    check_unpacked_size(path)
    with warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")  # about styles, which are not read
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = {}
        for each in book.worksheets:
            each.reset_dimensions()  # some programs write wrong ones
            sheets[each.title] = [
                ["" if cell is None else str(cell).strip() for cell in row] for row in each.values
            ]
    numeric = [
        title
        for title, rows in sheets.items()
        if sum(any(map(is_numeral, row)) for row in rows[:_SAMPLE_LINES]) > 2
    ]
    if sheet is None and len(numeric) > 1:
        raise InputError(f"{path} has numbers in the sheets {numeric}. Choose one with --sheet.")
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{path} has no sheet {sheet!r}, only {list(sheets)}.")
    title = sheet or next(iter(numeric or sheets))
    rows = [
        Row(number, cells, bool(cells and COMMENT.match(cells[0] + ";")))
        for number, cells in enumerate(sheets[title], 1)
    ]
    return Grid(rows, "", (f"Read the sheet {title!r}.",) if len(sheets) > 1 else ())
