"""Dask as a ``concurrent.futures`` executor."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from .._checks import InputError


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
        silence_logs=logging.ERROR,  # workers that hold TensorFlow are slow to close, and Dask warns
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
