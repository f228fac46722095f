"""Logs and warnings go to standard error. Warnings are also kept, for ``--json``."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

_noted: list[str] = []


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@contextmanager
def on_standard_error() -> Iterator[None]:
    log = logging.getLogger("pacdgp")
    log.handlers = [_ToStandardError()]
    log.propagate = False
    log.setLevel(logging.INFO)

    def show(message: Warning | str, *where: object) -> None:
        _noted.append(str(message))
        log.warning("Warning: %s", message)

    _noted.clear()
    with warnings.catch_warnings():
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def noted_warnings() -> list[str]:
    return list(_noted)
