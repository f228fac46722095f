"""The reader of files: sources → text → layout → tables → clocks → roles, and these options."""

from collections.abc import Sequence
from typing import NamedTuple

from ..._checks import whole_number

Choice = str | int | Sequence[str | int] | None


class Options(NamedTuple):
    inputs: Choice = None
    output: Choice = None
    time: str | int | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    encoding: str | None = None

    def open_rows(self, length: int) -> range:
        """The rows that may hold data, of the ``length`` that there are."""
        first = whole_number("header_row", self.header_row or 0, 0, length - 1) + 1
        if self.first_row is not None:
            first = whole_number("first_row", self.first_row, first, length)
        last = whole_number("last_row", -1 if self.last_row is None else self.last_row, -length)
        last = length + 1 + last if last < 0 else min(last, length)
        return range(first, whole_number("last_row", last, first) + 1)
