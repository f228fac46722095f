"""How the two static models are trained."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import gpflow
import numpy as np
import tensorflow as tf

from ..core.arrays import Tensor
from ..core.random_features import Normal
from .objective import Problem
from .optimiser import HELD, optimising

STEPS_PER_CALL = 50


def fit_in_two_stages(problem: Problem, total: int, progress: bool) -> None:
    """L-BFGS. The variances are held for the first fifth, or the noise would explain everything."""
    objective = problem.objective()
    with optimising(total, progress) as optimiser:
        point = optimiser.descend(objective, objective.read(), total // 5, HELD)
        optimiser.descend(objective, point, total - total // 5, ())
    if optimiser.latest is not None:
        objective.write(optimiser.latest)


def fit_on_minibatches(
    loss: Callable[[Tensor, Normal], Tensor],
    variables: Sequence[tf.Variable],
    *,
    rows: int,
    batch_size: int,
    total: int,
    seed: int,
    progress: bool,
) -> None:
    """Adam on ``loss(chosen rows, normal)``, with a step size that falls along a cosine."""
    generator = tf.random.Generator.from_seed(seed)
    optimizers = gpflow.keras.tf_keras.optimizers
    adam = optimizers.legacy.Adam(optimizers.schedules.CosineDecay(0.03, max(total, 1), 0.02))

    def batch() -> Tensor:
        if batch_size < rows:
            return generator.uniform([batch_size], 0, rows, tf.int32)
        return tf.range(rows)

    @tf.function
    def descend(steps: Tensor) -> None:
        for _ in tf.range(steps):
            with tf.GradientTape() as tape:
                value = loss(
                    batch(), lambda like: generator.normal(tf.shape(like), dtype=tf.float64)
                )
            adam.apply_gradients(zip(tape.gradient(value, variables), variables, strict=True))

    with optimising(total, progress) as optimiser:
        for done in range(0, total, STEPS_PER_CALL):
            before = [variable.numpy() for variable in variables]
            steps = min(STEPS_PER_CALL, total - done)
            descend(tf.constant(steps))
            if not all(np.isfinite(variable.numpy()).all() for variable in variables):
                for variable, value in zip(variables, before, strict=True):
                    variable.assign(value)
                optimiser.problems.append(
                    f"Training overflowed. The state at step {done} was kept."
                )
                break
            optimiser.iterations += steps
            optimiser.bar.update(steps)
