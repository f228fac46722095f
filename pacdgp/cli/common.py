"""Options and output that several commands share."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from .. import datasets
from .._files import replacing
from ..datasets.records import Record
from ..datasets.runs import read_matched
from ..predictions import is_recurrent
from ..protocols import Model
from ..site.parameters import interpret

log = logging.getLogger("pacdgp")
PATH = click.Path(path_type=Path)


class _Number(click.ParamType):
    """A number, or several with commas between them. 5e4 is a whole number."""

    name = "number"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> object:
        if isinstance(value, str) and any(
            len(p) > 1 and p[0] == "0" and p.isdigit() for p in value.split(",")
        ):
            self.fail(f"{value!r} is not a number. Write it without separators.", param, ctx)
        parsed = interpret(value)
        numbers = parsed if isinstance(parsed, list) else [parsed]
        if not all(type(each) in (int, float) for each in numbers):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return parsed


NUMBERS = _Number()
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
tau_option = click.option(
    "--tau", type=float, default=0.05, show_default=True, help="The probability of failure."
)


def file_options(command: Callable) -> Callable:
    for option in (
        click.option("--encoding", help="Such as gbk, if it is neither Unicode nor Western."),
        click.option("--last-row", type=int, help="The last row of data; -1 is the file's last."),
        click.option("--first-row", type=int, help="The first row of data, counted from 1."),
        click.option("--header-row", type=int, help="The row of names, or 0 for none."),
        click.option("--sheet", help="The sheet of a workbook."),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if unclear."
        ),
        click.option("--time", help="The time column; 'ignore' skips its checks; or 'none'."),
        click.option("--output", help="The output column. Several are repeated runs."),
        click.option("--inputs", help="Input columns by name or number, as A,B; or 'none'."),
    ):
        command = option(command)
    return command


def take_file_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the values of ``file_options`` from a command's keywords, and return them."""
    return {name: options.pop(name) for name in datasets.FILE_OPTIONS}


def _for_model(model: Model, options: Mapping[str, Any]) -> dict[str, Any]:
    """A static model's rows are not steps in time."""
    return {**options, "time": options.get("time") or (None if is_recurrent(model) else "none")}


def read_for(model: Model, path: Path | str, options: Mapping[str, Any]) -> tuple[Record, str]:
    """A file's record, with its columns matched to those that the model was trained on."""
    return read_matched(path, model.record, **_for_model(model, options))


def read_runs(model: Model, paths: Sequence[Path], options: Mapping[str, Any]) -> list[Record]:
    return datasets.read_runs(paths, model.record, **_for_model(model, options))


def print_json(content: Mapping[str, object]) -> None:
    click.echo(json.dumps(content, allow_nan=False))


def write_csv(table: object, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import pandas as pd

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    frame = pd.DataFrame(table)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map(inert)
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    with replacing(path, "table") as partial:
        frame.rename(columns=inert).to_csv(partial, sep=separator, index=False, compression=None)
