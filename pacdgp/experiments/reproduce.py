"""The experiment of Section 5.1 on seven data sets and three kinds, stored as bounds' terms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import bounds, datasets, load
from .._version import __version__
from ..bounds.result import plain
from ..datasets.downloads import has_published, locate
from ..runner import Job, Result, run_jobs
from ..training import resolve_settings, train_cached

FORMAT = 1
PAPER_KINDS = ("ss", "vss", "rgp")
SIZES = np.unique(np.geomspace(1, 50_000, 41).round())
TAUS = (0.05, 0.5)
PRINTED = ("theorem1", "theorem2", "theorem3", "theorem4", "theorem5", "covering")
REPAIRED = ("uniform", "held_out", "risk", "excess_risk", "gap_quantile")


def _short(values: Any) -> Any:
    """Nine significant digits keep the files small."""
    return plain(np.vectorize(lambda value: float(f"{value:.9g}"))(values))


def _eq18_parts(moments: bounds.Moments) -> dict[str, Any]:
    """Per layer, all that Theorem 3 needs to be redrawn for any τ, S and δ."""
    tilts: Any = [[block.tilt(math.sqrt(n), n) for n in SIZES] for block in moments.blocks]
    return {
        "noise": _short([[tilt.noise for tilt in row] for row in tilts]),
        "ones": _short([[tilt.ones for tilt in row] for row in tilts]),
        "lipschitz": [block.largest_step for block in moments.blocks],
        "delta": [block.width for block in moments.blocks],
        "kl": moments.kl_terms(),
    }


def _terms(moments: bounds.Moments, name: str, tau: float, seed: int) -> dict[str, Any]:
    drawn = {"seed": seed} if name in ("theorem2", "risk") else {}
    bound = getattr(bounds, name)(moments, n=SIZES, tau=tau, **drawn)
    return {term: _short(values) for term, values in bound.terms.items()}


def experiment(name: str, kind: str, seed: int) -> Result:
    data, address = datasets.load(name), f"published:{name}/{kind}"
    if published := has_published(address):
        model = load(address)
    else:
        model = train_cached(data.train, resolve_settings(data, kind, seed=seed, recipe="authors"))
    moments, simulation = model.moments(), model.simulate(data.test.u)
    result = {
        "command": f"pacdgp reproduce --dataset {name} --kind {kind} --seed {seed}",
        "version": __version__,
        "parameters": "published" if published else "trained",
        "states": moments.blocks[0].states,
        "elbo": float(model.elbo()),
        "scores": simulation.score(data.test.y),
        "n": SIZES.astype(int).tolist(),
        "equation18": _eq18_parts(moments),
        "bounds": {
            str(tau): {each: _terms(moments, each, tau, seed) for each in PRINTED + REPAIRED}
            for tau in TAUS
        },
    }
    if (name, kind) == ("actuator", "ss"):
        from .. import plots

        result["files"] = {
            "figure3.png": plots.as_png(plots.quasi_real_runs(moments, int(SIZES[-1]), seed)),
            "figure4.png": plots.as_png(plots.layers(simulation, data.test.y)),
        }
    return result


def reproduce(
    names: Sequence[str], kinds: Sequence[str], folder: Path, seed: int, again: bool
) -> list[Result]:
    for name in names:
        locate(f"{name}.mat")
    jobs = [
        Job(
            f"{name}_{kind}",
            {"format": FORMAT, "dataset": name, "kind": kind, "seed": seed},
            partial(experiment, name, kind, seed),
        )
        for name in names
        for kind in kinds
    ]
    return run_jobs(jobs, folder, again=again)
