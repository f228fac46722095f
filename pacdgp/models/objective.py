"""A model's loss and gradient as a function of one flat vector, compiled once per model shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

import gpflow
import numpy as np
import tensorflow as tf

from .._checks import Array
from .network import Values, Wiring, collapse_layers, elbo, to_numpy
from .waves import Tensor

# gpflow.optimizers.Scipy would trace again for every restart, stage and model, and TensorFlow never
# frees a traced graph that has a custom gradient. So graphs are shared, and take values as inputs.
_compiled: dict[Any, tuple[Callable, Callable]] = {}


def _any_length(array: Any, free_axes: int = 1) -> tf.TensorSpec:
    shape = [None] * free_axes + list(array.shape[free_axes:])
    return tf.TensorSpec(shape, tf.as_dtype(array.dtype))


def _compile(
    kind: str, parameters: Mapping[str, gpflow.Parameter], wiring: Wiring
) -> tuple[Callable, Callable]:
    transforms = {name: parameter.transform for name, parameter in parameters.items()}
    signature = [
        {name: _any_length(p, int(name.startswith("latent"))) for name, p in parameters.items()},
        tf.nest.map_structure(_any_length, wiring)._replace(outputs=_any_length(wiring.outputs, 2)),
    ]
    key = (kind, repr(signature))
    if key not in _compiled:

        def constrain(raw: Values) -> Values:
            return {name: transforms[name].forward(raw[name]) for name in raw}

        def loss_and_gradient(raw: Values, wiring: Wiring) -> tuple[Tensor, Tensor]:
            with tf.GradientTape() as tape:
                tape.watch(raw)
                loss = -elbo(kind, constrain(raw), wiring)
            gradients = tape.gradient(loss, [raw[name] for name in transforms])
            return loss, tf.concat([tf.reshape(each, [-1]) for each in gradients], axis=0)

        def layers(raw: Values, wiring: Wiring) -> Any:
            return collapse_layers(kind, constrain(raw), wiring)

        first, second = (
            tf.function(function, input_signature=signature, autograph=False)
            for function in (loss_and_gradient, layers)
        )
        _compiled[key] = first, second
    return _compiled[key]


class Objective:
    """The negative ELBO on some states, over the unconstrained values of all the parameters."""

    def __init__(self, kind: str, parameters: Mapping[str, gpflow.Parameter], wiring: Wiring):
        self.parameters = parameters
        self._loss_and_gradient, self._layers = _compile(kind, parameters, wiring)
        self._wiring = tf.nest.map_structure(tf.constant, wiring)
        self._shapes = {name: tuple(p.shape) for name, p in parameters.items()}
        self._ends = np.cumsum([math.prod(shape) for shape in self._shapes.values()])

    def split(self, point: Array) -> dict[str, Array]:
        """Views of ``point``, one per parameter."""
        parts = zip(self._shapes.items(), np.split(point, self._ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    def free(self, held: Collection[str] = ()) -> Array:
        """Which entries of a point may move: those that are trainable and not named in ``held``."""
        mask = np.empty(self._ends[-1], dtype=bool)
        for name, part in self.split(mask).items():
            part[...] = self.parameters[name].trainable and name.split("/")[-1] not in held
        return mask

    def with_noise(self, point: Array, variance: float) -> Array:
        """A copy of ``point`` with every trainable noise variance set."""
        for name, part in self.split(point := point.copy()).items():
            if name.endswith("/noise_variance") and (parameter := self.parameters[name]).trainable:
                part[...] = parameter.transform.inverse(np.float64(variance))
        return point

    def read(self) -> Array:
        variables = (p.unconstrained_variable for p in self.parameters.values())
        return np.concatenate([variable.numpy().ravel() for variable in variables])

    def write(self, point: Array) -> None:
        for name, value in self.split(point).items():
            self.parameters[name].unconstrained_variable.assign(value)

    def layers(self, point: Array) -> list:
        return to_numpy(self._layers(self.split(point), self._wiring))

    def __call__(self, point: Array) -> tuple[float, Array]:
        """The loss is infinite wherever it cannot be evaluated."""
        try:
            loss, gradient = map(np.array, self._loss_and_gradient(self.split(point), self._wiring))
        except tf.errors.InvalidArgumentError as error:
            if "Cholesky" not in error.message and "invertible" not in error.message:
                raise
            return math.inf, np.zeros_like(point)
        for name, parameter in self.parameters.items():
            if parameter.prior is not None:
                parameter.unconstrained_variable.assign(self.split(point)[name])
                with tf.GradientTape() as tape:
                    tape.watch(parameter.unconstrained_variable)
                    log_prior = parameter.log_prior_density()
                loss -= log_prior.numpy()
                slope = tape.gradient(log_prior, parameter.unconstrained_variable)
                self.split(gradient)[name] -= 0 if slope is None else slope.numpy()
        if not (np.isfinite(loss) and np.isfinite(gradient).all()):
            return math.inf, np.zeros_like(point)
        return float(loss), gradient
