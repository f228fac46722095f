"""From what the user gave to single runs, and to the errors of their predictions."""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, cast

import numpy as np

from .. import datasets
from .._checks import Array, InputError, RangeWarning, whole_number
from .._files import PathLike
from ..datasets.records import Record, as_record, output_runs
from ..predictions import is_recurrent, predict_rows
from ..protocols import Data, Model, Regressor, Simulator
from .blocks import Blocks
from .copies import TRAINING, repeated_rows, repeated_series
from .counting import Steps, input_groups

GivenRuns: TypeAlias = "Data | PathLike | Iterable[Data | PathLike]"
LARGEST = sys.float_info.max


@dataclass(frozen=True, eq=False)
class Evidence:
    """The runs, copies included, and how they were predicted.

    Attributes:
        errors: Measured minus predicted.
        deviations: The predicted standard deviation at each of those steps, or 1 without a model.
        repeats: For each run that repeats another, that one's index or ``TRAINING``.
        excluded: The same in words.
        new_runs: The other runs. Rows have none.
        same_input: ``input_groups`` of the new runs, where it means something.
    """

    labels: list[str]
    errors: Steps
    deviations: Array
    repeats: dict[int, int]
    excluded: tuple[str, ...]
    new_runs: list[Record] = field(default_factory=list)
    same_input: Array | None = None

    @property
    def sizes(self) -> Steps:
        return replace(self.errors, values=np.abs(self.errors.values))

    @property
    def band_scores(self) -> Steps:
        """For each run, the fewest standard deviations that hold all of it."""
        with np.errstate(all="ignore"):
            ratios = np.nan_to_num(self.sizes.values / self.deviations, nan=LARGEST)
        return Steps.one_per_run(replace(self.errors, values=ratios).largest())


def _describe_repeats(repeats: dict[int, int], labels: list[str]) -> tuple[str, ...]:
    described = tuple(
        f"{labels[index]} repeats {'the training data' if source == TRAINING else labels[source]}"
        for index, source in sorted(repeats.items())
    )
    if len(repeats) == len(labels):
        raise InputError(f"There is no new evidence: {'; '.join(described[:3])}.")
    return described


def _errors(measured: Array, predicted: Array) -> Array:
    """A simulation that broke down has missed, and NaN would compare as a hit."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(measured - predicted, nan=LARGEST)


def given_records(model: Model | None, runs: GivenRuns) -> list[Record]:
    """The records in a list, a record, a pair, a file or a folder."""
    is_pair = isinstance(runs, tuple) and not all(isinstance(each, Record | tuple) for each in runs)
    is_single = is_pair or isinstance(runs, Record | str | os.PathLike)
    parts = [runs] if is_single else list(cast(Iterable[object], runs))
    if not parts:
        raise InputError("There are no runs to certify with.")
    paths = [each for each in parts if isinstance(each, str | os.PathLike)]
    if len(paths) < len(parts):
        return [as_record(each, "predicted" if model is None else "u") for each in parts]
    if model is None:
        raise InputError(
            "Read predictions with pacdgp.datasets.read_runs(paths, predicted=COLUMN)."
        )
    return datasets.read_runs(paths, model.record, time=None if is_recurrent(model) else "none")


def single_runs(
    model: Model | None, records: list[Record], labels: Sequence[str] | None
) -> tuple[list[Record], list[str]]:
    """One record per run, with its inputs in the model's order, and a label for each."""
    if labels is not None and len(labels) not in (0, len(records)):
        raise InputError(f"There are {len(labels)} labels for {len(records)} records.")
    sources = [record.source for record in records]
    if labels is None or not len(labels):
        labels = sources if all(sources) and len(set(sources)) == len(sources) else []
    wanted = () if model is None else model.record.input_names
    runs, names = [], []
    for index, record in enumerate(records):
        u = record.u
        if model is None and u.shape[1] != 1:
            raise InputError("Without a model, a run is a pair of columns: (predicted, measured).")
        if wanted and set(wanted) <= set(record.input_names):
            u = u[:, [record.input_names.index(name) for name in wanted]]
        own = [Record(u[rows], y[rows]) for rows in record.spans for y in output_runs(record)]
        for number, run in enumerate(own, 1):
            runs.append(run)
            suffix = f", run {number}" if len(own) > 1 or record.y.ndim > 1 else ""
            names.append(f"{labels[index]}{suffix}" if len(labels) else f"run {len(runs)}")
    return runs, names


