"""The covariance C of one layer's runs, and the algebra of I + tC that every bound needs."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.polynomial import chebyshev, polynomial

from .._checks import Array

_NODES = 12


def log1p_deficit(z: Array) -> Array:
    """z − log(1 + z), by its series where the two nearly cancel."""
    z = np.asarray(z, dtype=np.float64)
    near = np.clip(z, -0.01, 0.01)
    series = near**2 * polynomial.polyval(-near, 1 / np.arange(2, 10))
    return np.where(z == near, series, z - np.log1p(z))


class Resolvent(NamedTuple):
    deficit: float  # t·tr C − log det(I + tC)
    form: Array  # probesᵀ C (I + tC)⁻¹ probes


class Covariance:
    """C = V (diag(D) + UUᵀ) Vᵀ with U = probes·loading, and V = I unless C is dense.

    ``probes`` [K, P] are the only vectors that C(I + tC)⁻¹ is ever applied to. Everything costs
    O(KP²), once any eigendecomposition is done.
    """

    def __init__(
        self, diagonal: Array, probes: Array, loading: Array, rotation: Array | None = None
    ) -> None:
        self._diagonal, self._probes, self._loading = diagonal, probes, loading
        self._rotation = rotation
        self._factor = probes @ loading
        self._factor_squares = np.sum(self._factor**2, axis=1)
        self.trace = float(np.sum(diagonal + self._factor_squares))

    @classmethod
    def low_rank(cls, variances: Array, probes: Array, loading: Array, floor: float) -> Covariance:
        """UUᵀ off the diagonal and ``variances`` on it. Only rounding can take D below ``floor``."""
        diagonal = variances - np.sum((probes @ loading) ** 2, axis=1)
        return cls(np.maximum(diagonal, floor), probes, loading)

    @classmethod
    def dense(cls, matrix: Array, probes: Array) -> Covariance:
        """Reads the upper triangle of ``matrix``, and overwrites it."""
        eigenvalues, rotation = scipy.linalg.eigh(matrix.T, overwrite_a=True, driver="evd")
        return cls(eigenvalues, rotation.T @ probes, np.zeros((probes.shape[1], 0)), rotation)

    def _rotate(self, columns: Array) -> Array:
        return columns if self._rotation is None else self._rotation @ columns

    def matrix(self) -> Array:
        return self._rotate(self._rotate(np.diag(self._diagonal) + self._factor @ self._factor.T).T)

    @cached_property
    def _factor_gram(self) -> Array:
        return self._factor.T @ self._factor

    @cached_property
    def trace_of_square(self) -> float:
        cross = self._diagonal @ (self._diagonal + 2 * self._factor_squares)
        return float(cross + np.sum(self._factor_gram**2))

    @cached_property
    def eigenvalue_bound(self) -> float:
        """An upper bound on the largest eigenvalue, which is exact where C is dense."""
        return float(self._diagonal.max() + np.linalg.eigvalsh(self._factor_gram).max(initial=0))

    @cached_property
    def _condensed(self) -> tuple[Array, Array]:
        """Nodes d_j and matrices G_j with Σ_k w(D_k) p_k p_kᵀ = Σ_j w(d_j) G_j, to rounding.

        For t > 0 the weights w are analytic within π of the real log D axis, so twelve Chebyshev
        nodes per unit of log D interpolate them to 1e-13. Each further t then skips the states.
        """
        logs = np.log(self._diagonal)
        points = chebyshev.chebpts1(_NODES)
        to_lagrange = np.linalg.inv(chebyshev.chebvander(points, _NODES - 1))
        nodes, grams = [], []
        for level in np.unique(np.floor(logs)):
            inside = np.floor(logs) == level
            rows = self._probes[inside]
            shares = chebyshev.chebvander(2 * (logs[inside] - level) - 1, _NODES - 1) @ to_lagrange
            nodes.append(np.exp(level + (points + 1) / 2))
            grams += [(rows.T * share) @ rows for share in shares.T]
        return np.concatenate(nodes), np.stack(grams)

    def _weighted_grams(self, t: float) -> Array:
        """probesᵀ E⁻¹ probes and probesᵀ D E⁻¹ probes, with E = I + tD."""
        states, probes = self._probes.shape
        if t > 0 and states > 8 * probes:
            nodes, grams = self._condensed
            return np.tensordot([1 / (1 + t * nodes), nodes / (1 + t * nodes)], grams, axes=1)
        scaled = self._probes.T / (1 + t * self._diagonal)
        return np.stack([scaled @ self._probes, (scaled * self._diagonal) @ self._probes])

    def resolvent(self, t: float) -> Resolvent | None:
        """By Woodbury's identity, with H = I + tUᵀE⁻¹U. None unless I + tC is positive definite."""
        z = t * self._diagonal
        if z.min() <= -1:
            return None
        plain, weighted = self._weighted_grams(t)
        deficit = np.sum(log1p_deficit(z) + t * self._factor_squares * z / (1 + z))
        if not self._loading.size:
            return Resolvent(float(deficit), weighted)
        cross = self._loading.T @ plain
        inner = t * cross @ self._loading
        try:
            root = np.linalg.cholesky(np.eye(len(inner)) + inner)
        except np.linalg.LinAlgError:
            return None
        # tr(H − I) − log det H, as a sum of positive terms so that nothing cancels.
        below = np.sum(np.tril(root, -1) ** 2, axis=1)
        deficit += np.sum(below + log1p_deficit(np.diag(inner) - below))
        solved = scipy.linalg.solve_triangular(root, cross, lower=True, check_finite=False)
        return Resolvent(float(deficit), weighted + solved.T @ solved)

    def sample(self, count: int, random: np.random.Generator) -> Array:
        """Independent draws from N(0, C), as columns."""
        states, rank = self._factor.shape
        own = np.sqrt(self._diagonal)[:, None] * random.standard_normal((states, count))
        return self._rotate(own + self._factor @ random.standard_normal((rank, count)))

    def sample_squares(self, count: int, random: np.random.Generator) -> float:
        """The summed squared norm of ``count`` draws, at a cost that does not grow with it.

        Rotating the draws among themselves (Bartlett) leaves the shared factors in at most ``rank``
        of them. The others contribute a χ² variable per state.
        """
        states, rank = self._factor.shape
        mixed = min(count, rank)
        shared = np.tril(random.standard_normal((rank, mixed)), -1)
        shared[range(mixed), range(mixed)] = np.sqrt(random.chisquare(count - np.arange(mixed)))
        own = np.sqrt(self._diagonal)[:, None] * random.standard_normal((states, mixed))
        rest = self._diagonal @ random.chisquare(count - mixed, states) if count > mixed else 0.0
        return float(np.sum((own + self._factor @ shared) ** 2) + rest)
