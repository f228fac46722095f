"""Data: the benchmarks, the built-in simulated system, and your own files."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .._checks import InputError, suggestion
from .._files import PathLike
from .benchmarks import BENCHMARKS, load_benchmark
from .downloads import fetch
from .mirror import load_mirror, mirror_arrays
from .reading import Choice, Options
from .reading.roles import read_columns
from .records import Dataset, Record, split_record
from .runs import read_runs
from .tanks import simulated_tanks, tanks_dataset

__all__ = [
    "NAMES",
    "Dataset",
    "Record",
    "fetch",
    "load",
    "mirror_arrays",
    "read",
    "read_runs",
    "simulated_tanks",
]

NAMES = ("simulated_tanks", *BENCHMARKS, "mirror")
FILE_OPTIONS = Options._fields


def file_options(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those options of ``read`` that are set in a mapping, such as a notebook's ``globals()``."""
    found = {name: values.get(name) for name in FILE_OPTIONS}
    # A notebook may have imported the module time.
    return {name: v for name, v in found.items() if v is not None and not isinstance(v, ModuleType)}


def read(
    path: PathLike,
    *,
    inputs: Choice = None,
    output: Choice = None,
    time: str | int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    first_row: int | None = None,
    last_row: int | None = None,
    encoding: str | None = None,
) -> Record:
    """Read a record from a text table, which may be compressed, or ``.xlsx``, ``.mat``, ``.npz`` or ``.npy``.

    The columns that were taken are logged to the ``pacdgp`` logger, and named in the record. A value
    that looks like an error code gives a warning. Rows are counted from 1.

    Args:
        path: The file.
        inputs: Column names, or numbers from 1. By default, all but the output and the time.
        output: By default the column named y, output or target, or else the last. Several columns
            are repeated runs.
        time: The time column, if it is not found by itself. ``"ignore"`` skips its checks, and
            ``"none"`` says that the rows are not steps in time.
        decimal: ``"."`` or ``","``, for a file that leaves it open.
        sheet: The sheet, for a workbook with several.
        header_row: The row of the columns' names, or 0 if there is none.
        first_row: The first row of data.
        last_row: The last row of data. -1 is the file's last row, and -2 the one before.
        encoding: Such as ``"gbk"``, for text that is neither Unicode nor Western European.
    """
    options = Options(
        inputs, output, time, decimal, sheet, header_row, first_row, last_row, encoding
    )
    record, account = read_columns(Path(path), options)
    logging.getLogger("pacdgp").info(account)
    return record


def load(source: PathLike, *, test_share: float = 0.25, **options: Any) -> Dataset:
    """A data set from ``NAMES``, or a file whose last ``test_share`` becomes the test part.

    ``options`` are those of ``read``.
    """
    if source in NAMES:
        if given := [name for name, value in options.items() if value is not None]:
            raise InputError(f"{given[0]} applies to a file, but {source} is a built-in data set.")
        if source == "mirror":
            return load_mirror()
        return tanks_dataset() if source == "simulated_tanks" else load_benchmark(str(source))
    if not Path(source).is_file():
        raise InputError(f"{source} is neither a file nor a data set. {suggestion(source, NAMES)}")
    return Dataset(Path(source).name, *split_record(read(source, **options), test_share))
