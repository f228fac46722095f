"""The seam between a model and a bound: all that a bound needs to know, in plain NumPy."""

from .layer_law import LayerLaw
from .model_law import Moments, check_moments
from .weights import Posterior, Weights, WeightsChoice, total_kl

__all__ = [
    "LayerLaw",
    "Moments",
    "Posterior",
    "Weights",
    "WeightsChoice",
    "check_moments",
    "total_kl",
]
