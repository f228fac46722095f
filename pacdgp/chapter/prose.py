"""Numbers in a chapter's prose."""

from __future__ import annotations

import math
from typing import Any

from IPython.display import display


def readable(value: Any) -> str:
    if isinstance(value, str | bool):
        return str(value)
    if math.isinf(value):
        return "∞"
    whole = value == round(value) or abs(value) >= 1000
    return (f"{value:,.0f}" if whole and abs(value) < 1e13 else f"{value:.4g}").replace("-", "−")


def quote(**values: Any) -> None:
    """Give values to the prose, which quotes them as {glue:text}`name`."""
    for name, value in values.items():
        # The form that myst_nb.glue writes, without the cost of importing Sphinx.
        prefix = "application/papermill.record/"
        metadata: dict[str, Any] = {"scrapbook": {"name": name, "mime_prefix": prefix}}
        if not isinstance(value, str) and math.isfinite(value):
            metadata["pacdgp"] = {name: float(value)}
        # As a string literal, or MyST would read 50,000 as a pair of numbers.
        display({f"{prefix}text/plain": repr(readable(value))}, raw=True, metadata=metadata)
