"""What the bounds need from a trained model, in plain NumPy."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._checks import Array, InputError, one_of
from .covariance import Covariance
from .weights import Posterior, Weights, total_kl

if TYPE_CHECKING:
    import pandas as pd


class Tilt(NamedTuple):
    """log E exp(λ·gap) = noise + dᵀWd/2 for one hypothesis, whose residual is d = Ψ1(m − a)."""

    noise: float  # A(λ)
    ones: float  # 1ᵀW1
    gram: Array  # Ψ1ᵀWΨ1


def probes(psi1: Array) -> Array:
    """The vectors that W is applied to. A block's covariance must have these as its first probes."""
    return np.column_stack([np.ones(len(psi1)), psi1])


@dataclass(frozen=True, eq=False, repr=False)
class Block:
    """One layer and output column. Its runs are N(mean, covariance): the paper's assumption A4."""

    name: str
    psi1: Array  # [K, M], whitened
    psi2: Array  # [M, M], whitened
    trained: Weights
    noise_variance: float
    variances: Array  # [K], the diagonal of the covariance
    covariance: Covariance
    targets: Array  # [K]
    width: int  # the layer's number of input columns
    residual: float = 0.0  # Σρ
    latent_variance: float = 0.0  # summed over the states
    is_output: bool = True
    steepest_slope: float = math.nan  # a true Lipschitz constant of the mean, where one is known
    _tilts: dict[float, Any] = field(default_factory=dict, init=False)

    @property
    def states(self) -> int:
        return len(self.psi1)

    @cached_property
    def mean(self) -> Array:
        return self.psi1 @ self.trained.mean

    @cached_property
    def largest_step(self) -> float:
        """The paper's S (Section 5.1)."""
        return float(np.abs(np.diff(self.mean)).max(initial=0))

    @cached_property
    def standard(self) -> Weights:
        return Weights.standard(self.psi1.shape[1])

    @property
    def normaliser(self) -> float:
        return self.states / 2 * math.log(2 * math.pi * self.noise_variance)

    def predictive_variance(self, weights: Weights) -> float:
        """Σ_k Var f_k."""
        of_mean = weights.mean @ self.psi2 @ weights.mean - np.sum((self.psi1 @ weights.mean) ** 2)
        return float(of_mean + np.sum(self.psi2 * weights.covariance) + self.residual)

    def tilt(self, temperature: float, n: float) -> Tilt | None:
        """A(λ) and W(λ) for N runs. None where they are infinite, which needs λ < 0."""
        t = temperature / (n * self.noise_variance)
        if t not in self._tilts:
            self._tilts.clear()  # callers ask for one t several times in a row
            self._tilts[t] = self.covariance.resolvent(t)
        if (found := self._tilts[t]) is None:
            return None
        form, features = n * t**2 * found.form, slice(1, 1 + self.psi1.shape[1])
        return Tilt(n * found.deficit / 2, float(form[0, 0]), form[features, features])


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """A model's data law and trained posterior. Get one from ``model.moments()``.

    Pass it to any bound. Its methods are public; its fields are not.
    """

    blocks: tuple[Block, ...]
    kl_spectral: float = 0.0
    latent_term: float = 0.0
    approximations: tuple[str, ...] = ()
    # A measured run is offset + scale·(standardised run), after ``lead`` steps without a state.
    offset: Array | float = 0.0
    scale: float = 1.0
    lead: int = 0

    def __repr__(self) -> str:
        names = ", ".join(block.name for block in self.blocks)
        return f"<Moments of {self.blocks[0].states} states: {names}>"

    @classmethod
    def from_gpflow(cls, model: Any) -> Moments:
        """The moments of a trained GPflow ``GPR`` or ``SGPR`` with a Gaussian likelihood."""
        from ..models.regression import gpflow_moments

        return gpflow_moments(model)

    def weights(self, which: Any = "trained") -> Posterior:
        """The ``"trained"`` posterior or the ``"paper"``'s prior, as one ``Weights`` per layer."""
        if isinstance(which, str):
            trained = one_of("law of the weights", which, ("trained", "paper")) == "trained"
            return tuple(block.trained if trained else block.standard for block in self.blocks)
        sizes = [len(block.trained.mean) for block in self.blocks]
        given: list[Any] = list(which) if isinstance(which, tuple | list) else [None]
        if [len(each.mean) if isinstance(each, Weights) else None for each in given] != sizes:
            raise InputError(
                f"A prior or posterior must be 'trained', 'paper', or {len(sizes)} Weights "
                f"(one per layer) with {sizes} features."
            )
        return tuple(given)

    def kl_terms(self, posterior: Any = "trained", prior: Any = "paper") -> dict[str, float]:
        """The three parts of what the paper calls KL(Q_REV ‖ P_REV)."""
        weights = total_kl(self.weights(posterior), self.weights(prior))
        return {"weights": weights, "spectral": self.kl_spectral, "latent": self.latent_term}

    def output_layer(self) -> Moments:
        """The same moments without the hidden layers."""
        return replace(self, blocks=tuple(block for block in self.blocks if block.is_output))

    def data_law(self, layer: int = -1) -> tuple[Array, Array]:
        """The mean (K,) and the dense covariance (K, K) of a layer's runs, in standardised units."""
        return self.blocks[layer].mean.copy(), self.blocks[layer].covariance.matrix()

    def summary(self) -> pd.DataFrame:
        """One row per layer and output column.

        ``trace`` and ``eigenvalue_bound`` describe the covariance C. ``lipschitz`` and ``delta`` are
        the S and δ of Section 5.1. ``steepest_slope`` is a true Lipschitz constant of the layer's
        mean, where one is known. ``prior_residual`` is the RMS of μ − Ψ1a under the paper's prior.
        """
        import pandas as pd

        rows = {
            block.name: {
                "states": block.states,
                "noise_variance": block.noise_variance,
                "trace": block.covariance.trace,
                "eigenvalue_bound": block.covariance.eigenvalue_bound,
                "lipschitz": block.largest_step,
                "delta": block.width,
                "steepest_slope": block.steepest_slope,
                "prior_residual": math.sqrt(np.mean(block.mean**2 + np.sum(block.psi1**2, axis=1))),
            }
            for block in self.blocks
        }
        return pd.DataFrame.from_dict(rows, orient="index")


def check_moments(moments: Any) -> Moments:
    if not isinstance(moments, Moments):
        raise InputError(f"A bound takes `model.moments()`, not a {type(moments).__name__}.")
    return moments
