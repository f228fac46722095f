"""What a certificate is about: the signal, the model, and the conditions of the runs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..datasets.records import Record
from ..protocols import Model


def legible(text: object) -> str:
    """A file name that is not UTF-8 keeps its odd bytes, written as \\xe4."""
    return str(text).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Subject:
    """All but ``predicted`` are text for people, and are empty where nothing is known.

    Attributes:
        signal, unit: The measured output's name and unit.
        model: The model's name, such as that of its file.
        design: Its class and settings.
        training: Its training data.
        inputs: The range that each input covered in the runs.
        steps: The lengths of the runs, and their sample time.
        conditions: The user's own account of how the runs were measured.
        predicted: Whether another program made the predictions.
    """

    signal: str
    unit: str
    model: str
    design: str
    training: str
    inputs: str
    steps: str
    conditions: str
    predicted: bool


def _without_unit(name: str, unit: str) -> str:
    """A column's name may end in its unit, which is stated apart."""
    return name.removesuffix(f"[{unit}]").removesuffix(f"({unit})").rstrip()


def _span(low: float, high: float, style: str) -> str:
    return f"{low:{style}}" if low == high else f"{low:{style}} to {high:{style}}"


def _input_ranges(training: Record, given: Record, runs: list[Record]) -> str:
    inputs = np.vstack([run.u for run in runs])
    count = inputs.shape[1]
    names = training.input_names or [f"input {index + 1}" for index in range(count)]
    in_order = given.input_names in ((), training.input_names)
    source = given if in_order and any(given.input_units) else training
    units = source.input_units or ("",) * count
    ranges = [
        f"{_without_unit(name, unit)}: {_span(column.min(), column.max(), '.4g')} {unit}".strip()
        for name, unit, column in zip(names, units, inputs.T, strict=False)
    ]
    return "; ".join(ranges if count <= 12 else [*ranges[:10], f"and {count - 10} more"])


def describe(
    model: Model | None, records: list[Record], runs: list[Record], by_row: bool
) -> Subject:
    """What the given ``records`` and the model say of themselves. ``runs`` are their single runs."""
    known = records if model is None else [*records, model.record]
    lengths = [len(run) for run in runs]
    steps = f"{_span(min(lengths), max(lengths), ',')} steps"
    if sample_time := next(filter(None, (each.sample_time for each in known)), None):
        steps += f", with a sample time of {sample_time:g}"
    design = training = inputs = ""
    if model is not None:
        settings = getattr(model, "settings", {})
        listed = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in settings.items())
        family = type(model).__name__.removeprefix("Fitted")
        design = f"{family} ({listed})" if listed else family
        size = f"{len(model.record):,} {'rows' if by_row else 'steps'}"
        training = f"{size} of {model.record.source}" if model.record.source else size
        inputs = _input_ranges(model.record, records[0], runs)
    signal = next(filter(None, (each.output_name for each in known)), "")
    unit = next(filter(None, (each.output_unit for each in known)), "")
    return Subject(
        signal=_without_unit(signal, unit),
        unit=unit,
        model="",
        design=design,
        training=legible(training),
        inputs=inputs,
        steps="" if by_row else steps,
        conditions="",
        predicted=model is None,
    )
