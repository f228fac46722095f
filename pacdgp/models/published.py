"""The authors' trained parameters, loaded as ordinary models."""

from __future__ import annotations

import numpy as np
from scipy.io import loadmat

from ..datasets.benchmarks import load_benchmark
from ..datasets.downloads import locate, published_file
from .drgp import DRGP


def _softplus(raw: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, raw)


def load_published(address: str) -> DRGP:
    """``address`` is ``published:NAME/KIND``, or ``published:NAME/KIND/LAYERS``."""
    name, kind, layers, file = published_file(address)
    stored = loadmat(locate(file))["opt_params"][0, 0]
    fields = {field: stored[field].astype(np.float64) for field in stored.dtype.names}
    data, points = load_benchmark(name), fields["S" if kind == "ss" else "MU_S"]
    model = DRGP(data.train, kind=kind, layers=layers, horizon=data.horizon, features=len(points))
    model.latent_mean.assign(fields["MU"].reshape(-1, layers))
    model.latent_variance.assign(_softplus(fields["SIGMA"]).reshape(-1, layers) ** 2)
    start = 0
    for index, layer in enumerate(model.layers):
        features = layer.features
        own = slice(start, start := start + features.lengthscales.shape[0])
        layer.noise_variance.assign(_softplus(fields["sn"][0, index]) ** 2)
        features.signal_variance.assign(_softplus(fields["sf"][0, index]) ** 2)
        features.lengthscales.assign(_softplus(fields["hyp"][own, 0]))
        features.base_frequency.assign(2 * np.pi / _softplus(fields["hyp"][own, 1]))
        features.centres.assign(fields["U"][:, own])
        features.phases.assign(fields["b"][:, index])
        features.spectral_points.assign(points[:, own])
        if kind == "vss":  # every file repeats one row for all the features
            features.spectral_variance.assign(_softplus(fields["SIGMA_S"][:1, own]) ** 2)
    return model
