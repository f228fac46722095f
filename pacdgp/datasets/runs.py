"""Files whose columns must match others': training records, a record to predict, or runs to certify."""

from __future__ import annotations

import logging
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import DataWarning, InputError
from .._files import PathLike
from .reading import Options
from .reading.clocks import NOTED_DEVIATION
from .reading.roles import read_columns
from .records import Record, joined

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


def _differences(record: Record, training: Record, where: str) -> Iterator[str]:
    names = training.input_names or [f"input {i + 1}" for i in range(training.u.shape[1])]
    inputs = zip(names, record.input_units, training.input_units, strict=False)  # if they are known
    output = (training.output_name or "the output", record.output_unit, training.output_unit)
    for name, unit, trained in (*inputs, output):
        if unit and trained and unit != trained:
            yield f"the unit of {name!r} is {unit}, but was {trained} in {where}"
    step, trained_step = record.sample_time, training.sample_time
    if step and trained_step and abs(step / trained_step - 1) > NOTED_DEVIATION:
        yield f"the sample time is {step:.4g}, but was {trained_step:.4g} in {where}"


def _warn_of_differences(records: list[Record], training: Record, where: str = "training") -> None:
    """Once for each difference, however many files share it."""
    sources = defaultdict(list)
    for record in records:
        for difference in _differences(record, training, where):
            sources[difference].append(record.source)
    for difference, (first, *others) in sources.items():
        files = f"{first} and {len(others)} more" if others else first
        warnings.warn(f"In {files}, {difference}. Nothing is converted.", DataWarning, stacklevel=3)


def read_matched(path: PathLike, training: Record, **options: Any) -> tuple[Record, str]:
    """One file, with its columns matched to those of ``training``. It may lack the output."""
    record, account = read_columns(Path(path), Options(**options), training)
    _warn_of_differences([record], training)
    return record, account


def read_several(files: Sequence[Path], **options: Any) -> Record:
    """Training records, end to end. The first file's columns are looked for in the others."""
    records: list[Record] = []
    for file in files:
        first = records[0] if records else None
        has_runs = first is not None and first.y.ndim > 1
        record, account = read_columns(file, Options(**options), first, has_runs)
        log.info(account)
        if not record.y.size:
            raise InputError(f"{file} has no column for the measured output.")
        records.append(record)
    _warn_of_differences(records[1:], records[0], records[0].source)
    return joined(records)


def read_runs(
    paths: Paths, training: Record | None = None, *, predicted: str | None = None, **options: Any
) -> list[Record]:
    """One record for each of ``run_files(paths)``, whose ``source`` tells it from the others.

    The columns are matched to those of the ``training`` record, and a single file may hold a column
    per run. Without a model, ``predicted`` names the column of another program's predictions, which
    becomes ``u``. ``options`` are those of ``read``.
    """
    files = run_files(paths)
    many = len(files) == 1 and training is not None
    if training is None:
        training = Record(np.empty((0, 1)), np.empty(0), output_name="measured")
        options["inputs"] = predicted
    names_differ = len({file.name for file in files}) == len(set(files))
    records, layouts = [], set()
    for file in files:
        record, account = read_columns(file, Options(**options), training, many)
        if not record.y.size:
            raise InputError(f"{file} has no column for the measured output.")
        if (layout := account.partition(" rows. ")[2]) not in layouts:
            layouts.add(layout)
            log.info(account)
        source = file.name if names_differ else str(file)
        records.append(replace(record, input_names=(), source=source))  # they are in order already
    _warn_of_differences(records, training)
    if len(files) > len(layouts):
        log.info("Read %d files in all. The others have the same columns.", len(files))
    return records
