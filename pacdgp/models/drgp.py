"""The deep recurrent Gaussian process."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._blas import single_threaded_blas
from .._checks import Array, InputError, columns, one_of, whole_number
from ..datasets.records import as_record
from ..limits import MOST_FEATURES, MOST_LAYERS, MOST_STATES, check_states
from ..predictions import Simulation
from . import recipes, rollout
from .base import LatentModel
from .histories import History, guessed_history, known_history
from .lags import Lags

PATHS = 200


class DRGP(LatentModel):
    """A deep recurrent Gaussian process, as a GPflow model.

    Args:
        data: The pair (u, y), or a ``Record``. u is (T,), (T, inputs), or None for a series without
            inputs. y is (T,), or (T, runs) for repeated runs under the same inputs.
        kind: ``"ss"`` (DRGP-SS), ``"vss"`` (DRGP-VSS) or ``"rgp"`` (Nyström). ``"vss-per-feature"``
            gives each feature its own spectral variances, and is far slower.
        layers: The number of hidden layers, L.
        horizon: How many past states a layer reads, H_h.
        input_horizon: How many past inputs the first layer reads, H_x. By default ``horizon``.
        features: The number of features in each layer, M.
        seed: Fixes the starting values.
    """

    def __init__(
        self,
        data: Any,
        *,
        kind: str = "ss",
        layers: int = 1,
        horizon: int = 10,
        input_horizon: int | None = None,
        features: int = 100,
        seed: int = 0,
    ) -> None:
        record = as_record(data)
        lags = Lags(
            whole_number("layers", layers, 0, MOST_LAYERS),
            whole_number("horizon", horizon),
            whole_number("input_horizon", horizon if input_horizon is None else input_horizon),
        )
        features = whole_number("features", features, maximum=MOST_FEATURES)
        if len(record) <= lags.lead:
            raise InputError(
                f"The record is too short: it has {len(record)} steps, and a horizon of "
                f"{lags.lead} needs at least {lags.lead + 1}."
            )
        if not lags.layers and not record.u.shape[1]:
            raise InputError("A series without inputs needs at least one hidden layer.")
        widest = lags.horizon + max(lags.horizon, lags.input_horizon * record.u.shape[1])
        check_states(len(record) - lags.lead, features, widest, lags.layers)
        seed = whole_number("seed", seed, 0)
        super().__init__(
            record, {"kind": kind, **lags._asdict(), "features": features, "seed": seed}
        )

        self._lags, latents = lags, (len(record) - lags.lead + lags.horizon, lags.layers)
        self._build(kind, features, lags.wiring(self._u, self._y), latents)
        self._draw(np.random.default_rng(seed))

    def _draw(self, random: np.random.Generator) -> None:
        """The authors' starting values: every latent mean is the output, with a wide variance."""
        shape = self.latent_mean.shape
        self.latent_mean.assign(np.broadcast_to(self._y.mean(axis=1)[-shape[0] :, None], shape))
        self.latent_variance.assign(random.uniform(0.15, 0.48, shape))
        self._draw_features(random)

    def _starting_points(self, count: int) -> list[Array]:
        """The present values, and then fresh draws of whatever is trainable."""
        objective = self._objective()
        points, trainable = [objective.read()], objective.free()
        try:
            for index in range(1, count):
                self._draw(np.random.default_rng([self.settings["seed"], index]))
                points.append(np.where(trainable, objective.read(), points[0]))
        finally:
            objective.write(points[0])
        return points

    def fit(
        self, *, iterations: int | None = None, recipe: str = "default", progress: bool = True
    ) -> DRGP:
        """Train by L-BFGS, and return the model. Ctrl-C keeps the best state so far.

        Args:
            iterations: A cap on the total number of iterations.
            recipe: ``"default"`` lowers the noise in stages, stops where a free simulation of the
                record's end is best, and calibrates the band there. ``"authors"`` is one run of 66
                iterations with the noise, signal and spectral variances held.
            progress: Show a progress bar on standard error.
        """
        known = {"default": recipes.fit_by_rehearsal, "authors": recipes.fit_as_authors}
        cap = None if iterations is None else whole_number("iterations", iterations, 0)
        known[one_of("recipe", recipe, known)](self, cap, progress)
        return self

    def _guess(self, u: Array, y: Array) -> History:
        latents = self.latent_mean.numpy(), self.latent_variance.numpy()
        training = np.column_stack([self._u, self._y.mean(axis=1)])
        return guessed_history(self._lags, *latents, training, np.column_stack([u, y]))

    def _inputs(self, u: Any) -> Array:
        if not self._u.shape[1] and np.ndim(u) == 0:
            u = np.empty((whole_number("The number of steps", u, maximum=MOST_STATES), 0))
        return self._input_scaling.inputs("u", u, self.record.input_names)

    def simulate(
        self, u: Any, *, start: str = "continue", warmup: Any = None, calibrated: bool = True
    ) -> Simulation:
        """Predict the output from the inputs alone, feeding each prediction back.

        Args:
            u: The inputs, (T,) or (T, inputs). A model without inputs takes the number of steps.
            start: ``"continue"`` goes on from the end of the training record. ``"fresh"`` starts a
                new record in an unknown state, as if the first input had been held before it.
            warmup: The record's first measured outputs. They set the state for the steps after them.
            calibrated: Use sampled paths and the band's calibration, if ``fit`` made one. Otherwise
                the simulation is the paper's plain moment matching.
        """
        u, lags = self._inputs(u), self._lags
        whole_number("The number of steps", len(u), maximum=MOST_STATES)
        if one_of("start", start, ("continue", "fresh")) == "continue":
            before = self._u[-lags.input_horizon :]
            latents = (
                part.numpy()[-lags.horizon :] for part in (self.latent_mean, self.latent_variance)
            )
            history = known_history(*latents)
        else:
            before = np.repeat(u[:1], lags.input_horizon, axis=0)
            history = self._guess(u[:0], np.empty(0))
        windows, known = lags.input_windows(np.vstack([before, u])), 0
        stretches = [(windows, history)]
        if warmup is not None and np.shape(warmup) != (0,):
            if np.ndim(warmup) == 0:
                raise InputError(
                    "warmup takes the first measured outputs, such as y[:20], not a count."
                )
            measured = self._output_scaling.apply(columns("warmup", warmup))
            if (known := len(measured)) >= len(u) or measured.shape[1] != 1:
                raise InputError(
                    f"warmup must be one column of fewer than {len(u)} outputs, not {measured.shape}."
                )
            stretches = [
                (windows[:known], history),
                (windows[known:], self._guess(u[:known], measured)),
            ]

        layers = self._collapsed()
        factor = self._extras.get("variance_factor") if calibrated else None
        with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
            parts = [
                rollout.sampled(layers, lags, steps, belief.draw(PATHS))
                if factor
                else rollout.moment_matched(layers, lags, steps, belief[:2])
                for steps, belief in stretches
            ]
        mean, variance = (np.concatenate(each) for each in zip(*parts, strict=True))
        output = self._output_scaling.restore(mean[:, -1], (factor or 1) * variance[:, -1])
        return Simulation(
            *output, float(self.record.y.mean()), mean[:, :-1], variance[:, :-1], known
        )
