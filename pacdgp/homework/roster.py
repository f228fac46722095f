"""A list of students, from a text file or a table."""

from __future__ import annotations

import csv
from pathlib import Path

from .._checks import InputError
from ..datasets.reading.sources import as_utf8
from ..datasets.reading.text import bare_name

HEADINGS = {"name", "names", "fullname", "student", "students", "studentname", "studentid", "id"}


def read_names(path: Path, column: str | None = None) -> list[str]:
    """A .txt file has one name a line, commas and all. In a table, ``column`` is a heading."""
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf")):
        raise InputError(f"{path} is not plain text. Save the list as CSV.")
    lines = [line for line in as_utf8(content, None).decode().splitlines() if line.strip(" \t,;")]
    if not lines:
        raise InputError(f"{path} holds no names.")
    separators = "\t;," if column or path.suffix.lower() == ".csv" else "\t"
    separator = next((mark for mark in separators if mark in lines[0]), "\t")
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    wanted = {bare_name(column)} if column else HEADINGS
    places = [at for at, cell in enumerate(rows[0]) if bare_name(cell) in wanted]
    if len(places) == 1:
        return [row[places[0]] for row in rows[1:] if any(row[places[0] : places[0] + 1])]
    if column or any(rows[0][1:]):
        raise InputError(
            f"The first row of {path} is {rows[0]}. Choose one heading with --column, "
            "or save one name a line as .txt."
        )
    return [row[0] for row in rows if row[0]]
