"""The executable companion to Föll and Steinwart's *PAC-Bayesian Bounds for Deep Gaussian Processes*.

Data flows one way: record → model → moments → bound. TensorFlow loads when a model is first used.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from . import bounds, datasets
from ._checks import InputError, TrainingWarning
from ._files import PathLike
from ._version import __version__
from .bounds import Moments
from .certificates import certify

if TYPE_CHECKING:
    from .models.cutajar import CutajarDGP
    from .models.damianou import DamianouDGP
    from .models.drgp import DRGP

__all__ = [
    "DRGP", "CutajarDGP", "DamianouDGP", "InputError", "Moments", "TrainingWarning",
    "__version__", "bounds", "certify", "datasets", "load",
]  # fmt: skip

_MODELS = {"DRGP": "drgp", "DamianouDGP": "damianou", "CutajarDGP": "cutajar"}


def __getattr__(name: str) -> Any:
    if name not in _MODELS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".models.{_MODELS[name]}", __name__), name)


def load(source: PathLike) -> Any:
    """Load a model file, or the authors' parameters as ``"published:NAME/KIND[/LAYERS]"``."""
    if str(source).startswith("published:"):
        from .models.published import load_published

        return load_published(str(source))
    from .models.files import load_file

    return load_file(source)
