"""Dask as a ``concurrent.futures`` executor."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from .._checks import InputError

PATIENCE = 180  # seconds that a dead local worker has to come back


@contextmanager
def dask_executor(scheduler: str | None, workers: int | None) -> Iterator[Executor]:
    """Dask moves a lost worker's jobs to the others. With no local worker left, the jobs fail."""
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError:
        raise InputError(
            'A sweep needs Dask. In the checkout, run: pip install ".[dask]"'
        ) from None
    # By default Dask closes a worker that is away for 15 s, and then waits for one for ever.
    timeouts = ("deploy.lost-worker-timeout", "scheduler.no-workers-timeout")
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({f"distributed.{each}": PATIENCE for each in timeouts}))
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=workers or min(os.cpu_count() or 1, 4),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                memory_limit=None,
                silence_logs=logging.ERROR,  # Dask warns that workers with TensorFlow close slowly
                env={"TF_NUM_INTRAOP_THREADS": "1"},
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=20))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
        if not client.nthreads():
            logging.getLogger("pacdgp").warning(
                "The scheduler has no workers yet. Waiting for one."
            )
        yield client.get_executor(pure=False)
