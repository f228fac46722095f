"""Commands that compute bounds and certificates."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .. import bounds, certificates, load
from .._checks import InputError, positive, probability
from .._files import check_output
from ..bounds.request import run_counts
from ..certificates.copies import repeated_series
from ..certificates.evidence import share_training_inputs
from ..datasets.records import Record, output_runs
from .common import NUMBERS, PATH, file_options, json_option, log, print_json, read_for, tau_option

THEOREMS = {
    **{str(number): getattr(bounds, f"theorem{number}") for number in range(1, 6)},
    "covering": bounds.covering,
    "union": bounds.union_bound,
    "uniform": bounds.uniform,
    "held-out": bounds.held_out,
    "risk": bounds.risk,
    "excess-risk": bounds.excess_risk,
    "quantile": bounds.gap_quantile,
}


def _read_runs(model: Any, paths: Sequence[Path], reading: dict[str, Any]) -> list[Record]:
    """Several files hold one run each. Only a file with new columns is described."""
    records, layouts = [], set()
    for path in paths:
        record, account = read_for(model, path, reading, many_outputs=len(paths) == 1)
        if not record.y.size:
            raise InputError(f"{path} has no output column beside the inputs.")
        if (layout := account.partition(" rows. ")[2]) not in layouts:
            layouts.add(layout)
            log.info(account)
        records.append(replace(record, input_names=()))  # the columns are in order already
    if len(paths) > len(layouts):
        log.info("Read %d files in all. The others have the same columns.", len(paths))
    return records


@click.command()
@click.argument("model")
@click.option("--theorem", type=click.Choice(list(THEOREMS)), default="3", show_default=True)
@click.option("--n", type=NUMBERS, help="The number of runs, or several as 10,100.")
@tau_option
@click.option("--runs", type=PATH, help="Measured runs: the training inputs, and a column per run.")
@click.option("--posterior", type=click.Choice(["trained", "gibbs", "paper"]))
@click.option("--prior", type=click.Choice(["paper", "trained"]))
@click.option("--temperature", type=float, help="The paper's lambda.")
@click.option("--lipschitz", type=NUMBERS, help="S: one number, or one per layer.")
@click.option("--delta", type=NUMBERS, help="One number, or one per layer.")
@click.option("--network-lipschitz", type=float, help="Lip in the covering bound.")
@click.option("--seed", type=int, help="For runs that are drawn.")
@click.option("--two-sided", is_flag=True, default=None, help="Bound the absolute gap.")
@click.option(
    "--appendix", is_flag=True, default=None, help="Theorem 5 with Appendix D's factor 2."
)
@click.option("--dense/--no-dense", default=True, help="--no-dense skips the dense VSS covariance.")
@file_options
@json_option
def bound(model: str, theorem: str, dense: bool, as_json: bool, **options: Any) -> None:
    """Compute one bound for a trained model."""
    reading = {name: options.pop(name) for name in ("inputs", "output", "time", "decimal", "sheet")}
    function, given = THEOREMS[theorem], {k: v for k, v in options.items() if v is not None}
    accepted = inspect.signature(function).parameters
    if "seed" not in accepted:
        given.pop("seed", None)  # nothing is drawn, so every seed gives the same
    if misplaced := [name for name in given if name not in accepted]:
        raise InputError(
            f"--{misplaced[0].replace('_', '-')} does not apply to --theorem {theorem}."
        )
    probability("tau", given["tau"])
    if "runs" not in given:
        run_counts(given.get("n"))

    loaded = load(model)
    if "runs" in given:
        record = _read_runs(loaded, [given["runs"]], reading)[0]
        if not share_training_inputs(loaded, [record]):
            raise InputError(
                f"{given['runs']} does not have the training inputs. See `pacdgp certify`."
            )
        measured = [replace(record, y=y) for y in output_runs(record)]
        if repeats := repeated_series(loaded.record, measured):
            raise InputError(
                f"{given['runs']}: run {min(repeats) + 1} repeats the training record or another "
                "run, so it is no new evidence."
            )
        given["runs"] = record.y
    takes_dense = "dense" in inspect.signature(loaded.moments).parameters
    result = function(loaded.moments(**({"dense": dense} if takes_dense else {})), **given)
    print_json(result.as_dict()) if as_json else click.echo(result)


@click.command()
@click.argument("model")
@click.argument("runs", nargs=-1, required=True, type=PATH)
@click.option(
    "--tolerance", type=float, required=True, help="A larger error is a miss. Fix it first."
)
@tau_option
@click.option("--warmup", type=int, default=0, help="First outputs that set the state, unscored.")
@click.option(
    "--margin", type=float, default=0.05, show_default=True, help="The margin to plan for."
)
@click.option("--report", type=PATH, help="Write one self-contained HTML page.")
@file_options
@json_option
def certify(
    model: str, runs: tuple[Path, ...], tolerance: float, tau: float, warmup: int, margin: float,
    report: Path | None, as_json: bool, **reading: Any,
) -> None:  # fmt: skip
    """Certify a model on measured runs.

    RUNS is one file per run, or one table with a column per run beside the inputs. For a static
    model, each row is a run.
    """
    positive("tolerance", tolerance)
    probability("tau", tau)
    files = [path for path in (Path(model), *runs) if path.is_file()]
    if report:
        check_output(report, files)
    loaded = load(model)
    records = _read_runs(loaded, runs, reading)
    labels = [path.name if len({p.name for p in runs}) == len(runs) else str(path) for path in runs]
    found = certificates.certify(
        loaded, records, tolerance=tolerance, tau=tau, warmup=warmup, margin=margin, labels=labels
    )
    if report:
        found.report(report, files)
        log.info("Wrote %s.", report)
    print_json(found.as_dict()) if as_json else click.echo(found)
