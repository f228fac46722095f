"""The few helpers that every notebook of the book starts with."""

from .figures import caption, saved_file
from .inputs import data_folder, has_benchmarks, read_runs, sizes
from .prose import quote, say
from .studies import Study, exact_gp, study
from .style import set_up, use_style

__all__ = [
    "Study",
    "caption",
    "data_folder",
    "exact_gp",
    "has_benchmarks",
    "quote",
    "read_runs",
    "saved_file",
    "say",
    "set_up",
    "sizes",
    "study",
    "use_style",
]
