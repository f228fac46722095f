"""A small problem of each student's own, and checks that do not give its answers away."""

from __future__ import annotations

import hashlib
import math

import numpy as np

from . import bounds
from .core.exact_gp import ExactGP


class Homework:
    def __init__(self, student: object) -> None:
        digest = hashlib.sha256(str(student).strip().casefold().encode()).digest()
        random = np.random.default_rng(list(digest))
        x = np.sort(random.uniform(-2, 2, (random.integers(20, 41), 1)), axis=0)
        y = np.sin(random.uniform(1, 3) * x) + 0.2 * random.standard_normal(x.shape)
        moments = ExactGP(x, y).moments()

        self.n, self.tau = int(random.integers(50, 500)), float(random.choice([0.01, 0.05, 0.1]))
        self.covariance = moments.data_law()[1]
        self.noise_variance = moments.layers[0].noise_variance
        self.losses = random.beta(1, 9, self.n)
        root = math.sqrt(self.n)
        self._answers = {
            1: root * bounds.held_out(moments, n=self.n, temperature=root).terms["noise"],
            2: bounds.held_out(moments, n=self.n, tau=self.tau).value,
            3: bounds.distribution_free(self.losses, tau=self.tau).value,
        }

    def check(self, task: int, answer: float | None) -> None:
        """Print whether the answer is right to three digits."""
        if answer is None:
            print(f"Task {task} is not answered yet.")
        elif math.isclose(answer, self._answers[task], rel_tol=1e-3):
            print(f"Task {task} is right.")
        else:
            print(f"Task {task} is too {'high' if answer > self._answers[task] else 'low'}.")
