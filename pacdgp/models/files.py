"""Model files: one ``.npz`` with a JSON header, the training record and the parameters.

Format 1. ``header`` holds ``format``, ``version`` (of the package), ``model`` (the class),
``settings`` (its keyword arguments), the column names, ``fixed`` (parameters that are not
trainable) and ``extras``. ``u`` and ``y`` are the record in its own units. ``raw/NAME`` is a
parameter's unconstrained value, which restores it to the last bit.
"""

from __future__ import annotations

import json
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._checks import InputError, finite_array
from .._files import PathLike, replacing
from .._version import __version__
from ..datasets.records import Record

if TYPE_CHECKING:
    from .base import Model

FORMAT = 1
LARGEST_UNPACKED = 4 * 2**30


def save(model: Model, path: PathLike) -> None:
    parameters, record = model.named_parameters(), model.record
    header = {
        "format": FORMAT,
        "version": __version__,
        "model": type(model).__name__,
        "settings": model.settings,
        "input_names": record.input_names,
        "output_name": record.output_name,
        "fixed": [name for name, parameter in parameters.items() if not parameter.trainable],
        "extras": model._extras,
    }
    raw = {f"raw/{name}": p.unconstrained_variable.numpy() for name, p in parameters.items()}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=json.dumps(header), u=record.u, y=record.y, **raw)


def _restore(arrays: Any) -> Model:
    import gpflow

    from .cutajar import CutajarDGP
    from .damianou import DamianouDGP
    from .drgp import DRGP

    header = json.loads(str(arrays["header"]))
    if header["format"] != FORMAT:
        raise ValueError(f"it has format {header['format']}, which needs a newer pacdgp")
    classes: dict[str, Any] = {each.__name__: each for each in (DRGP, DamianouDGP, CutajarDGP)}
    record = Record(arrays["u"], arrays["y"], tuple(header["input_names"]), header["output_name"])
    model = classes[header["model"]](record, **header["settings"])
    for name, parameter in model.named_parameters().items():
        value = finite_array(name, arrays[f"raw/{name}"])
        if value.shape != tuple(parameter.shape):
            raise ValueError(f"{name} has shape {value.shape}, not {parameter.shape}")
        parameter.unconstrained_variable.assign(value)
        gpflow.set_trainable(parameter, name not in header["fixed"])
    model._extras = header["extras"]
    return model


def load_file(path: PathLike) -> Model:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise ValueError("it unpacks to more than 4 GiB")
        with np.load(path, allow_pickle=False) as arrays:
            return _restore(arrays)
    except (
        ValueError, KeyError, TypeError, OSError, EOFError, RuntimeError,
        zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        cause = f"an entry is missing: {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or is not a pacdgp model file ({cause}).") from None
