"""Commands that fetch data, train models and predict with them."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from .. import datasets
from .._checks import Array, InputError, whole_number
from .._files import check_output
from ..core.fitted import FittedModel
from ..datasets import downloads
from ..datasets.records import split_record
from ..fitting import KINDS, RECIPES, STATIC_KINDS, resolve_settings, train
from ..loading import load
from ..predictions import Simulation, is_recurrent, predict_rows
from ..protocols import Regressor
from .common import (
    PATH,
    file_options,
    json_option,
    log,
    print_json,
    read_for,
    take_file_options,
    write_csv,
)
from .messages import noted_warnings

_SCORE_LINES = {
    "rmse": "RMSE                       {:.5g}",
    "baseline_rmse": "RMSE of the training mean  {:.5g}",
    "fit_percent": "Fit                        {:.1f}%",
    "coverage": "Inside the ±2 SD band      {:.1%}",
}


def _print_scores(scores: dict[str, float]) -> None:
    for name, line in _SCORE_LINES.items():
        if name in scores:
            click.echo(line.format(scores[name]))


def _predict(model: FittedModel, inputs: Array) -> Simulation:
    if isinstance(model, Regressor):
        return predict_rows(model, inputs)
    assert is_recurrent(model)
    return model.simulate(inputs)


@click.command()
def fetch() -> None:
    """Download the benchmarks and the authors' parameters.

    They go to the folder in PACDGP_DATA, or else to the user's cache.
    """
    click.echo(
        f"All {len(downloads.SHA256)} files are in {datasets.fetch()}, with the right checksums."
    )
    click.echo(
        f"They come from {downloads.REPOSITORY} (Roman Föll, MIT licence). The data is due to:"
    )
    for name, benchmark in datasets.BENCHMARKS.items():
        click.echo(f"  {name:<12}{benchmark.credit}")


@click.command()
@click.argument("data")
@click.option("--out", type=PATH, required=True, help="The model file to write.")
@click.option("--kind", type=click.Choice(KINDS), default="ss", show_default=True)
@file_options
@click.option("--layers", type=int, help="Hidden layers.")
@click.option("--horizon", type=int, help="Past states that a layer reads.")
@click.option("--input-horizon", type=int, help="Past inputs that the first layer reads.")
@click.option("--features", type=int, help="Features in each layer.")
@click.option("--width", type=int, help="Columns of a static model's hidden layers.")
@click.option("--kernel", type=click.Choice(["rbf", "arccos"]), help="For cutajar.")
@click.option("--frequencies", type=click.Choice(["fixed", "variational"]), help="For cutajar.")
@click.option("--iterations", type=int, help="A cap on the total number of iterations.")
@click.option("--recipe", type=click.Choice(RECIPES), help="How a recurrent model is trained.")
@click.option(
    "--noise", type=float, help="Hold each layer's noise variance, in standardised units."
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--test-share", type=float, help="Hold back this share of the end, and score on it.")
@json_option
def fit(
    data: str, out: Path, kind: str, test_share: float | None, as_json: bool, **options: Any
) -> None:
    """Train a model on a data set's training part, or on a file."""
    reading = take_file_options(options)
    if kind in STATIC_KINDS and data not in datasets.NAMES:
        reading["time"] = reading["time"] or "none"
    check_output(out, [data, downloads.data_folder() / f"{data}.mat"], "model")
    dataset = datasets.load(data, test_share=0, **reading)
    record, test = split_record(dataset.train, test_share or 0)
    settings = resolve_settings(dataset, kind, **options)
    started = time.perf_counter()
    model = train(record, settings)
    report = {"seconds": time.perf_counter() - started, "elbo": model.elbo()}
    model.save(out)
    if len(test):
        report |= _predict(model, test.u).score(test.y)
    if as_json:
        return print_json({**report, "warnings": noted_warnings()})
    click.echo(f"Wrote {out}: ELBO {report['elbo']:.3f}, after {report['seconds']:.1f} s.")
    if len(test):
        click.echo(f"On the last {len(test)} rows, which were held back:")
    return _print_scores(report)


