import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import pacdgp
from pacdgp.experiments.cluster import dask_executor
from pacdgp.runner import Job, run_jobs


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A real Dask scheduler and two workers, each in its own process, on loopback."""
    from distributed import Client

    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = [
        "--scheduler-file",
        str(file),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    commands = [
        ["scheduler", "--port", "0"],
        *[["worker", "--nthreads", "1", "--memory-limit", "0"]] * 2,
    ]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *c, *shared], stderr=subprocess.DEVNULL)
        for c in commands
    ]
    try:
        deadline = time.monotonic() + 120
        while not (file.exists() and file.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.2)
        with Client(address := json.loads(file.read_text())["address"]) as client:
            client.wait_for_workers(2, timeout=120)
            yield address
            client.shutdown()
    finally:
        for process in processes:
            process.terminate()
            process.wait(60)


def test_a_lost_worker_loses_no_job(scheduler, tmp_path):
    def die_once(marker=str(tmp_path / "died")):
        if not Path(marker).exists():
            Path(marker).touch()
            os._exit(1)
        return {"done": True}

    with dask_executor(scheduler, None) as executor:
        assert run_jobs([Job("job", {}, die_once)], tmp_path, executor)[0]["done"]
    assert (tmp_path / "died").exists()


def test_a_sweep_of_fits(cli, scheduler):
    Path("grid.yml").write_text(
        "horizon: [2, 500]\nseed: [0, 1]\nlayers: 1\nfeatures: 6\niterations: 5"
    )
    outcome = cli(f"sweep grid.yml --scheduler {scheduler}")
    assert outcome.code == 1 and "horizon 500, seed 1 failed" in outcome.err
    table = pd.read_csv("grid-results/results.csv")
    assert table["rmse"].notna().tolist() == [True, True, False, False]
    assert "too short" in table["error"][2] and Path("grid-results/results.png").is_file()
    assert pacdgp.load(f"grid-results/jobs/{table['job'][0]}.npz").elbo().numpy() == pytest.approx(
        table["elbo"][0]
    )
    assert "2 of 4 jobs are already done" in cli(f"sweep grid.yml --scheduler {scheduler}").err
