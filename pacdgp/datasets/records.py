"""What a data set is made of."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .._checks import Array, InputError, columns


@dataclass(frozen=True, eq=False)
class Record:
    """Inputs ``u``, shaped (T, inputs), and the output ``y``, shaped (T,) or (T, runs).

    The other fields describe the signals, as far as that is known. ``sample_time`` is the step
    between rows, in seconds where the file allows, and ``source`` is the name of the file.
    """

    u: Array
    y: Array
    input_names: tuple[str, ...] = ()
    output_name: str = ""
    input_units: tuple[str, ...] = ()
    output_unit: str = ""
    sample_time: float | None = None
    source: str = ""

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, steps: slice | Array) -> Record:
        return replace(self, u=self.u[steps], y=self.y[steps])


@dataclass(frozen=True, eq=False)
class Dataset:
    """A training part and a test part, with the model sizes that suit them.

    ``start`` is ``"continue"`` where the test part follows the training part without a break, and
    ``"fresh"`` where it is a separate record.
    """

    name: str
    train: Record
    test: Record
    layers: int = 1
    horizon: int = 10
    features: int = 100
    start: str = "continue"
    credit: str = ""
    simulated: bool = False


def labels(values: object) -> tuple[str, ...]:
    """The names that a pandas object gives its columns, if they are text."""
    names = list(getattr(values, "columns", [getattr(values, "name", None)]))
    return tuple(names) if all(isinstance(name, str) for name in names) else ()


def as_record(data: object, input_name: str = "u") -> Record:
    """Check a ``Record`` or a pair (u, y). ``u`` may be None for a series without inputs."""
    if isinstance(data, Record):
        given = data
    elif isinstance(data, tuple | list) and len(data) == 2:
        u, y = data
        given = Record(u, y, labels(u), next(iter(labels(y)), ""))
    else:
        raise InputError(f"data must be a pair ({input_name}, y), not {type(data).__name__}.")
    y = columns("y", given.y)
    u = np.empty((len(y), 0)) if given.u is None else columns(input_name, given.u)
    if len(u) != len(y):
        raise InputError(
            f"{input_name} and y have unequal lengths: {len(u)} and {len(y)} rows. "
            "Each needs one row per step."
        )
    if y.shape[1] == 0:
        raise InputError("y has no columns.")
    return replace(given, u=u, y=y[:, 0] if y.shape[1] == 1 else y)


def output_runs(record: Record) -> list[Array]:
    """The output of each run in a record, shaped (T,)."""
    return list(record.y.reshape(len(record), -1).T)


def split_record(record: Record, test_share: float) -> tuple[Record, Record]:
    """The start of a record, and its last ``test_share``."""
    if not 0 <= test_share < 1:
        raise InputError(f"The test share must lie in [0, 1), not {test_share!r}.")
    cut = len(record) - round(test_share * len(record))
    return record[:cut], record[cut:]
