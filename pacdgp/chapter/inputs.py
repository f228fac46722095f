"""Where a chapter finds its data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .. import datasets
from .._checks import Array, whole_number
from .._files import book_sources
from ..datasets.downloads import is_present


def sizes(n_max: float, count: int = 60) -> Array:
    """Numbers of runs from 1 to ``n_max``, evenly spaced on a log axis."""
    return np.unique(np.geomspace(1, whole_number("n_max", n_max, 2), count).round())


def data_folder() -> Path:
    """The book's ``data`` folder: beside the notebooks if they were copied out, else the package's."""
    return Path("../data") if Path("../_toc.yml").is_file() else book_sources() / "data"


def has_benchmarks() -> bool:
    """Whether Actuator and its published parameters have been fetched."""
    return is_present("actuator.mat") and is_present("actuatorSV2_2.mat")


def read_runs(model: Any, path: str | Path, **options: Any) -> list[datasets.Record]:
    """The runs in one table, or in a folder's files. ``options`` are those of ``datasets.read``."""
    return datasets.read_runs(path, model.record, **options)
