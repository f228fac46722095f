"""From a kind's name and sizes to a trained model, through a cache where that helps."""

from __future__ import annotations

import importlib
import warnings
from typing import Any

from ._checks import InputError, TrainingWarning, one_of
from ._files import PACKAGE, cache_folder, fingerprint
from .datasets import Dataset, Record

RECURRENT_KINDS = ("ss", "vss", "rgp", "vss-per-feature")
STATIC_KINDS = {"damianou": "DamianouDGP", "cutajar": "CutajarDGP"}
KINDS = (*RECURRENT_KINDS, *STATIC_KINDS)
RECIPES = ("default", "authors")

_APPLIES_TO = {
    "horizon": RECURRENT_KINDS,
    "input_horizon": RECURRENT_KINDS,
    "recipe": RECURRENT_KINDS,
    "width": tuple(STATIC_KINDS),
    "kernel": ("cutajar",),
    "frequencies": ("cutajar",),
}


def resolve_settings(data: Dataset, kind: str, **given: Any) -> dict[str, Any]:
    """The settings that were given, and for a recurrent kind the data set's own sizes."""
    settings = {name: value for name, value in given.items() if value is not None}
    one_of("kind", kind, KINDS)
    if misplaced := [name for name in settings if kind not in _APPLIES_TO.get(name, KINDS)]:
        raise InputError(f"{misplaced[0]} does not apply to the kind {kind!r}.")
    sizes = {"layers": data.layers, "horizon": data.horizon, "features": data.features}
    defaults = {**sizes, "recipe": "default"} if kind in RECURRENT_KINDS else {}
    return {"kind": kind, "seed": 0, **defaults, **settings}


def train(record: Record, settings: dict[str, Any]) -> Any:
    settings, package = dict(settings), importlib.import_module("pacdgp")
    fitting = {name: settings.pop(name) for name in ("iterations", "recipe") if name in settings}
    name = STATIC_KINDS[settings.pop("kind")] if settings["kind"] in STATIC_KINDS else "DRGP"
    model = getattr(package, name)(record, **settings)
    return model.fit(**fitting)


def train_cached(record: Record, settings: dict[str, Any]) -> Any:
    """Cached by the data, the settings and the source of ``models/``."""
    from filelock import FileLock

    from .models.files import load_file

    data = (record.u.shape, record.u.tobytes(), record.y.tobytes(), record.input_names)
    key = fingerprint(*data, record.output_name, sorted(settings.items()), PACKAGE / "models")
    path = cache_folder("models") / f"{key}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # so that two chapters do not train the same model
        try:
            return load_file(path)
        except InputError:
            pass  # absent or damaged
        with warnings.catch_warnings():
            # A fit that was cut short must not pass for a finished one next time.
            warnings.filterwarnings("error", "Training was interrupted", TrainingWarning)
            try:
                model = train(record, settings)
            except TrainingWarning:
                raise KeyboardInterrupt from None
        model.save(path)
    return model
