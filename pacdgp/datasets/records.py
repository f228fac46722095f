"""What a data set is made of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from .._checks import Array, InputError, columns


@dataclass(frozen=True, eq=False)
class Record:
    """Inputs ``u``, shaped (T, inputs), and the output ``y``, shaped (T,) or (T, runs).

    The other fields describe the signals, as far as that is known. ``sample_time`` is the step
    between rows, in seconds where the file allows, and ``source`` is the name of the file.

    Several records may be laid end to end. ``breaks`` then holds the rows at which a new one starts.
    """

    u: Array
    y: Array
    input_names: tuple[str, ...] = ()
    output_name: str = ""
    input_units: tuple[str, ...] = ()
    output_unit: str = ""
    sample_time: float | None = None
    source: str = ""
    breaks: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, steps: slice | Array) -> Record:
        breaks: list[int] = []
        if self.breaks:
            owners = np.searchsorted(self.breaks, np.arange(len(self))[steps], side="right")
            breaks = (1 + np.flatnonzero(np.diff(owners))).tolist()
        return replace(self, u=self.u[steps], y=self.y[steps], breaks=tuple(breaks))

    @property
    def spans(self) -> list[slice]:
        """The rows of each unbroken record."""
        return [slice(*ends) for ends in pairwise((0, *self.breaks, len(self)))]

    def parts(self) -> list[Record]:
        """The unbroken records."""
        return [replace(self, u=self.u[rows], y=self.y[rows], breaks=()) for rows in self.spans]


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


def _is_record(data: object) -> bool:
    """Whether it is a record or a pair, rather than one half of a pair."""
    is_pair = isinstance(data, tuple | list) and len(data) == 2 and not np.isscalar(data[1])
    return is_pair or isinstance(data, Record)


def as_record(data: object, input_name: str = "u") -> Record:
    """Check a ``Record`` or a pair (u, y), or join a list of them. ``u`` may be None."""
    if isinstance(data, tuple | list) and data and all(map(_is_record, data)):
        return joined([as_record(each, input_name) for each in data])
    if isinstance(data, Record):
        given = data
    elif isinstance(data, tuple | list) and len(data) == 2:
        u, y = data
        given = Record(u, y, labels(u), next(iter(labels(y)), ""))
    else:
        raise InputError(
            f"data must be a pair ({input_name}, y) or a list of pairs, not {type(data).__name__}."
        )
    y = columns("y", given.y)
    u = np.empty((len(y), 0)) if given.u is None else columns(input_name, given.u)
    if len(u) != len(y):
        raise InputError(
            f"{input_name} and y have unequal lengths: {len(u)} and {len(y)} rows. "
            "Each needs one row per step."
        )
    if y.shape[1] == 0:
        raise InputError("y has no columns.")
    ends = (0, *given.breaks, len(y))
    if given.breaks and (np.array(ends).dtype.kind != "i" or np.diff(ends).min() < 1):
        raise InputError(f"breaks must be rising rows from 1 to {len(y) - 1}, not {given.breaks}.")
    return replace(given, u=u, y=y[:, 0] if y.shape[1] == 1 else y)


def joined(records: Sequence[Record]) -> Record:
    """End to end, with a break between them. Inputs that have the first one's names take its order."""
    first = records[0]
    parts = [part for record in records for part in record.parts()]
    inputs = []
    for number, part in enumerate(parts, 1):
        if (part.u.shape[1:], part.y.shape[1:]) != (first.u.shape[1:], first.y.shape[1:]):
            raise InputError(
                f"{part.source or f'Record {number}'} has {_layout(part)}, but "
                f"{first.source or 'the first'} has {_layout(first)}."
            )
        names = part.input_names
        is_shuffled = names != first.input_names and sorted(names) == sorted(first.input_names)
        inputs.append(part.u[:, [*map(names.index, first.input_names)]] if is_shuffled else part.u)
    return replace(
        first,
        u=np.concatenate(inputs),
        y=np.concatenate([part.y for part in parts]),
        source=", ".join(dict.fromkeys(part.source for part in parts if part.source)),
        breaks=tuple(accumulate(len(part) for part in parts[:-1])),
    )


def _layout(record: Record) -> str:
    return f"{record.u.shape[1]} input and {len(record.y.T) if record.y.ndim > 1 else 1} output column(s)"


def output_runs(record: Record) -> list[Array]:
    """The output of each run in a record, shaped (T,)."""
    return list(record.y.reshape(len(record), -1).T)


def split_record(record: Record, test_share: float) -> tuple[Record, Record]:
    """The start of each unbroken record, and its last ``test_share``."""
    if not 0 <= test_share < 1:
        raise InputError(f"The test share must lie in [0, 1), not {test_share!r}.")
    is_test = np.zeros(len(record), bool)
    for rows in record.spans:
        is_test[rows.stop - round(test_share * (rows.stop - rows.start)) : rows.stop] = True
    return record[~is_test], record[is_test]
