"""A grid of fits or notebook runs, ending in one table and one plot."""

from __future__ import annotations

import itertools
import math
import os
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from .. import bounds, datasets
from .._checks import one_of, whole_number
from .._files import PACKAGE, book_sources, fingerprint
from ..core.recurrent import FittedDRGP
from ..fitting import resolve_settings, train, training_code
from ..limits import MOST_DENSE_STATES
from ..predictions import simulate_records
from ..protocols import Settings
from ..runner import Job, Result
from ..site import builder, parameters

MOST_JOBS = 10_000
FIT_DEFAULTS: Settings = {
    **dict.fromkeys(datasets.FILE_OPTIONS),
    **dict.fromkeys(("layers", "horizon", "features", "iterations", "noise")),
    **{"dataset": "simulated_tanks", "kind": "ss", "recipe": "default", "seed": 0},
    **{"tau": 0.05, "n_max": 50_000},
}


class Grid(NamedTuple):
    jobs: list[Job]
    axes: list[str]
    metric: str | None


def fit_job(name: str, data: datasets.Dataset, settings: Settings, n: int, tau: float) -> Result:
    os.environ["PACDGP_QUIET"] = "1"
    started = time.perf_counter()
    model = train(data.train, settings)
    assert isinstance(model, FittedDRGP)
    seconds = time.perf_counter() - started
    moments = model.moments(dense=len(data.train) <= MOST_DENSE_STATES)
    numbers = simulate_records(model, data.test, start=data.start).score(data.test.y)
    numbers |= {"elbo": float(model.elbo()), "seconds": seconds}
    printed = bounds.theorem3(moments, n=n, tau=tau)
    numbers |= {"theorem3": printed.value, "uniform": bounds.uniform(moments, n=n, tau=tau).value}
    # A bound grows like 1/v², so two fits cannot be compared without their noise.
    numbers["noise_variance"] = moments.layers[-1].noise_variance
    numbers |= {f"theorem3_{term}": value for term, value in printed.terms.items()}
    with tempfile.TemporaryDirectory() as scratch:
        model.save(path := Path(scratch, "model.npz"))
        return {"numbers": numbers, "files": {f"{name}.npz": path.read_bytes()}}


def notebook_job(name: str, text: str, values: Settings) -> Result:
    import nbformat

    from ..site.execution import execute, glued_numbers

    os.environ["PACDGP_QUIET"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        done = execute(nbformat.reads(text, as_version=4), "The notebook", values, Path(scratch))
    return {
        "numbers": glued_numbers(done),
        "files": {f"{name}.ipynb": nbformat.writes(done).encode()},
    }


def _notebook(name: str, folder: Path) -> Path:
    if name.endswith(".ipynb") and (folder / name).is_file():
        return folder / name
    known = builder.chapters(book_sources())
    return known[one_of("notebook", builder.chapter_name(name), known)]


def _beside(folder: Path, name: str, value: object) -> object:
    """A grid names files relative to itself."""
    names_a_file = name in ("dataset", "model", "runs", "results") and value not in datasets.NAMES
    return str(folder / str(value)) if names_a_file and (folder / str(value)).exists() else value


def _fit_jobs(combinations: list[Settings]) -> Iterator[Job]:
    load = cache(datasets.load)
    code = fingerprint(training_code(), PACKAGE / "moments", PACKAGE / "bounds")
    for values in combinations:
        full = FIT_DEFAULTS | values
        reading = {name: full.pop(name) for name in datasets.FILE_OPTIONS}
        data = load(full.pop("dataset"), **reading)
        n, tau = full.pop("n_max"), full.pop("tau")
        content = (part.tobytes() for each in (data.train, data.test) for part in (each.u, each.y))
        name = fingerprint(sorted(values.items()), *content, code)
        yield Job(
            name, values, partial(fit_job, name, data, resolve_settings(data, **full), n, tau)
        )


def _notebook_jobs(combinations: list[Settings], notebook: Path) -> Iterator[Job]:
    text, shared = notebook.read_text(encoding="utf-8"), builder.shared_key(book_sources())
    for values in combinations:
        name = builder.page_key(notebook, values, shared)
        yield Job(name, values, partial(notebook_job, name, text, values))


def read_grid(path: Path) -> Grid:
    """Every list in the file is an axis. All combinations are checked before any job runs."""
    entries = parameters.read_mapping(path)
    metric, notebook = entries.pop("metric", None), entries.pop("notebook", None)
    notebook = notebook and _notebook(str(notebook), path.parent)
    known = parameters.declared(notebook) if notebook else FIT_DEFAULTS
    choices = {
        name: [
            _beside(path.parent, name, each)
            for each in (value if isinstance(value, list) else [value])
        ]
        for name, value in entries.items()
    }
    whole_number("The number of jobs", math.prod(map(len, choices.values())), maximum=MOST_JOBS)
    combinations = [
        parameters.check(dict(zip(choices, each, strict=True)), known)
        for each in itertools.product(*choices.values())
    ]
    jobs = _notebook_jobs(combinations, notebook) if notebook else _fit_jobs(combinations)
    axes = [name for name, values in choices.items() if len(values) > 1]
    labelled = [
        job._replace(label=", ".join(f"{axis} {job.settings[axis]}" for axis in axes))
        for job in {job.name: job for job in jobs}.values()
    ]
    return Grid(labelled, axes, metric)
