"""A grid of fits or notebook runs, ending in one table and one plot."""

from __future__ import annotations

import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .. import bounds, datasets
from .._checks import InputError, one_of, whole_number
from .._files import PACKAGE, book_sources, fingerprint
from ..runner import Job, Result
from ..site import builder, parameters
from ..training import resolve_settings, train

MOST_JOBS = 10_000
FIT_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("inputs", "output", "layers", "horizon", "features", "iterations")),
    **{"dataset": "simulated_tanks", "kind": "ss", "recipe": "default", "seed": 0},
    **{"tau": 0.05, "n_max": 50_000},
}


class Grid(NamedTuple):
    jobs: list[Job]
    axes: list[str]
    metric: str | None


def fit_job(
    name: str, data: datasets.Dataset, settings: dict[str, Any], n: int, tau: float
) -> Result:
    os.environ["PACDGP_QUIET"] = "1"
    started, model = time.perf_counter(), train(data.train, settings)
    seconds, moments = time.perf_counter() - started, model.moments()
    numbers = model.simulate(data.test.u, start=data.start).score(data.test.y)
    numbers |= {"elbo": float(model.elbo()), "seconds": seconds}
    for bound in (bounds.theorem3, bounds.uniform):
        numbers[bound.__name__] = bound(moments, n=n, tau=tau).value
    with tempfile.TemporaryDirectory() as scratch:
        model.save(path := Path(scratch, "model.npz"))
        return {"numbers": numbers, "files": {f"{name}.npz": path.read_bytes()}}


def notebook_job(name: str, text: str, values: dict[str, Any]) -> Result:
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
    return known[one_of("notebook", Path(name).stem, known)]


def read_grid(path: Path) -> Grid:
    """Every list in the file is an axis. All combinations are checked before any job runs."""
    entries = parameters.read_mapping(path)
    metric, notebook = entries.pop("metric", None), entries.pop("notebook", None)
    notebook = notebook and _notebook(str(notebook), path.parent)
    known = parameters.declared(notebook) if notebook else FIT_DEFAULTS
    choices = {
        name: value if isinstance(value, list) else [value] for name, value in entries.items()
    }
    count = 1
    for name, values in choices.items():
        count *= whole_number(f"The number of values for {name}", len(values))
        if name in ("dataset", "model", "runs", "results"):  # files are found beside the grid
            choices[name] = [
                str(path.parent / str(v))
                if v not in datasets.NAMES and (path.parent / str(v)).exists()
                else v
                for v in values
            ]
    whole_number("The number of jobs", count, maximum=MOST_JOBS)

    jobs, loaded, shared = {}, {}, builder.shared_key(book_sources()) if notebook else ""
    for combination in itertools.product(*choices.values()):
        values = parameters.check(dict(zip(choices, combination, strict=True)), known)
        if notebook:
            name = builder.page_key(notebook, values, shared)
            work = partial(notebook_job, name, notebook.read_text(encoding="utf-8"), values)
        else:
            full = FIT_DEFAULTS | values
            source = tuple(full.pop(key) for key in ("dataset", "inputs", "output"))
            if source not in loaded:
                loaded[source] = datasets.load(source[0], inputs=source[1], output=source[2])
            data, n, tau = loaded[source], full.pop("n_max"), full.pop("tau")
            content = (
                part.tobytes() for each in (data.train, data.test) for part in (each.u, each.y)
            )
            name = fingerprint(
                sorted(values.items()), *content, PACKAGE / "models", PACKAGE / "bounds"
            )
            work = partial(fit_job, name, data, resolve_settings(data, **full), n, tau)
        jobs[name] = Job(name, values, work)
    axes = [name for name, values in choices.items() if len(values) > 1]
    return Grid(list(jobs.values()), axes, metric)


@contextmanager
def dask_executor(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    """Dask moves a lost worker's jobs to the others by itself."""
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise InputError(
            'A sweep needs Dask. In the checkout, run: pip install ".[dask]"'
        ) from None
    cluster = scheduler or LocalCluster(
        n_workers=workers or min(os.cpu_count() or 1, 4),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=None,
        env={"TF_NUM_INTRAOP_THREADS": "1"},
    )
    try:
        try:
            client = Client(cluster, timeout=20)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
        with client:
            yield client.get_executor(pure=False)
    finally:
        if not isinstance(cluster, str):
            cluster.close()
