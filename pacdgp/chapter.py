"""The few helpers that every notebook of the book starts with."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display

from . import datasets, load, plots
from ._checks import Array, InputError, whole_number
from ._files import book_sources
from .bounds import Moments
from .datasets.downloads import is_present, published_file
from .datasets.reading import Expected, read_columns
from .predictions import is_recurrent
from .training import resolve_settings, train_cached

LARGEST_DENSE = 3000  # states; above this the dense VSS covariance would take minutes per chapter
_KIND_TITLES = {"ss": "DRGP-SS", "rgp": "RGP"}


class Study(NamedTuple):
    """A data set, a model trained on it, and the model's moments."""

    data: datasets.Dataset
    model: Any
    moments: Moments


def _readable(value: Any) -> str:
    if isinstance(value, str | bool):
        return str(value)
    if math.isinf(value):
        return "∞"
    whole = value == round(value) or abs(value) >= 1000
    return (f"{value:,.0f}" if whole and abs(value) < 1e13 else f"{value:.4g}").replace("-", "−")


def use_style() -> None:
    """Apply the book's style to figures and tables."""
    plt.rcParams.update(plots.STYLE)
    pd.set_option("display.max_colwidth", None)
    pd.set_option("display.float_format", lambda x: "" if math.isnan(x) else _readable(x))


def quote(**values: Any) -> None:
    """Give values to the prose, which quotes them as {glue:text}`name`."""
    for name, value in values.items():
        # The form that myst_nb.glue writes, without the cost of importing Sphinx.
        prefix = "application/papermill.record/"
        metadata: dict[str, Any] = {"scrapbook": {"name": name, "mime_prefix": prefix}}
        if not isinstance(value, str) and math.isfinite(value):
            metadata["pacdgp"] = {name: float(value)}
        # As a string literal, or MyST would read 50,000 as a pair of numbers.
        display({f"{prefix}text/plain": repr(_readable(value))}, raw=True, metadata=metadata)


def sizes(n_max: float, count: int = 60) -> Array:
    """Numbers of runs from 1 to ``n_max``, evenly spaced on a log axis."""
    return np.unique(np.geomspace(1, whole_number("n_max", n_max, 2), count).round())


def data_folder() -> Path:
    """The book's ``data`` folder: beside the notebooks if they were copied out, else the package's."""
    return Path("../data") if Path("../_toc.yml").is_file() else book_sources() / "data"


def has_benchmarks() -> bool:
    """Whether Actuator and its published parameters have been fetched."""
    return is_present("actuator.mat") and is_present("actuatorSV2_2.mat")


def _data_of(model: Any, source: str, named: datasets.Dataset) -> datasets.Dataset:
    """The data set that a loaded model was trained on, or else its own training record alone."""
    if source.startswith("published:"):
        return datasets.load(published_file(source)[0])
    others = (datasets.load(name) for name in datasets.BENCHMARKS if is_present(f"{name}.mat"))
    for data in (named, *others):
        if np.array_equal(data.train.y, model.record.y):
            return data
    name = f"the training record of {Path(source).name}"
    return datasets.Dataset(name, model.record, model.record, start="fresh")


def study(parameters: Mapping[str, Any]) -> Study:
    """Load or train the model that a notebook's parameters describe. Pass it ``globals()``.

    Trained models are cached, so chapters share them. This also applies the book's style.
    """
    use_style()
    get = parameters.get
    data = datasets.load(
        get("dataset", "simulated_tanks"), inputs=get("inputs"), output=get("output")
    )
    if isinstance(source := get("model"), str | Path):
        if not is_recurrent(model := load(source)):
            raise InputError(
                f"{source} is a static model. The book's chapters need a recurrent one."
            )
        data = _data_of(model, str(source), data)
    else:
        names = ("layers", "horizon", "features", "iterations", "recipe", "seed")
        settings = resolve_settings(data, get("kind", "ss"), **{name: get(name) for name in names})
        model = train_cached(data.train, settings)
    moments = model.moments(dense=len(model.record) <= LARGEST_DENSE)
    title = _KIND_TITLES.get(model.settings["kind"], "DRGP-VSS")
    quote(subject=f"{title} on {data.name}", states=moments.blocks[0].states)
    quote(**{name: get(name) for name in ("tau", "n_max") if name in parameters})
    return Study(data, model, moments)


def read_runs(model: Any, path: str | Path) -> list[datasets.Record]:
    """The runs in one table, or in a folder's files, in the order of their names."""
    files = sorted(Path(path).glob("[!.]*")) if Path(path).is_dir() else [path]
    return [
        read_columns(file, expected=Expected.of(model.record, len(files) == 1)).record
        for file in files
    ]


def exact_gp(x: Array, y: Array) -> Any:
    """GPflow's GPR with a squared exponential kernel, trained."""
    from .models.regression import fit_exact_gp

    return fit_exact_gp(x, y)
