"""The builder, on a tiny book of its own; and the shape of the real one."""

import json
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from pacdgp.homework import Homework
from pacdgp.site import builder, parameters

ROOT = Path(__file__).parent.parent
CHAPTERS = builder.chapters(ROOT)


def write_notebook(path, *code):
    cells = [
        new_markdown_cell(f"# {path.stem}\nThe value is {{glue:text}}`value`."),
        new_code_cell("tau = 0.05\nflag = True\nresults = None", metadata={"tags": ["parameters"]}),
        new_code_cell("from pacdgp.chapter import quote\nquote(value=f'<b>{tau} {flag}')"),
        new_code_cell("worked_answer = 42", metadata={"tags": ["solution"]}),
        *map(new_code_cell, code),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@pytest.fixture
def tiny(tmp_path):
    (tmp_path / "tiny/notebooks").mkdir(parents=True)
    (tmp_path / "tiny/_config.yml").write_text(
        "title: Tiny\nonly_build_toc_files: true\nexecute:\n  execute_notebooks: 'off'"
    )
    (tmp_path / "tiny/_toc.yml").write_text("format: jb-book\nroot: notebooks/01_first")
    write_notebook(tmp_path / "tiny/notebooks/01_first.ipynb")
    return tmp_path / "tiny"


def test_building_caching_and_failing(cli, tiny):
    Path("p.yml").write_text("tau: 0.9\nflag: false\nresults: input.txt")
    Path("input.txt").write_text("1")
    line = "book --source tiny --student -f p.yml -p tau 5e-1"
    page = Path("_build/html/notebooks/01_first.html")
    first = cli(line)
    assert (
        Path(first.out.strip()).samefile("_build/html/index.html") and "Ran 01_first" in first.err
    )
    assert "&lt;b&gt;0.5 False" in (good := page.read_text(encoding="utf-8"))
    assert not any(
        b"worked_answer" in path.read_bytes()
        for path in Path("_build/html").rglob("*.*")
        if path.is_file()
    )
    assert cli(line).err == ""
    Path("input.txt").write_text("2")
    assert "Ran 01_first" in cli(line).err

    write_notebook(tiny / "notebooks/01_first.ipynb", "1 / 0")
    failed = cli(line)
    assert failed.code == 2 and re.search(
        r"01_first.ipynb failed in code cell 5:\s+1 / 0\s+ZeroDiv", failed.err
    )
    assert page.read_text(encoding="utf-8") == good


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-p tua 0.1", "Did you mean 'tau'"),
        ("-p tau 2", "tau must lie"),
        ("-p kind vs", "Did you mean 'vss'"),
        ("-p n_max 2.5", "whole number"),
        ("-p features false", "whole number"),
        ("-p dataset driv", "Did you mean 'drive'"),
        ("-p model published:drive/rgp", "authors have no"),
        ("-p lipschitz 1,-2", "positive"),
        ("--chapter theorem_3", "Did you mean 'theorem3'"),
        ("-f absent.yml", "Cannot read"),
    ],
)
def test_parameters_are_checked_before_anything_runs(cli, line, message):
    outcome = cli(f"book {line}")
    assert outcome.code == 2 and message in outcome.err and not Path("_build").exists()


def test_words_mean_what_they_say():
    known = dict.fromkeys(["n_max", "delta", "temperature", "student", "own"])
    given = {
        "n_max": "5e4",
        "delta": "[1,2]",
        "temperature": "none",
        "student": "007",
        "own": "False",
    }
    assert parameters.check(given, known) == {
        "n_max": 50_000,
        "delta": [1, 2],
        "temperature": None,
        "student": "007",
        "own": False,
    }


def test_other_peoples_folders_are_left_alone(cli):
    Path("site/html").mkdir(parents=True)
    assert "did not build it" in cli("book --out site").err
    assert cli("notebooks copy --student").code == 0
    assert "exists already" in cli("notebooks copy").err
    copied = [path.read_text(encoding="utf-8") for path in Path("copy/notebooks").glob("*.ipynb")]
    assert len(copied) == len(CHAPTERS) and all(
        "Your solution" in c and '"solution"' not in c for c in copied
    )


def test_every_parameter_is_listed_and_documented(cli):
    declared = {name for own in builder.defaults(ROOT).values() for name in own}
    assert declared == set(parameters.PARAMETERS)
    listing = cli("book --list").out
    manual = (ROOT / "book/parameters.md").read_text(encoding="utf-8")
    assert all(name in listing and f"`{name}`" in manual for name in declared)


def test_homework_differs_by_student_and_its_solutions_pass(capsys):
    cells = json.loads(CHAPTERS["homework"].read_text(encoding="utf-8"))["cells"]
    exec(
        "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"),
        scope := {},
    )
    assert capsys.readouterr().out.count("is right") == 3
    Homework("someone else").check(2, scope["answer_2"])
    assert "too" in capsys.readouterr().out


def readme_blocks(language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S
    )


def test_the_readmes_python_runs(cli, capsys):
    for block in readme_blocks("python"):
        exec(block, {})
    assert "This is a guarantee." in capsys.readouterr().out


def test_the_readmes_commands_run(cli):
    shutil.copytree(ROOT / "data", "data")
    lines = [
        line[9:]
        for block in readme_blocks("console")
        for line in block.splitlines()
        if line.startswith("$ pacdgp ")
    ]
    assert len(lines) >= 3
    for line in lines:
        words = [
            each
            for word in shlex.split(line)
            for each in (sorted(map(str, Path().glob(word))) if "*" in word else [word])
        ]
        assert cli(words).code == 0, line
