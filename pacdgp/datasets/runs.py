"""Files that are read for a trained model: one record to predict, or the runs of a certificate."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._checks import InputError
from .._files import PathLike
from .reading.roles import Expected, read_columns
from .records import Record

log = logging.getLogger("pacdgp")
Paths = PathLike | Sequence[PathLike]


def _natural_order(path: Path) -> list[str | int]:
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def run_files(paths: Paths) -> list[Path]:
    """The files as given. A folder stands for its visible files, with run2 before run10."""
    files = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            files.append(path)
        elif inside := [each for each in path.glob("[!.~]*") if each.is_file()]:
            files += sorted(sorted(inside), key=_natural_order)
        else:
            raise InputError(f"The folder {path} holds no files.")
    return files


def read_runs(
    paths: Paths, training: Record | None = None, *, predicted: str | None = None, **options: Any
) -> list[Record]:
    """One record for each of ``run_files(paths)``, whose ``source`` tells it from the others.

    The columns are matched to those of the ``training`` record, and a single file may hold a column
    per run. Without a model, ``predicted`` names the column of another program's predictions, which
    becomes ``u``. ``options`` are those of ``read``.
    """
    files = run_files(paths)
    if training is not None:
        expected = Expected.of(training, many_outputs=len(files) == 1)
    else:
        expected = Expected(1, (), "measured", many_outputs=False)
        options["inputs"] = predicted
    names_differ = len({file.name for file in files}) == len(set(files))
    records, layouts = [], set()
    for file in files:
        record, account = read_columns(file, expected=expected, **options)
        if not record.y.size:
            raise InputError(f"{file} has no column for the measured output.")
        if (layout := account.partition(" rows. ")[2]) not in layouts:
            layouts.add(layout)
            log.info(account)
        source = file.name if names_differ else str(file)
        records.append(replace(record, input_names=(), source=source))  # they are in order already
    if len(files) > len(layouts):
        log.info("Read %d files in all. The others have the same columns.", len(files))
    return records
