"""How a positive parameter follows from the unconstrained value that is trained and stored."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._checks import Array

NOISE_FLOOR = 1e-6


class Transform(NamedTuple):
    """floor + link(raw)^power, where the link is "softplus", "exp" or "identity"."""

    link: str
    power: int = 1
    floor: float = 0.0

    def forward(self, raw: Array) -> Array:
        if self.link == "identity":
            return raw
        linked = np.exp(raw) if self.link == "exp" else np.logaddexp(0, raw)
        return self.floor + linked**self.power

    def inverse(self, value: Array) -> Array:
        """Not finite for a value that is out of reach."""
        if self.link == "identity":
            return value
        with np.errstate(invalid="ignore", divide="ignore"):
            linked = np.power(value - self.floor, 1 / self.power)
            return np.log(linked) if self.link == "exp" else linked + np.log(-np.expm1(-linked))


IDENTITY = Transform("identity")
LENGTH = Transform("softplus")
VARIANCE = Transform("softplus", power=2)  # as in the authors' program
NOISE = VARIANCE._replace(floor=NOISE_FLOOR)
