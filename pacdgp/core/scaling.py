"""Standardisation with the training record's own mean and standard deviation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, InputError, columns
from ..protocols import Table


class Scaling(NamedTuple):
    offset: Array
    scale: Array

    @classmethod
    def of(cls, values: Array) -> Scaling:
        """Per column. A column that is constant, to rounding, is only shifted."""
        size = np.maximum(np.abs(values).max(axis=0), 1e-300)
        if (size > 1e150).any():
            raise InputError("The data has values above 1e150, whose variance would overflow.")
        deviation = (values / size).std(axis=0, ddof=1)
        return cls(values.mean(axis=0), np.where(deviation > 1e-13, deviation * size, 1.0))

    @classmethod
    def of_output(cls, y: Array) -> Scaling:
        """One scale for all the runs."""
        if np.ptp(y, axis=0).max() <= 1e-13 * np.abs(y).max():
            raise InputError(
                f"The output is constant ({y.flat[0]:g}), so there is nothing to learn."
            )
        return cls.of(y.reshape(-1, 1))

    def apply(self, values: Array) -> Array:
        return (values - self.offset) / self.scale

    def restore(self, mean: Array, variance: Array) -> tuple[Array, Array]:
        if not (np.isfinite(mean).all() and np.isfinite(variance).all()):
            raise InputError("The prediction overflows: the inputs are far outside the training's.")
        return self.offset + self.scale * mean, self.scale**2 * variance

    def inputs(self, name: str, values: ArrayLike, names: tuple[str, ...]) -> Array:
        """Standardise new inputs. A data frame's columns are matched to the training's by name."""
        if names and isinstance(values, Table) and set(names) <= set(values.columns):
            values = values[list(names)]
        array = columns(name, values)
        if array.shape[1] != len(self.offset):
            raise InputError(
                f"The model takes {len(self.offset)} input column(s), but {name} has "
                f"{array.shape[1]}."
            )
        return self.apply(array)
