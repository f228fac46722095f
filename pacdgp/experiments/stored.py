"""The stored results of ``pacdgp reproduce``, and Figures 1 and 2 redrawn from them."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import plots
from .._checks import Array, InputError, probability
from ..bounds.mgf import per_layer
from ..datasets.benchmarks import BENCHMARKS, PAPER_DATASETS
from .reproduce import FORMAT, PAPER_KINDS, TAUS

KIND_TITLES = {"ss": "DRGP-SS", "vss": "DRGP-VSS", "rgp": "RGP"}
Curves = dict[tuple[str, str], Array]


class StoredResults:
    def __init__(self, folder: Path) -> None:
        paths = {(d, k): folder / f"{d}_{k}.json" for d in PAPER_DATASETS for k in PAPER_KINDS}
        self.results = {
            key: json.loads(path.read_text(encoding="utf-8"))
            for key, path in paths.items()
            if path.is_file()
        }
        if not self.results:
            raise InputError(f"{folder} holds no results. Run `pacdgp reproduce --out {folder}`.")
        if any(result["settings"]["format"] != FORMAT for result in self.results.values()):
            raise InputError(f"The results in {folder} need a newer pacdgp.")
        self.n = np.array(next(iter(self.results.values()))["n"])

    def equation18_term(self, lipschitz: Any = None, delta: Any = None) -> Curves:
        """𝓛(√N)/√N. Constants given per layer apply to the models of that depth."""

        def constants(name: str, given: Any, own: list[float]) -> Array:
            return per_layer(name, given if np.size(given) in (1, len(own)) else None, own)

        curves = {}
        for key, result in self.results.items():
            parts = result["equation18"]
            limits = constants("lipschitz", lipschitz, parts["lipschitz"])
            limits = limits / constants("delta", delta, parts["delta"])
            total = np.sum(parts["noise"], axis=0) + limits**2 @ np.array(parts["ones"]) / 2
            curves[key] = total / np.sqrt(self.n)
        return curves

    def theorem3(self, tau: float, lipschitz: Any = None, delta: Any = None) -> Curves:
        confidence = -math.log(probability("tau", tau))
        return {
            key: term
            + (sum(self.results[key]["equation18"]["kl"].values()) + confidence) / np.sqrt(self.n)
            for key, term in self.equation18_term(lipschitz, delta).items()
        }

    def bound(self, name: str, tau: float) -> Curves:
        """Any stored bound, at one of the stored values of τ. ∞ is stored as null."""
        if tau not in TAUS:
            raise InputError(f"Bounds are stored for tau in {TAUS}, not {tau!r}.")
        return {
            key: np.nan_to_num(np.array(list(terms.values()), dtype=float), nan=np.inf).sum(axis=0)
            for key, terms in ((k, r["bounds"][str(tau)][name]) for k, r in self.results.items())
        }

    def slope(self, curve: Array) -> float:
        """Of log bound against log N, over the last decade."""
        last = self.n >= self.n[-1] / 10
        return float(np.polyfit(np.log(self.n[last]), np.log(np.abs(curve[last])), 1)[0])

    def table(self, values: dict[tuple[str, str], Any]) -> pd.DataFrame:
        """Data sets down, kinds across."""
        rows: dict[str, dict[str, Any]] = {}
        for (name, kind), value in values.items():
            rows.setdefault(BENCHMARKS[name].title, {})[KIND_TITLES[kind]] = value
        return pd.DataFrame.from_dict(rows, orient="index")

    def _slopes(self, curves: list[Array]) -> str:
        slopes = [self.slope(curve) for curve in curves]
        return f"slope {min(slopes):.2f} to {max(slopes):.2f}".replace("-", "−")

    def _guide(self, axes: Any, curves: list[Array]) -> None:
        level = min(np.abs(curve[-1]) for curve in curves) / 2
        axes.plot(
            self.n, level * np.sqrt(self.n[-1] / self.n), ":", color="0.45", label="slope −1/2"
        )
        axes.set(xscale="log", yscale="log")

    @plots.styled
    def figure1(self, curves: Curves, label: str) -> Figure:
        """One row per kind with the seven data sets, on linear and on log axes."""
        figure, grid = plt.subplots(3, 2, figsize=(6.6, 8), sharex="col")
        for kind, (linear, log) in zip(PAPER_KINDS, grid, strict=True):
            own = {name: curve for (name, each), curve in curves.items() if each == kind}
            for name, curve in own.items():
                index = PAPER_DATASETS.index(name)
                look = {"color": plots.COLOURS[index], "linestyle": plots.DASHES[index % 3]}
                for axes in (linear, log):
                    axes.plot(self.n, curve, label=BENCHMARKS[name].title, **look)
            if own:
                self._guide(log, list(own.values()))
                top = max(np.interp(1500, self.n, curve) for curve in own.values())
                linear.set(title=KIND_TITLES[kind], ylabel=label, ylim=(0, top))
                log.set(title=self._slopes(list(own.values())))
        for axes in grid[-1]:
            axes.set(xlabel="runs $N$")
        grid[-1, 0].set_xticks([0, 25_000, 50_000])
        plots.legend_above(figure, max(grid[:, 1], key=lambda axes: len(axes.lines)), columns=4)
        return figure

    @plots.styled
    def figure2(self, curves: Curves, label: str) -> Figure:
        """One row per data set with the three kinds, on linear and on log axes."""
        names = list(dict.fromkeys(name for name, _ in curves))
        figure, grid = plt.subplots(
            len(names), 2, figsize=(6.6, 1 + 1.45 * len(names)), sharex="col", squeeze=False
        )
        for name, (linear, log) in zip(names, grid, strict=True):
            own = {kind: curve for (each, kind), curve in curves.items() if each == name}
            for kind, curve in own.items():
                index = PAPER_KINDS.index(kind)
                look = {"color": plots.COLOURS[index], "linestyle": plots.DASHES[index]}
                for axes in (linear, log):
                    axes.plot(self.n, curve, label=KIND_TITLES[kind], **look)
            self._guide(log, list(own.values()))
            top = max(np.interp(1500, self.n, curve) for curve in own.values())
            linear.set(title=BENCHMARKS[name].title, ylim=(0, top))
            log.set(title=self._slopes(list(own.values())))
        for axes in grid[-1]:
            axes.set(xlabel="runs $N$")
        grid[-1, 0].set_xticks([0, 25_000, 50_000])
        figure.supylabel(label, fontsize=11)
        plots.legend_above(figure, grid[0, 1], columns=4)
        return figure
