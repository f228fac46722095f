"""The experiment of Section 5.1 on seven data sets and three kinds, stored as bounds' terms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import bounds, datasets
from .._version import __version__
from ..bounds.result import plain
from ..core.recurrent import FittedDRGP
from ..datasets.downloads import has_published, locate
from ..fitting import resolve_settings, train_cached
from ..loading import load
from ..runner import Job, Result, run_jobs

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
    forms = [[layer.W_forms(math.sqrt(n), n) for n in SIZES] for layer in moments.layers]
    return {
        "noise": _short([[layer.A(math.sqrt(n), n) for n in SIZES] for layer in moments.layers]),
        "ones": _short([[each.ones for each in row if each] for row in forms]),
        "lipschitz": [layer.largest_step for layer in moments.layers],
        "delta": [layer.width for layer in moments.layers],
        "kl": moments.kl_terms(),
    }


def _terms(moments: bounds.Moments, name: str, tau: float, seed: int) -> dict[str, Any]:
    drawn = {"seed": seed} if name in ("theorem2", "risk") else {}
    bound = getattr(bounds, name)(moments, n=SIZES, tau=tau, **drawn)
    return {term: _short(values) for term, values in bound.terms.items()}


def experiment(name: str, kind: str, seed: int) -> Result:
    data, address = datasets.load(name), f"published:{name}/{kind}"
    if published := has_published(address):
        model = load(address, trainable=False)
    else:
        model = train_cached(data.train, resolve_settings(data, kind, seed=seed, recipe="authors"))
    assert isinstance(model, FittedDRGP)
    moments = model.moments()
    simulation = model.simulate(data.test.u)
    result = {
        "command": f"pacdgp reproduce --dataset {name} --kind {kind} --seed {seed}",
        "version": __version__,
        "parameters": "published" if published else "trained",
        "states": moments.layers[0].states,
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
