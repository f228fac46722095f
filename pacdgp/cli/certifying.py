"""The command that certifies a model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .. import certificates, load
from .._checks import positive, probability
from .._files import check_output
from .common import PATH, file_options, json_option, log, print_json, read_runs, tau_option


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
    records = read_runs(loaded, runs, reading)
    labels = [path.name if len({p.name for p in runs}) == len(runs) else str(path) for path in runs]
    found = certificates.certify(
        loaded, records, tolerance=tolerance, tau=tau, warmup=warmup, margin=margin, labels=labels
    )
    if report:
        found.report(report, files)
        log.info("Wrote %s.", report)
    print_json(found.as_dict()) if as_json else click.echo(found)
