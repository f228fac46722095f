"""The notebooks that readers downloaded from release 1 still run, with a small model."""

import json
import zipfile

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import surface

SMALL = {"layers": 1, "horizon": 2, "features": 6, "iterations": 10, "trials": 3, "n_max": 40}
NOTEBOOKS = zipfile.ZipFile(surface.FILES / "release1_notebooks.zip")


@pytest.mark.parametrize("name", NOTEBOOKS.namelist())
def test_it_runs_and_quotes_every_number_of_its_prose(name, monkeypatch, tmp_path):
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output

    monkeypatch.chdir(tmp_path)
    text, scope = NOTEBOOKS.read(name), {}
    InteractiveShell.instance()
    with (
        capture_output() as shown,
        plt.rc_context(),
        pd.option_context("display.float_format", None),
    ):
        for cell in surface.code_cells(text):
            exec("".join(cell["source"]), scope)
            if "parameters" in cell["metadata"].get("tags", ()):
                scope |= {key: value for key, value in SMALL.items() if key in scope}
            plt.close("all")
    InteractiveShell.clear_instance()
    quoted = {each.metadata["scrapbook"]["name"] for each in shown.outputs if each.metadata}
    prose = "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    assert {part.split("`")[0] for part in prose.split("{glue:text}`")[1:]} <= quoted