def _simulations(
    model: Model | None, runs: list[Record], labels: list[str], warmup: int
) -> tuple[Array, Array]:
    """The mean and the standard deviation of each run's scored steps, laid end to end."""
    if model is None:
        means = np.concatenate([run.u[warmup:, 0] for run in runs])
        return means, np.ones(len(means))
    done, simulations = {}, []
    for run, label in zip(runs, labels, strict=True):
        key = (len(run), run.u.tobytes(), run.y[:warmup].tobytes())
        if key not in done:
            try:
                with warnings.catch_warnings():  # a certificate holds whatever the inputs' range
                    warnings.simplefilter("ignore", RangeWarning)
                    done[key] = cast(Simulator, model).simulate(
                        run.u, start="fresh", warmup=run.y[:warmup]
                    )
            except (InputError, FloatingPointError) as error:
                raise type(error)(f"{label} cannot be simulated. {error}") from None
        simulations.append(done[key])
    means = np.concatenate([each.mean[warmup:] for each in simulations])
    return means, np.sqrt(np.concatenate([each.variance[warmup:] for each in simulations]))


def series_evidence(
    model: Model | None, runs: list[Record], labels: list[str], warmup: int
) -> Evidence:
    repeats = repeated_series(None if model is None else model.record, runs)
    excluded = _describe_repeats(repeats, labels)
    if short := [index for index, run in enumerate(runs) if len(run) <= warmup]:
        if new := [index for index in short if index not in repeats]:
            raise InputError(
                f"{labels[new[0]]} has {len(runs[new[0]])} steps, so a warm-up of {warmup} leaves none."
            )
        # Copied scraps with nothing to score are named, and then play no part.
        rest = np.delete(np.arange(len(runs)), short)
        found = series_evidence(model, [runs[i] for i in rest], [labels[i] for i in rest], warmup)
        return replace(found, excluded=excluded)
    means, deviations = _simulations(model, runs, labels, warmup)
    errors = _errors(np.concatenate([run.y[warmup:] for run in runs]), means)
    lengths = np.array([len(run) - warmup for run in runs])
    new_runs = [run for index, run in enumerate(runs) if index not in repeats]
    # Equal predictions betray equal inputs, unless they are just one constant.
    telling = any(np.ptp(run.u) for run in runs) if model is None else runs[0].u.size
    same_input = input_groups([run.u for run in new_runs]) if telling else None
    return Evidence(
        labels, Steps(errors, lengths), deviations, repeats, excluded, new_runs, same_input
    )


def row_evidence(model: Model | None, runs: list[Record]) -> Evidence:
    if len({id(run.u) for run in runs}) < len(runs):
        raise InputError("Give one output per row: rows must be independent.")
    if model is None:
        means = np.concatenate([run.u[:, 0] for run in runs])
        deviations = np.ones(len(means))
    else:
        predictions = [predict_rows(cast(Regressor, model), run.u) for run in runs]
        means = np.concatenate([each.mean for each in predictions])
        deviations = np.sqrt(np.concatenate([each.variance for each in predictions]))
    rows = Record(np.vstack([run.u for run in runs]), np.concatenate([run.y for run in runs]))
    labels = [f"row {index + 1}" for index in range(len(rows))]
    repeats = repeated_rows(None if model is None else model.record, rows)
    excluded = _describe_repeats(repeats, labels)
    errors = Steps.one_per_run(_errors(rows.y, means))
    return Evidence(labels, errors, deviations, repeats, excluded)


def block_evidence(
    model: Model | None,
    runs: list[Record],
    warmup: int,
    mixing_time: float,
    block: int | None,
    tau: float,
) -> tuple[Evidence, Blocks]:
    if len(runs) > 1:
        raise InputError(
            f"A mixing time is for one long record, but there are {len(runs)} runs. Join pieces "
            "of one record into one, and give independent runs without a mixing time."
        )
    if model is not None and repeated_series(model.record, runs):
        raise InputError("The record overlaps the training data. Give only a part that is new.")
    # Another program warmed up once. A model starts each block afresh.
    skipped = warmup if model is None else 0
    record, warmup = runs[0][skipped:], warmup - skipped
    length = warmup + math.ceil(mixing_time) if block is None else block
    blocks = Blocks.plan(len(record), whole_number("block", length, warmup + 1), mixing_time, tau)
    slices = blocks.slices()
    labels = [f"steps {skipped + each.start + 1} to {skipped + each.stop}" for each in slices]
    evidence = series_evidence(model, [record[each] for each in slices], labels, warmup)
    return replace(evidence, same_input=None), blocks


def share_training_inputs(model: Model, runs: list[Record]) -> bool:
    u = model.record.u
    slack = 1e-4 * u.std(axis=0) + 1e-6 * np.abs(u)
    return all(run.u.shape == u.shape and (np.abs(run.u - u) <= slack).all() for run in runs)
