"""A figure with sliders for N and τ that works in a static page, from a precomputed grid."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import jinja2
from IPython.display import HTML

from . import bounds, plots
from .chapter import sizes

TAUS = (1e-6, 1e-4, 0.001, 0.01, 0.05, 0.1, 0.2, 0.3)
STATEMENTS: dict[str, Callable[..., bounds.Bound]] = {
    "Theorem 3, as printed": bounds.theorem3,
    "G1, uniform": bounds.uniform,
    "G2, held out": bounds.held_out,
    "exact quantile": bounds.gap_quantile,
}


def bound_explorer(moments: bounds.Moments, n_max: float) -> HTML:
    n = sizes(n_max)
    values = [
        [bound(moments, n=n, tau=tau).value.tolist() for bound in STATEMENTS.values()]
        for tau in TAUS
    ]
    template = Path(__file__).with_name("explorer.html").read_text(encoding="utf-8")
    grid = {"n": n.tolist(), "taus": TAUS, "values": values}
    rows = zip(STATEMENTS, plots.COLOURS, strict=False)
    return HTML(jinja2.Template(template, autoescape=True).render(grid=grid, rows=rows))