def _prediction_options(command: Callable) -> Callable:
    for decorate in (
        json_option,
        click.option("--plot", type=PATH, help="Draw the overlay and the residuals."),
        click.option("--out", type=PATH, help="Write the prediction as CSV."),
        file_options,
        click.argument("data"),
        click.argument("model"),
    ):
        command = decorate(command)
    return command


def _open(
    source: str,
    data: str,
    out: Path | None,
    plot: Path | None,
    reading: dict[str, Any],
    recurrent: bool,
) -> tuple[FittedModel, datasets.Record, str]:
    """The model, the record to predict, and how a simulation of it starts by default."""
    if out and plot and out.resolve() == plot.resolve():
        raise InputError("--out and --plot name the same file.")
    if out:
        check_output(out, [source, data], "table")
    if plot:
        check_output(plot, [source, data], "figure")
    dataset = (
        datasets.load(data, **reading)
        if data in datasets.NAMES or not Path(data).is_file()
        else None
    )
    if is_recurrent(model := load(source, trainable=False)) != recurrent:
        family, command = ("static", "predict") if recurrent else ("recurrent", "simulate")
        raise InputError(f"{source} is a {family} model. Use `pacdgp {command}`.")
    if dataset is None:
        record, account = read_for(model, data, reading)
        log.info(account)
        return model, record, "fresh"
    follows = np.array_equal(dataset.train.y, model.record.y)
    return model, dataset.test, dataset.start if follows else "fresh"


def _report(
    result: Simulation,
    record: datasets.Record,
    unit: str,
    out: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    y = record.y if record.y.size else None
    scores = {} if y is None else result.score(y)
    if plot:
        from .. import plots

        plots.save(plots.simulation(result, y, record.output_name, unit), plot)
    if out:
        table = {unit: np.arange(len(record)), "mean": result.mean, "variance": result.variance}
        write_csv(table | ({"measured": y} if y is not None and y.ndim == 1 else {}), out)
    if as_json:
        return print_json(
            {
                "mean": result.mean.tolist(),
                "variance": result.variance.tolist(),
                **scores,
                "warnings": noted_warnings(),
            }
        )
    click.echo(f"Predicted {len(record)} {unit}s.")
    if result.warmup:
        click.echo(f"The first {result.warmup} are a warm-up, and are not scored.")
    if y is None and not (out or plot):
        click.echo(
            "There is no measured output to score. Use --out or --plot to see the prediction."
        )
    return _print_scores(scores)


@click.command()
@_prediction_options
@click.option(
    "--start",
    type=click.Choice(["continue", "fresh"]),
    help="By default a data set continues its training part, and a file starts afresh.",
)
@click.option("--warmup", type=int, default=0, help="First outputs that set the state, unscored.")
@click.option("--calibrated/--plain", default=True, help="--plain is the paper's moment matching.")
def simulate(
    model: str, data: str, out: Path | None, plot: Path | None, as_json: bool,
    start: str | None, warmup: int, calibrated: bool, **reading: Any,
) -> None:  # fmt: skip
    """Simulate a data set's test part, or a file, from its inputs."""
    whole_number("warmup", warmup, 0)
    loaded, record, usual_start = _open(model, data, out, plot, reading, recurrent=True)
    if warmup and record.y.ndim != 1:
        raise InputError(
            f"A warm-up needs one measured output column, and {data} has {record.y.shape[1]}."
        )
    first = record.y[:warmup] if warmup else None
    assert is_recurrent(loaded)
    result = loaded.simulate(
        record.u, start=start or usual_start, warmup=first, calibrated=calibrated
    )
    _report(result, record, "step", out, plot, as_json)


@click.command()
@_prediction_options
def predict(
    model: str, data: str, out: Path | None, plot: Path | None, as_json: bool, **reading: Any
) -> None:
    """Predict each row of a table with a static model."""
    loaded, record, _ = _open(model, data, out, plot, reading, recurrent=False)
    _report(_predict(loaded, record.u), record, "row", out, plot, as_json)
