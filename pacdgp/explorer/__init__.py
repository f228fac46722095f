"""Bounds on the gap under sliders for N, τ, S and δ. It works in a static page, with no kernel.

The browser computes Theorem 3 from each layer's parts, and looks the other bounds up on a grid.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import jinja2
from IPython.display import HTML

from .. import bounds
from .._checks import Array
from ..bounds.result import plain
from ..chapter import sizes
from ..experiments.reproduce import GAP_TAUS, ON_THE_GAP, equation18_parts
from ..experiments.stored import DATASET_TITLES, KIND_TITLES, StoredResults, stored_bounds
from ..runner import Result

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def _model(n: Array, equation18: Result, by_tau: Mapping[float, Mapping[str, Array]]) -> Result:
    """What the script needs of one model."""
    taus = sorted(by_tau)
    gap = [{name: by_tau[tau][name] for name in ON_THE_GAP if name in by_tau[tau]} for tau in taus]
    return plain({"n": n.astype(int), "equation18": equation18, "taus": taus, "gap": gap})


def stored_explorer(stored: StoredResults) -> str:
    """The HTML for a whole page: every stored model, with the settings kept in the address."""
    models: dict[str, dict[str, Result]] = {}
    for (name, kind), result in stored.results.items():
        model = _model(stored.n, result["equation18"], stored_bounds(result))
        about = f"K = {result['states']:,} states, {result['parameters']} parameters"
        if "gap" not in result:
            about += ". These results date from release 1, which stored neither G7 nor G8"
        models.setdefault(name, {})[kind] = {**model, "about": about}
    template = _TEMPLATES.get_template("widget.html")
    return template.render(models=models, titles=DATASET_TITLES | KIND_TITLES, is_page=True)


def bound_explorer(moments: bounds.Moments, n_max: float) -> HTML:
    """The explorer for one model, in a notebook. It leaves out G7 and G8, which can be slow."""
    n = sizes(n_max)
    quick = (bounds.uniform, bounds.held_out, bounds.gap_quantile)
    by_tau = {
        tau: {bound.__name__: bound(moments, n=n, tau=tau).value for bound in quick}
        for tau in GAP_TAUS
    }
    models = {"own": {"own": _model(n, equation18_parts(moments, n), by_tau)}}
    return HTML(_TEMPLATES.get_template("widget.html").render(models=models, titles={}))
