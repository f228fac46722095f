"""How a chapter's figures and tables look."""

from __future__ import annotations

import math

import matplotlib.pyplot as plt
import pandas as pd

from .. import plots
from .prose import readable


def use_style() -> None:
    """Apply the book's style to figures and tables."""
    plt.rcParams.update(plots.STYLE)
    pd.set_option("display.max_colwidth", None)
    pd.set_option("display.float_format", lambda x: "" if math.isnan(x) else readable(x))
