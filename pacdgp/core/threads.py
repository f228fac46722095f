"""Pieces of work spread over the cores, with BLAS held to one thread so that the two never vie."""

from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .._blas import single_threaded_blas

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_one_caller = threading.Lock()


def thread_count() -> int:
    """TensorFlow's intra-op setting if there is one, or else the cores this process may use."""
    tf = sys.modules.get("tensorflow")
    chosen = tf.config.threading.get_intra_op_parallelism_threads() if tf else 0
    chosen = chosen or int(os.environ.get("TF_NUM_INTRAOP_THREADS") or 0)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return chosen or cores or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="pacdgp")


def map_in_threads(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """Results come in order, so their sum does not depend on the number of threads."""
    if len(pieces) == 1:
        yield work(pieces[0])
        return
    with _one_caller, single_threaded_blas():
        yield from _pool().map(work, pieces)
