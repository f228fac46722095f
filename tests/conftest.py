import functools
import json
import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import threadpoolctl
from hypothesis import settings

import pacdgp
from pacdgp.cli import main

matplotlib.use("agg")
threadpoolctl.threadpool_limits(1)  # the matrices are tiny, and tests run side by side
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

KINDS = ("ss", "vss", "rgp")
SMALL = {"layers": 2, "horizon": 2, "features": 8}


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PACDGP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PACDGP_QUIET", "1")
        yield


@pytest.fixture(scope="session")
def reference():
    """The folder of reference numbers, which lies beside the benchmarks."""
    if "PACDGP_DATA" not in os.environ:
        pytest.skip("PACDGP_DATA is not set")
    folder = Path(os.environ["PACDGP_DATA"]).parent / "reference"
    if not folder.is_dir():
        pytest.skip("there is no reference folder beside PACDGP_DATA")
    return folder


def small_record(steps=42, seed=0):
    return pacdgp.datasets.simulated_tanks(steps=steps, seed=seed)


@functools.cache
def small_model(kind):
    model = pacdgp.DRGP(small_record(), kind=kind, **SMALL)
    return model.fit(iterations=25, recipe="authors", progress=False).fitted()


@functools.cache
def small_moments(kind):
    return small_model(kind).moments()


@pytest.fixture(params=KINDS)
def moments(request):
    return small_moments(request.param)


@pytest.fixture
def random():
    return np.random.default_rng(0)


class Outcome:
    def __init__(self, code, out, err):
        self.code, self.out, self.err = code, out, err

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(line.split() if isinstance(line, str) else line)
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
