from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pacdgp
from pacdgp.experiments.stored import StoredResults
from pacdgp.runner import Job, run_jobs

DATA = Path(__file__).parent.parent / "data"


def test_the_runner_resumes_and_survives_a_failure(tmp_path):
    calls = []

    def work(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"inverse": 1 / number, "files": {f"{number}.bin": b"x"}}

    jobs = [Job(str(number), {"number": number}, partial(work, number)) for number in range(3)]
    with pytest.raises(KeyboardInterrupt):
        run_jobs(jobs, tmp_path)
    results = run_jobs(jobs, tmp_path)
    assert calls == [0, 1, 2, 0, 2]
    assert "ZeroDivisionError" in results[0]["error"] and results[2]["inverse"] == 0.5
    run_jobs([jobs[1]._replace(settings={"number": "other"})], tmp_path)
    assert calls[-1] == 1 and (tmp_path / "2.bin").read_bytes() == b"x"


def test_the_stored_results_are_complete():
    stored = StoredResults(DATA)
    curves = stored.theorem3(0.5)
    assert len(curves) == 21 and (stored.n[0], stored.n[-1]) == (1, 50_000)
    for key, curve in curves.items():
        np.testing.assert_allclose(curve, stored.bound("theorem3", 0.5)[key], rtol=1e-7)
        ordered = [
            stored.bound(name, 0.05)[key] for name in ("gap_quantile", "held_out", "uniform")
        ]
        assert (np.diff(ordered, axis=0) > 0).all()
    assert sum(path.stat().st_size for path in DATA.rglob("*") if path.suffix != ".png") < 10**6


def test_reproduce_gives_the_stored_results_for_any_constants(cli, reference):
    assert cli("reproduce --dataset drive --kind ss --out new").code == 0
    assert "already done" in cli("reproduce --dataset drive --kind ss --out new").err
    moments = pacdgp.load("published:drive/ss", trainable=False).moments()
    for stored in (StoredResults(Path("new")), StoredResults(DATA)):
        expected = pacdgp.bounds.theorem3(
            moments, n=stored.n, tau=0.2, lipschitz=3, delta=[1, 2, 3]
        ).value
        np.testing.assert_allclose(
            stored.theorem3(0.2, 3, [1, 2, 3])["drive", "ss"], expected, rtol=1e-7
        )


def test_a_sweep_of_notebooks_on_local_workers(cli):
    Path("grid.yml").write_text("notebook: pac_bayes\nseed: [0, 1]\nmetric: tuned")
    assert cli("sweep grid.yml --workers 2").code == 0
    assert pd.read_csv("grid-results/results.csv")["tuned"].tolist() == pytest.approx(
        [0.2, 0.2], abs=0.02
    )


def test_a_bad_grid_stops_before_any_job(cli):
    Path("grid.yml").write_text("kind: [ss, rpg]")
    outcome = cli("sweep grid.yml")
    assert (
        outcome.code == 2
        and "Did you mean 'rgp'" in outcome.err
        and not Path("grid-results").exists()
    )
