"""Blocks of work spread over the cores, with BLAS held to one thread so that the two never vie."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import tensorflow as tf

from .._blas import single_threaded_blas

Block = TypeVar("Block")
Result = TypeVar("Result")

_one_caller = threading.Lock()


def thread_count() -> int:
    """TensorFlow's intra-op setting if there is one, or else the cores this process may use."""
    chosen = tf.config.threading.get_intra_op_parallelism_threads()
    chosen = chosen or int(os.environ.get("TF_NUM_INTRAOP_THREADS") or 0)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return chosen or cores or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="pacdgp")


def map_blocks(work: Callable[[Block], Result], blocks: Sequence[Block]) -> Iterator[Result]:
    """Results come in order, so their sum does not depend on the number of threads."""
    if len(blocks) == 1:
        yield work(blocks[0])
        return
    with _one_caller, single_threaded_blas():
        yield from _pool().map(work, blocks)
