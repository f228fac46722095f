"""Trying a student's function on cases that nobody has seen before."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

import numpy as np

from .tasks import TASKS, Case

CASES = 20
TOLERANCE = 5e-3  # the most that rounding to three digits can change a number


class Verdict(NamedTuple):
    word: str
    reason: str = ""
    case: Case = {}  # noqa: RUF012


def as_text(value: object) -> str:
    return np.array2string(
        np.asarray(value, dtype=float), separator=", ", formatter={"all": "{:.5g}".format}
    )


def _watched_call(function: Callable[..., object], case: Case) -> tuple[object, bool]:
    """The function's answer, and whether any of the package's code ran for it, under any name."""
    modules = set()

    def note(frame: FrameType, *_: object) -> None:
        modules.add(frame.f_globals.get("__name__"))

    arguments, earlier = copy.deepcopy(case), sys.getprofile()
    sys.setprofile(note)
    try:
        answer = function(**arguments)
    finally:
        sys.setprofile(earlier)
    return answer, any(str(name).startswith("pacdgp.") for name in modules - {__name__})


def _try_case(task: str, function: Callable[..., object], case: Case) -> Verdict | None:
    try:
        answer, used_package = _watched_call(function, case)
        found = np.asarray(answer, dtype=float)
    except Exception as error:  # the student's, whatever it is
        return Verdict("error", f"{type(error).__name__}: {error}", case)
    right = TASKS[task].solution(**case)
    if answer is None:
        return Verdict("not answered", "Your function returns nothing yet.")
    if used_package:
        return Verdict("uses pacdgp", "Write it with NumPy and SciPy alone.")
    if found.shape != np.shape(right) and not found.size == np.size(right) == 1:
        return Verdict("wrong", f"Its shape is {found.shape}, not {np.shape(right)}.", case)
    if not np.allclose(found, right, rtol=TOLERANCE, atol=1e-9):
        return Verdict("wrong", f"It gives {as_text(found)}, not {as_text(right)}.", case)
    return None


def examine(task: str, function: Callable[..., object]) -> Verdict:
    random = np.random.default_rng()
    for index in range(CASES):
        awkward = index >= 0.75 * CASES
        if failure := _try_case(task, function, TASKS[task].case(random, awkward)):
            return failure
    return Verdict("passed", f"It is right on {CASES} fresh cases.")
