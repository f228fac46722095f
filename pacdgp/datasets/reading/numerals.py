"""Numbers as people write them: with decimal commas, grouped digits or a true minus sign."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from ..._checks import Array

MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf"}

_GROUPERS = " \u00a0\u202f\u2009'’"
_EXPONENT = r"(?:[eEdD][-+−]?\d+)?"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}{_GROUPERS}]\d{{3}})+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {
    mark: str.maketrans(
        {mark: ".", "−": "-", "d": "e", "D": "e"} | dict.fromkeys(group + _GROUPERS)
    )
    for mark, group in (".,", ",.")
}


def is_numeral(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell proves. 1,234 and 1.234 prove nothing; 0,234 and 1.5 do."""
    proven = set()
    for cell in cells:
        fitting = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
        if len(fitting) == 1:
            proven.add(fitting[0])
    return proven


def parse(cells: Iterable[str], mark: str) -> Array:
    """NaN stands for each cell that is not a number with this decimal mark."""
    matches, plain = _PATTERNS[mark].fullmatch, _TO_PLAIN[mark]
    return np.array([float(cell.translate(plain)) if matches(cell) else np.nan for cell in cells])
