"""What the package's models share: a record, its scaling, named parameters and a file."""

from __future__ import annotations

from typing import Any

import gpflow
import numpy as np
import tensorflow as tf

from .._checks import InputError, one_of
from .._files import PathLike
from ..bounds.moments import Moments
from ..datasets.records import Record
from ..limits import MOST_DENSE_STATES
from . import files, network
from .blocks import LEFT_OUT, layer_blocks
from .features import KINDS, own_parameters, variance_parameter
from .layer import Collapsed, Layer
from .objective import Objective
from .scaling import Scaling
from .waves import Tensor


class Model(gpflow.models.BayesianModel, gpflow.models.InternalDataTrainingLossMixin):
    def __init__(self, record: Record, settings: dict[str, Any]) -> None:
        super().__init__()
        self.record, self.settings = record, settings
        runs = record.y.reshape(len(record), -1)
        self._input_scaling, self._output_scaling = Scaling.of(record.u), Scaling.of_output(runs)
        self._u, self._y = self._input_scaling.apply(record.u), self._output_scaling.apply(runs)
        self._extras: dict[str, Any] = {}  # results of a fit that are not parameters

    def __setattr__(self, name: str, value: Any) -> None:
        # tf.Module wraps each tuple and dict to track it for checkpoints. These hold no variables.
        if name in ("settings", "_extras", "_wiring", "_lags") or isinstance(value, Scaling):
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def named_parameters(self) -> dict[str, gpflow.Parameter]:
        raise NotImplementedError

    def elbo(self) -> Tensor:
        """The evidence lower bound of the standardised training record."""
        raise NotImplementedError

    def maximum_log_likelihood_objective(self) -> Tensor:
        return self.elbo()

    def save(self, path: PathLike) -> None:
        """Write one ``.npz`` file, which ``pacdgp.load`` reads. It holds the training record."""
        files.save(self, path)


class LatentModel(Model):
    """Collapsed layers joined by Gaussian latent values. Subclasses supply the wiring."""

    def _build(self, kind: str, features: int, wiring: network.Wiring, latents: tuple) -> None:
        self._kind, self._wiring = one_of("kind", kind, KINDS), wiring
        self.layers = [
            Layer(KINDS[kind](features, wires.measured.shape[1] + wires.reads.shape[1]))
            for wires in wiring.layers
        ]
        self.latent_mean = gpflow.Parameter(np.zeros(latents))
        self.latent_variance = variance_parameter(np.ones(latents))

    def named_parameters(self) -> dict[str, gpflow.Parameter]:
        named = own_parameters(self)
        for index, layer in enumerate(self.layers):
            own = own_parameters(layer) | own_parameters(layer.features)
            named |= {f"{index}/{name}": parameter for name, parameter in own.items()}
        return named

    def _values(self) -> network.Values:
        return {name: tf.convert_to_tensor(p) for name, p in self.named_parameters().items()}

    def _objective(self, states: slice = slice(None)) -> Objective:
        return Objective(self._kind, self.named_parameters(), self._wiring.states(states))

    def _collapsed(self) -> list[Collapsed]:
        return network.to_numpy(network.collapse_layers(self._kind, self._values(), self._wiring))

    def _draw_features(self, random: np.random.Generator) -> None:
        latents = self.latent_mean.numpy().ravel()
        for layer, wires in zip(self.layers, self._wiring.layers, strict=True):
            layer.features.draw(np.hstack([wires.measured, latents[wires.reads]]), random)

    def elbo(self) -> Tensor:
        """The evidence lower bound of the standardised training record, at the optimal weights."""
        return network.elbo(self._kind, self._values(), self._wiring)

    def moments(self, *, dense: bool = True) -> Moments:
        """What the bounds need: each layer's data law, Ψ statistics and trained weights.

        Args:
            dense: DRGP-VSS has a dense K × K covariance, which costs O(K³). False leaves its dense
                part out. Bounds then say so, and none is a guarantee. Other kinds ignore this.
        """
        layers, states = self._collapsed(), len(self._wiring.outputs)
        shares_frequencies = layers[0].basis.squares is not None
        if shares_frequencies and dense and states > MOST_DENSE_STATES:
            raise InputError(
                f"The dense covariance of {states:,} states is above the limit of "
                f"{MOST_DENSE_STATES:,}. Leave it out with dense=False, or --no-dense."
            )
        blocks = []
        for index, layer in enumerate(layers):
            last = index == len(layers) - 1
            blocks += layer_blocks(layer, "output" if last else f"hidden {index + 1}", last, dense)
        return Moments(
            tuple(blocks),
            kl_spectral=sum(float(each.basis.kl or 0) for each in layers),
            latent_term=float(network.latent_term(self._values(), self._wiring)),
            approximations=(LEFT_OUT,) if shares_frequencies and not dense else (),
            offset=self._output_scaling.offset.item(),
            scale=self._output_scaling.scale.item(),
            lead=len(self.record) - states,
        )
