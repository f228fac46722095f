"""Which values each layer reads and writes.

The wiring is data, not code. So one ELBO serves the recurrent and the static model, and one compiled
graph serves every record of a shape.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Array


class Wires(NamedTuple):
    """One layer's connections. Indices point into the flattened latent values."""

    measured: Array  # [K, measured columns]
    reads: Array  # [K, uncertain columns]
    writes: Array  # [K, D], with D = 0 at the output


class Wiring(NamedTuple):
    layers: tuple[Wires, ...]
    outputs: Array  # [K, runs]
    initial: Array  # the latent values that no layer explains: their prior is N(0, 1)

    def states(self, which: slice | Array) -> Wiring:
        layers = tuple(Wires(*(part[which] for part in wires)) for wires in self.layers)
        return Wiring(layers, self.outputs[which], self.initial)


def feed_forward(x: Array, y: Array, layers: int, width: int) -> Wiring:
    """Each row is a state, and has ``width`` latent values in each hidden layer."""
    positions = np.arange(len(x) * layers * width).reshape(len(x), layers * width)
    hidden = [positions[:, index * width : (index + 1) * width] for index in range(layers)]
    nothing = positions[:, :0]
    measured = [x, *[x[:, :0]] * layers]
    return Wiring(
        tuple(map(Wires, measured, [nothing, *hidden], [*hidden, nothing])), y, np.arange(0)
    )


class Lags(NamedTuple):
    """The recurrent wiring of Eq. (4). A layer reads past inputs and states, newest first."""

    layers: int
    horizon: int
    input_horizon: int

    @property
    def lead(self) -> int:
        """The steps at the start of a record that come before the first state."""
        return max(self.horizon, self.input_horizon)

    def input_windows(self, u: Array) -> Array:
        """For each step t from ``input_horizon`` on, all channels of u[t−1], …, u[t−H]."""
        steps = np.arange(self.input_horizon, len(u))[:, None]
        windows = u[steps - 1 - np.arange(self.input_horizon)]
        return windows.reshape(len(steps), self.input_horizon * u.shape[1])

    def reads(self, layer: int, rows: Array) -> Array:
        """For each row of the [steps, layers] latent array, the flat indices that a layer reads."""
        window = rows[:, None] - np.arange(self.horizon)
        below = [window * self.layers + layer - 1] if layer > 0 else []
        own = [(window - 1) * self.layers + layer] if layer < self.layers else []
        return np.concatenate([window[:, :0], *below, *own], axis=1)

    def wiring(self, u: Array, y: Array, spans: Sequence[slice] = (slice(None),)) -> Wiring:
        """For each record, the latent array has ``horizon`` initial rows, and then one per state."""
        each = [self.input_windows(u[span][self.lead - self.input_horizon :]) for span in spans]
        is_state = np.concatenate(
            [np.arange(self.horizon + len(own)) >= self.horizon for own in each]
        )
        windows = np.vstack(each)
        rows = np.flatnonzero(is_state)
        layers = tuple(
            Wires(
                windows if layer == 0 else windows[:, :0],
                self.reads(layer, rows),
                (rows[:, None] * self.layers + layer)[:, : int(layer < self.layers)],
            )
            for layer in range(self.layers + 1)
        )
        outputs = np.vstack([y[span][self.lead :] for span in spans])
        return Wiring(layers, outputs, np.flatnonzero(np.repeat(~is_state, self.layers)))
