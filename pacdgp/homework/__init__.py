"""Problems of each student's own, and checks that do not give their answers away."""

from __future__ import annotations

import hashlib
import math
import unicodedata
from collections.abc import Callable

import numpy as np

from .. import bounds
from .._checks import one_of
from ..core.exact_gp import ExactGP
from .checking import TOLERANCE, as_text, examine
from .tasks import TASKS, Case


def _seeded(text: str) -> np.random.Generator:
    return np.random.default_rng(list(hashlib.sha256(text.encode()).digest()))


def plain_name(student: object) -> str:
    """The same for all the ways in which a name may be typed: in case, spaces and accents' codes."""
    return " ".join(unicodedata.normalize("NFC", str(student)).casefold().split())


def own_problem(student: object, task: str) -> Case:
    case = TASKS[one_of("task", task, TASKS)].case
    return case(_seeded(f"{plain_name(student)}/{task}"), False)


class Homework:
    """One student's homework. ``failed_case`` holds the arguments of the last failed check."""

    def __init__(self, student: object) -> None:
        self.student = str(student)
        self.failed_case: Case = {}

        # The numerical problem, which `check` marks.
        random = _seeded(self.student.strip().casefold())
        x = np.sort(random.uniform(-2, 2, (random.integers(20, 41), 1)), axis=0)
        y = np.sin(random.uniform(1, 3) * x) + 0.2 * random.standard_normal(x.shape)
        moments = ExactGP(x, y).moments()
        self.n = int(random.integers(50, 500))
        self.tau = float(random.choice([0.01, 0.05, 0.1]))
        self.covariance = moments.data_law()[1]
        self.noise_variance = moments.layers[0].noise_variance
        self.losses = random.beta(1, 9, self.n)
        root = math.sqrt(self.n)
        self._answers = {
            1: root * bounds.held_out(moments, n=self.n, temperature=root).terms["noise"],
            2: bounds.held_out(moments, n=self.n, tau=self.tau).value,
            3: bounds.distribution_free(self.losses, tau=self.tau).value,
        }

    def problem(self, task: str) -> Case:
        """This student's own arguments for the function that is named ``task``."""
        return own_problem(self.student, task)

    def check_function(self, task: str, function: Callable[..., object]) -> None:
        """Try a function on fresh cases, and print what came of it."""
        verdict = examine(one_of("task", task, TASKS), function)
        self.failed_case = verdict.case
        print(f"{task}: {verdict.word}. {verdict.reason}".strip())
        if verdict.word == "passed":
            print(f"On your own problem it gives {as_text(function(**self.problem(task)))}")
        elif verdict.case:
            print(f"Hint: {TASKS[task].hint}\nThe arguments, kept in homework.failed_case:")
            for name, value in verdict.case.items():
                print(f"  {name} = {as_text(value)}")

    def check(self, task: int, answer: float | None) -> None:
        """Print whether a number is right to three digits. Release 1's notebook calls this."""
        if answer is None:
            print(f"Task {task} is not answered yet.")
        elif math.isclose(answer, self._answers[task], rel_tol=TOLERANCE):
            print(f"Task {task} is right.")
        else:
            print(f"Task {task} is wrong.")
