"""The arguments that bounds share: checked once, and turned into a result for every N."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._blas import single_threaded_blas
from .._checks import Array, InputError, finite_array, one_of, positive, probability
from .curves import Terms, best_temperatures, over_sizes, tabulate
from .moments import Moments, check_moments
from .result import Bound
from .risks import gibbs_posterior
from .runs import MOST_RUNS, Runs, Seed, as_runs, drawn_from, growing_runs
from .weights import Posterior, total_kl

DATA_LAW = "The runs are independent draws from the model's Gaussian data law (A4)."
TRAINED_APART = "Features, latent states and noise were trained on data independent of the runs."
FIXED_BEFORE = "The prior and the temperature were fixed before the runs were seen."
DETAIL = "_"  # a term whose name starts with this goes to the details, not into the sum


class Point(NamedTuple):
    n: float
    temperature: float
    posterior: Posterior


def run_counts(n: Any) -> Array:
    if n is None:
        raise InputError("Give n, the number of runs.")
    counts = finite_array("n", n)
    if counts.size == 0:
        raise InputError("n is empty.")
    if (bad := counts[(counts < 1) | (counts != np.round(counts)) | (counts > MOST_RUNS)]).size:
        raise InputError(f"n must be a whole number of runs from 1 to 1e15, not {bad[0]:g}.")
    return counts


class Request:
    def __init__(
        self,
        moments: Moments,
        n: Any,
        tau: float,
        *,
        runs: Any = None,
        posterior: Any = "trained",
        prior: Any = "paper",
        seed: Seed = 0,
        two_sided: bool = False,
    ) -> None:
        self.moments, self.seed, self.two_sided = check_moments(moments), seed, two_sided
        self.tau = probability("tau", tau)
        self.confidence = math.log(2 if two_sided else 1) - math.log(self.tau)
        self.runs = None if runs is None else as_runs(moments, runs, seed)
        self.n = run_counts(self.runs.count if n is None and self.runs else n)
        if self.runs and (self.n != self.runs.count).any():
            raise InputError(f"There are {self.runs.count} runs, but n is {n}. Leave n out.")
        self.sizes, self._positions = np.unique(self.n.ravel(), return_inverse=True)
        self.prior = moments.weights(prior)
        if isinstance(posterior, str):
            one_of("posterior", posterior, ("trained", "paper", "gibbs"))
        self.gibbs = isinstance(posterior, str) and posterior == "gibbs"
        self.posterior = moments.weights("trained" if self.gibbs else posterior)
        self._last_kl: tuple[Posterior | None, float] = (None, 0.0)

    def kl(self, point: Point) -> float:
        """The weights' KL from the prior."""
        if self._last_kl[0] is not point.posterior:
            self._last_kl = point.posterior, total_kl(point.posterior, self.prior)
        return self._last_kl[1]

    def rule(self, temperature: Any, default: Callable[[float], float]) -> Callable[[float], float]:
        """N ↦ λ: the user's fixed λ, if there is one."""
        if temperature is None:
            return default
        fixed = positive("temperature", temperature)
        return lambda n: fixed

    @single_threaded_blas()
    def best_rule(
        self, temperature: Any, terms: Callable[[Point], Terms], at: Posterior | None = None
    ) -> Callable[[float], float]:
        """By default the λ that minimises the bound at the trained Q, which has seen no run."""
        if temperature is not None:
            return self.rule(temperature, math.sqrt)
        posterior = at or self.moments.weights("trained")

        def total(temperature: float, n: float) -> float:
            found = terms(Point(n, temperature, posterior))
            return sum(term for name, term in found.items() if not name.startswith(DETAIL))

        return best_temperatures(total, self.sizes)

    @single_threaded_blas()
    def _tabulate(
        self,
        rule: Callable[[float], float],
        terms: Callable[[Point], Terms],
        run_terms: Callable[[Point, Runs], Terms] | None,
    ) -> dict[str, Array]:
        def smooth(point: Point) -> Terms:
            return {**terms(point), "_temperature": point.temperature}

        table: dict[str, Array] = {}
        if not self.gibbs:
            table = over_sizes(lambda n: smooth(Point(n, rule(n), self.posterior)), self.sizes)
        if not self.gibbs and run_terms is None:
            return table
        rows = []
        for runs in [self.runs] if self.runs else growing_runs(self.moments, self.sizes, self.seed):
            point, row = Point(runs.count, rule(runs.count), self.posterior), {}
            if self.gibbs:
                tuned = gibbs_posterior(self.moments, runs, point.temperature, self.prior)
                point = point._replace(posterior=tuned)
                row = smooth(point)
            rows.append({**row, **(run_terms(point, runs) if run_terms else {})})
        return {**tabulate(rows), **table}

    def solve(
        self,
        name: str,
        quantity: str,
        rule: Callable[[float], float],
        terms: Callable[[Point], Terms],
        run_terms: Callable[[Point, Runs], Terms] | None = None,
        *,
        proven: bool = False,
        assumptions: tuple[str, ...] = (DATA_LAW, TRAINED_APART, FIXED_BEFORE),
        notes: tuple[str, ...] = (),
        **fields: Any,
    ) -> Bound:
        """Evaluate ``terms``, which are smooth in N, and ``run_terms``, which need the runs."""
        table = self._tabulate(rule, terms, run_terms)
        if broken := [key for key, column in table.items() if np.isnan(column).any()]:
            raise InputError(f"{name} overflows in its term {broken[0]!r}: an argument is extreme.")

        def shaped(column: Array) -> Any:
            full = column[self._positions].reshape(self.n.shape)
            return full if full.ndim else full.item()

        parts = {key: shaped(each) for key, each in table.items() if not key.startswith(DETAIL)}
        details = {key[1:]: shaped(each) for key, each in table.items() if key.startswith(DETAIL)}
        if self.gibbs or run_terms:
            notes += (self.runs.origin if self.runs else drawn_from(self.seed),)
        return Bound(
            f"{name}, two-sided" if self.two_sided else name,
            sum(parts.values()),
            parts,
            "absolute gap" if self.two_sided else quantity,
            shaped(self.sizes.astype(np.int64)),
            self.tau,
            details.pop("temperature"),
            guarantee=proven and not self.moments.approximations,
            assumptions=assumptions,
            details=details,
            notes=notes + self.moments.approximations,
            **fields,
        )
