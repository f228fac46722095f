"""The trainable models, as GPflow classes. All their mathematics is in ``core``."""

from .. import training  # noqa: F401 (it imports TensorFlow quietly)
from .drgp import DRGP
from .static import CutajarDGP, DamianouDGP

__all__ = ["DRGP", "CutajarDGP", "DamianouDGP"]
