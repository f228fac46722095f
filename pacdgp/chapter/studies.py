"""The model that a chapter's parameters describe."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import datasets, load
from .._checks import Array, InputError
from ..bounds import Moments
from ..datasets.downloads import is_present, published_file
from ..predictions import is_recurrent
from ..training import resolve_settings, train_cached
from .prose import quote
from .style import use_style

LARGEST_DENSE = 3000  # states; above this the dense VSS covariance would take minutes per chapter
_KIND_TITLES = {"ss": "DRGP-SS", "rgp": "RGP"}


class Study(NamedTuple):
    """A data set, a model trained on it, and the model's moments."""

    data: datasets.Dataset
    model: Any
    moments: Moments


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


def exact_gp(x: Array, y: Array) -> Any:
    """GPflow's GPR with a squared exponential kernel, trained."""
    from ..models.regression import fit_exact_gp

    return fit_exact_gp(x, y)
