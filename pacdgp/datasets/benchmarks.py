"""The eight measured benchmarks, split as in the paper."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .downloads import locate
from .records import Dataset, Record


class Benchmark(NamedTuple):
    title: str
    train: slice
    test: slice
    layers: int
    horizon: int
    features: int
    credit: str


def _split(train: int) -> tuple[slice, slice]:
    return slice(train), slice(train, None)


_DAISY = "DaISy, De Moor (ed.), KU Leuven"

BENCHMARKS = {
    "actuator": Benchmark("Actuator", *_split(512), 2, 10, 100, "Sjöberg et al. 1995"),
    "ballbeam": Benchmark("Ballbeam", *_split(500), 1, 10, 100, _DAISY),
    "drive": Benchmark("Drive", *_split(250), 2, 10, 100, "Wigren 2010"),
    "dryer": Benchmark("Dryer", *_split(500), 1, 10, 100, _DAISY),
    "damper": Benchmark(
        "Damper", *_split(2000), 2, 10, 125,
        "Wang, Sano, Chen and Huang, doi:10.1080/00207170802382376",
    ),
    "power_load": Benchmark(
        "Power Load", slice(0, 28553, 4), slice(28555, 38068, 4), 1, 12, 125, "GEFCom 2012"
    ),
    "emission": Benchmark("Emission", *_split(10000), 1, 10, 125, "Föll et al. 2019"),
    "cascaded": Benchmark(
        "Cascaded tanks", *_split(1024), 1, 10, 100, "Schoukens et al., doi:10.4121/12960104"
    ),
}  # fmt: skip

PAPER_DATASETS = tuple(name for name in BENCHMARKS if name != "cascaded")


def load_benchmark(name: str) -> Dataset:
    from scipy.io import loadmat

    benchmark, file = BENCHMARKS[name], loadmat(locate(f"{name}.mat"))
    u, y = (file["u1"], file["z1"]) if name == "drive" else (file["X"].T, file["y"].T)
    record = Record(u.astype(np.float64), y[:, 0].astype(np.float64))
    return Dataset(
        name,
        record[benchmark.train],
        record[benchmark.test],
        benchmark.layers,
        benchmark.horizon,
        benchmark.features,
        start="fresh" if name == "cascaded" else "continue",  # two records laid end to end
        credit=benchmark.credit,
    )
