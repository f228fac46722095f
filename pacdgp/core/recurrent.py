"""A deep recurrent Gaussian process with given parameters."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._blas import single_threaded_blas
from .._checks import Array, InputError, columns, one_of, whole_number
from ..datasets.records import as_record
from ..limits import MOST_FEATURES, MOST_LAYERS, MOST_STATES, check_states
from ..moments import Posterior, Weights
from ..predictions import Simulation
from ..protocols import Data
from .features import Features
from .fitted import LatentModel, short_name
from .histories import History, HistoryGuesser, known_history
from .kinds import features_class
from .simulation import MomentMatching, SampledPaths
from .wiring import Lags

PATHS = 200


class FittedDRGP(LatentModel):
    """A ``DRGP`` that cannot be trained further, and needs no TensorFlow.

    ``pacdgp.load(source, trainable=False)`` and ``DRGP.fitted()`` return one. Built directly, with
    the arguments of ``DRGP``, it has the starting values and the optimal weights for them.

    Attributes:
        record: The training record.
        layers: One ``Layer`` for each hidden layer, and one for the output.
        values: Each parameter's value, by names such as ``"latent_mean"`` and ``"0/lengthscales"``.
    """

    family = "DRGP"

    def __init__(
        self,
        data: Data,
        *,
        kind: str | type[Features] = "ss",
        layers: int = 1,
        horizon: int = 10,
        input_horizon: int | None = None,
        features: int = 100,
        seed: int = 0,
    ) -> None:
        record = as_record(data)
        self.kind = features_class(kind)
        self.lags = lags = Lags(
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
        settings = {"kind": self.kind.name, **lags._asdict(), "features": features, "seed": seed}
        super().__init__(record, settings)
        self.wiring = lags.wiring(self.u, self.y)
        self.values = self.draw(np.random.default_rng(seed))
        self.fixed = tuple(
            name for name in self.values if short_name(name) in self.kind.not_trained
        )

    def draw(self, random: np.random.Generator) -> dict[str, Array]:
        """The authors' starting values: every latent mean is the output, with a wide variance."""
        rows = len(self.wiring.outputs) + self.lags.horizon
        mean = np.tile(self.y.mean(axis=1)[-rows:, None], self.lags.layers)
        variance = random.uniform(0.15, 0.48, mean.shape)
        return {"latent_mean": mean, "latent_variance": variance, **self._draw_layers(mean, random)}

    def simulate(
        self,
        u: ArrayLike,
        *,
        start: str = "continue",
        warmup: ArrayLike | None = None,
        calibrated: bool = True,
        posterior: Sequence[Weights] | None = None,
    ) -> Simulation:
        """Predict the output from the inputs alone, feeding each prediction back.

        Args:
            u: The inputs, (T,) or (T, inputs). A model without inputs takes the number of steps.
            start: ``"continue"`` goes on from the end of the training record. ``"fresh"`` starts a
                new record in an unknown state, as if the first input had been held before it.
            warmup: The record's first measured outputs. They set the state for the steps after them.
            calibrated: Use sampled paths and the band's calibration, if ``fit`` made one. Otherwise
                the simulation is the paper's plain moment matching.
            posterior: Other weights than the trained ones, such as a Gibbs posterior: one
                ``Weights`` for each layer, or one for the output layer alone.
        """
        lags = self.lags
        inputs = self._inputs(u)
        measured = self._warmup(warmup, len(inputs))
        if one_of("start", start, ("continue", "fresh")) == "continue":
            before = self.u[-lags.input_horizon :]
            latents = (self.values[name] for name in ("latent_mean", "latent_variance"))
            history = known_history(*(part[-lags.horizon :] for part in latents))
        else:
            before = np.repeat(inputs[:1], lags.input_horizon, axis=0)
            history = self._guess(inputs[:0], measured[:0])
        windows = lags.input_windows(np.vstack([before, inputs]))

        factor = self.extras.get("variance_factor") if calibrated else None
        known = len(measured)
        with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
            simulator = self._simulator(self._posterior(posterior), bool(factor))
            parts = [simulator(windows[: known or None], history)]
            if known:
                parts.append(simulator(windows[known:], self._guess(inputs[:known], measured)))
        mean, variance = (np.concatenate(each) for each in zip(*parts, strict=True))
        output = self.output_scaling.restore(mean[:, -1], (factor or 1) * variance[:, -1])
        baseline = float(self.record.y.mean())
        return Simulation(*output, baseline, mean[:, :-1], variance[:, :-1], known)

    def _inputs(self, u: ArrayLike) -> Array:
        if not self.u.shape[1] and np.ndim(u) == 0:
            u = np.empty((whole_number("The number of steps", u, maximum=MOST_STATES), 0))
        inputs = self.input_scaling.inputs("u", u, self.record.input_names)
        whole_number("The number of steps", len(inputs), maximum=MOST_STATES)
        return inputs

    def _warmup(self, warmup: ArrayLike | None, steps: int) -> Array:
        if warmup is None or np.shape(warmup) == (0,):
            return np.empty((0, 1))
        if np.ndim(warmup) == 0:
            raise InputError(
                "warmup takes the first measured outputs, such as y[:20], not a count."
            )
        measured = self.output_scaling.apply(columns("warmup", warmup))
        if len(measured) >= steps or measured.shape[1] != 1:
            raise InputError(
                f"warmup must be one column of fewer than {steps} outputs, not {measured.shape}."
            )
        return measured

    def _posterior(self, given: Sequence[Weights] | None) -> Posterior:
        trained = tuple(layer.weights[0] for layer in self.layers)
        if given is None:
            return trained
        size = len(trained[0].mean)
        laws = given if isinstance(given, tuple | list) else ()
        fits = all(isinstance(each, Weights) and len(each.mean) == size for each in laws)
        if not fits or len(laws) not in (1, len(trained)):
            raise InputError(
                f"posterior must be a list of Weights with {size} features: one for each of the "
                f"{len(trained)} layers, or one for the output layer."
            )
        return (*trained[: -len(laws)], *laws)

    @functools.cached_property
    def _simulator(self) -> Callable[[Posterior, bool], MomentMatching | SampledPaths]:
        layers, lags = self.layers, self.lags

        @functools.lru_cache(2)
        def prepared(posterior: Posterior, sampled: bool) -> MomentMatching | SampledPaths:
            if sampled:
                return SampledPaths(layers, posterior, lags, PATHS)
            return MomentMatching(layers, posterior, lags)

        return prepared

    @functools.cached_property
    def _guesser(self) -> Callable[[int], HistoryGuesser]:
        latents = self.values["latent_mean"], self.values["latent_variance"]
        training = np.column_stack([self.u, self.y.mean(axis=1)])
        return functools.cache(functools.partial(HistoryGuesser, self.lags, *latents, training))

    def _guess(self, u: Array, y: Array) -> History:
        span = min(len(u), 2 * self.lags.lead, len(self.record) // 2)
        return self._guesser(span)(np.column_stack([u, y])[len(u) - span :])
