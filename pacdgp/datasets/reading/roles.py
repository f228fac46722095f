"""Choosing a table's inputs and outputs, and saying which were taken."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..._checks import InputError
from ..._files import PathLike
from ..records import Record
from .stamps import bare_name, check_steps, is_stamped, is_time, may_be_time
from .tables import OUTPUT_NAMES, Column, Table, read_table

Choice = str | int | Sequence[str | int] | None


class Expected(NamedTuple):
    """The columns that a trained model was given."""

    inputs: int
    input_names: tuple[str, ...]
    output_name: str
    many_outputs: bool

    @classmethod
    def of(cls, training: Record, many_outputs: bool) -> Expected:
        return cls(training.u.shape[1], training.input_names, training.output_name, many_outputs)


class Reading(NamedTuple):
    """``record.y`` has no columns if the file has only inputs. ``account`` says what was taken."""

    record: Record
    account: str


def _named(table: Table, name: str, several: bool = False) -> list[Column]:
    """The columns that answer to a name: exactly if any do, else loosely, else by an alias."""
    for matches in (
        lambda column: column.name == name != "",
        lambda column: bare_name(column.name) == bare_name(name) != "",
        lambda column: bare_name(name) in filter(None, map(bare_name, column.aliases)),
    ):
        if found := [column for column in table.columns if matches(column)]:
            one_matrix = not found[0].cells and len({column.aliases for column in found}) == 1
            if len(found) > 1 and not (several and found[0].cells) and not one_matrix:
                raise InputError(
                    f"{table.path}: {name!r} may mean {_listed(found)}. Choose by number."
                )
            return found
    return []


def _listed(columns: list[Column]) -> str:
    shown = [str(column) for column in columns]
    return ", ".join(shown if len(shown) < 13 else [*shown[:10], "…", shown[-1]]) or "none"


def _chosen(table: Table, choice: Choice) -> list[Column]:
    if isinstance(choice, str) and not _named(table, choice):
        choice = [] if choice.strip().lower() in ("", "none") else choice.split(",")
    columns = []
    for each in choice if isinstance(choice, list | tuple) else [choice]:
        word = str(each).strip()
        numbered = [column for column in table.columns if str(column.number) == word]
        if not (found := numbered or _named(table, word)):
            raise InputError(
                f"{table.path} has no column {word!r}. It has {_listed(table.columns)}."
            )
        columns += found
    return columns


def _by_training_names(table: Table, expected: Expected) -> list[Column] | None:
    found = [_named(table, name) for name in expected.input_names]
    if found and all(len(each) == 1 for each in found):
        return [each[0] for each in found]
    if any(found) or (found and _named(table, expected.output_name)):
        missing = [name for name, each in zip(expected.input_names, found, strict=True) if not each]
        raise InputError(
            f"{table.path} lacks the model's input(s) {missing}. It has {_listed(table.columns)}. "
            "Choose the inputs with --inputs."
        )
    return None


def _outputs(
    table: Table, free: list[Column], inputs: list[Column] | None, expected: Expected | None
) -> list[Column]:
    """The output columns where the user named none."""
    names = (expected.output_name, *OUTPUT_NAMES) if expected else OUTPUT_NAMES
    many = bool(expected and expected.many_outputs)
    candidates = (
        [c for c in _named(table, name, many) if c not in (inputs or [])] for name in names
    )
    named: list[Column] = next(filter(None, candidates), [])
    if expected is None:
        return named or free[-1:]
    if named:  # only its numbered namesakes are further runs
        stem = re.compile(re.escape(bare_name(named[0].name)) + r"(run)?\d*")
        return named + [
            c for c in free if many and c not in named and stem.fullmatch(bare_name(c.name))
        ]
    rest = free[expected.inputs :] if inputs is None else free
    if len(rest) > 1 and not many:
        raise InputError(f"{table.path}: the output may be {_listed(rest)}. Choose with --output.")
    return rest


def _complete(
    table: Table,
    free: list[Column],
    inputs: list[Column] | None,
    outputs: list[Column] | None,
    expected: Expected | None,
) -> tuple[list[Column], list[Column]]:
    """Fill in whichever of the inputs and outputs the user left open."""
    if expected and inputs is None:
        inputs = _by_training_names(table, expected) if expected.inputs else []
    free = [column for column in free if column not in (inputs or []) + (outputs or [])]
    if outputs is None:
        outputs = _outputs(table, free, inputs, expected)
    if inputs is None:
        inputs = [column for column in free if column not in outputs]
    return inputs, outputs


def _account(
    table: Table, inputs: list[Column], outputs: list[Column], clocks: list[Column]
) -> str:
    unused = [column for column in table.columns if column not in inputs + outputs + clocks]
    roles = {"Inputs": inputs, "Output": outputs, "Time": clocks or None, "Unused": unused or None}
    parts = [
        f"{role}: {_listed(columns)}." for role, columns in roles.items() if columns is not None
    ]
    return " ".join([f"{table.path}: {len(table.rows)} rows.", *parts, *table.notes])


def _time_columns(table: Table, time: str | int | None, taken: list[Column]) -> list[Column]:
    first, *others = table.columns
    spare = [column for column in table.columns if others and column not in taken]
    if time == "none":  # the rows are not steps, but dates and a data frame's index are no inputs
        unnamed = [first] if not first.name and any(column.name for column in others) else []
        return [column for column in spare if column in unnamed or is_stamped(column)]
    if time in (None, "ignore"):
        clocks = [column for column in spare if is_time(column)]
        maybe = [column for column in spare if may_be_time(column, column is first)]
        # Beside a real clock, only a leading counter is a second one.
        clocks += [c for c in maybe[:1] if c not in clocks and (c is first or not clocks)]
    else:
        clocks = _chosen(table, time)
    if clocks and time != "ignore":
        check_steps(table, clocks)
    return clocks


def read_columns(
    path: PathLike,
    *,
    inputs: Choice = None,
    output: Choice = None,
    time: str | int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    expected: Expected | None = None,
) -> Reading:
    table = read_table(Path(path), decimal=decimal, sheet=sheet)
    given = [None if choice is None else _chosen(table, choice) for choice in (inputs, output)]
    taken = (given[0] or []) + (given[1] or [])
    if expected and given[0] is None:
        taken += [column for name in expected.input_names for column in _named(table, name)]
    if expected and given[1] is None:
        taken += _named(table, expected.output_name, several=True)
    clocks = _time_columns(table, time, taken)

    # A column of cells such as "1.5 V" stays in, so that it is reported and not passed over.
    free = [
        column
        for column in table.columns
        if column not in clocks
        and (column.values is not None or column.cells[0].lstrip("-+$€£ ")[:1].isdigit())
    ]
    u, y = _complete(table, free, given[0], given[1], expected)
    if twice := [column for column in table.columns if (u + y).count(column) > 1]:
        raise InputError(f"{table.path}: {_listed(twice)} is chosen twice.")
    if expected and len(u) != expected.inputs:
        raise InputError(
            f"The model takes {expected.inputs} input(s), but {table.path} gives {_listed(u)}. "
            "Choose them with --inputs."
        )
    if not y and expected is None:
        raise InputError(f"{table.path} has no column left for the output.")

    def stacked(columns: list[Column]) -> np.ndarray:
        return np.array([table.numbers(each) for each in columns]).reshape(-1, len(table.rows)).T

    names, outputs = tuple(column.name for column in u), stacked(y)
    if expected is None and not np.ptp(outputs, axis=0).any():
        raise InputError(f"{table.path}: the output, {_listed(y)}, is constant.")
    record = Record(
        stacked(u),
        outputs[:, 0] if len(y) == 1 else outputs,
        names if all(names) and len(set(names)) == len(names) else (),
        y[0].name if len(y) == 1 else "",
    )
    return Reading(record, _account(table, u, y, clocks))
