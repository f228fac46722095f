"""The few helpers that every notebook of the book starts with."""

from .inputs import data_folder, has_benchmarks, read_runs, sizes
from .prose import quote
from .studies import Study, exact_gp, study
from .style import use_style

__all__ = [
    "Study",
    "data_folder",
    "exact_gp",
    "has_benchmarks",
    "quote",
    "read_runs",
    "sizes",
    "study",
    "use_style",
]
