"""The paper's kinds of features, by name."""

from __future__ import annotations

from .._checks import InputError, suggestion
from .features import KINDS, Features
from .nystrom import Nystrom
from .sparse_spectrum import PerFeatureSpectrum, SparseSpectrum, VariationalSpectrum

AUTO = "auto"  # no kind itself: training chooses one
TITLES = {
    kind.name: kind.title
    for kind in (SparseSpectrum, VariationalSpectrum, Nystrom, PerFeatureSpectrum)
}


class UnknownKind(InputError):
    pass


def features_class(kind: str | type[Features]) -> type[Features]:
    if isinstance(kind, type) and issubclass(kind, Features):
        return kind
    known = [name for name, each in KINDS.items() if each.psi1 is not Features.psi1]
    if kind not in known:
        raise UnknownKind(f"Unknown kind {kind!r}. {suggestion(kind, known)}")
    return KINDS[str(kind)]
