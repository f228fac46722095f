"""Building the site in a work folder, so that the sources and the last good site stay untouched."""

from __future__ import annotations

import logging
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
import yaml
from filelock import FileLock, Timeout

from .._checks import InputError, one_of
from .._files import PACKAGE, fingerprint, replacing, write_text
from ..datasets.downloads import is_present
from . import parameters
from .execution import execute, read_notebook
from .form import SAVED

log = logging.getLogger("pacdgp")
PARTS = ("_config.yml", "_toc.yml", "book", "notebooks", "data")
STAMP = ".pacdgp"  # marks a site as ours to replace, and holds the hash of what it was built from
KEPT_PAGES = 200


def _listed_files(node: Any) -> list[str]:
    if isinstance(node, dict):
        own = [node[key] for key in ("root", "file") if key in node]
        return own + _listed_files(list(node.values()))
    return [file for each in node for file in _listed_files(each)] if isinstance(node, list) else []


def chapter_name(path: str | Path) -> str:
    """A notebook's name, without the number that orders the files."""
    return re.sub(r"^\d+_", "", Path(path).stem)


def chapters(sources: Path) -> dict[str, Path]:
    """The notebooks that the table of contents lists, by name."""
    if not (sources / "_toc.yml").is_file():
        raise InputError(
            f"{sources} has no _toc.yml. Get the book's sources with `pacdgp notebooks`."
        )
    files = _listed_files(parameters.read_mapping(sources / "_toc.yml"))
    paths = [(sources / file).with_suffix(".ipynb") for file in files]
    return {chapter_name(path): path for path in paths if path.is_file()}


def defaults(sources: Path) -> dict[str, dict[str, Any]]:
    return {name: parameters.declared(path) for name, path in chapters(sources).items()}


def copy_sources(sources: Path, target: Path, student: bool = False) -> None:
    ignored = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__", "_build", ".ruff_cache")
    target.mkdir(parents=True, exist_ok=True)
    for part in (sources / name for name in PARTS if (sources / name).exists()):
        if part.is_dir():
            shutil.copytree(part, target / part.name, ignore=ignored, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(part, target / part.name)
    shutil.rmtree(target / "notebooks" / SAVED, ignore_errors=True)
    for path in target.glob("notebooks/*.ipynb") if student else ():
        nbformat.write(read_notebook(path, student=True), path)


def page_key(notebook: Path, given: Mapping[str, Any], shared: str) -> str:
    texts = [
        v for name, v in given.items() if getattr(parameters.PARAMETERS.get(name), "is_text", 1)
    ]
    files = [Path(v) for v in texts if isinstance(v, str) and Path(v).is_absolute()]
    return fingerprint(notebook, sorted(given.items()), *files, shared)


def shared_key(sources: Path) -> str:
    """A hash of what every page depends on: the package and the data."""
    code = sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html"))
    beside = [
        path
        for path in sorted(sources.glob("notebooks/[!.]*"))
        if path.suffix != ".ipynb" and path.name not in (SAVED, "__pycache__", "_build")
    ]
    fetched = is_present("actuator.mat"), is_present("actuatorSV2_2.mat")
    return fingerprint(*code, sources / "data", *beside, fetched)


def _run_chapter(path: Path, given: dict[str, Any], pages: Path, shared: str) -> None:
    """Replace the copied notebook by its executed version, from the cache if it is there."""
    entry = pages / page_key(path, given, shared)
    page, saved = entry / "page.ipynb", entry / SAVED
    if not page.is_file():
        started = time.perf_counter()
        shutil.rmtree(entry, ignore_errors=True)
        saved.mkdir(parents=True)
        done = execute(read_notebook(path), path.name, given, path.parent, saved)
        with replacing(page) as partial:
            nbformat.write(done, partial)
        log.info("Ran %s in %.0f s.", path.name, time.perf_counter() - started)
    entry.touch()
    shutil.copyfile(page, path)
    if any(saved.iterdir()):
        shutil.copytree(saved, path.parent / SAVED, dirs_exist_ok=True)


def _keep_only(copy: Path, paths: list[Path]) -> None:
    """Cut the book down to some chapters. Their links to the others become plain text."""
    root, *rest = (path.relative_to(copy).with_suffix("").as_posix() for path in paths)
    contents = {"format": "jb-book", "root": root} | (
        {"chapters": [{"file": f} for f in rest]} if rest else {}
    )
    write_text(copy / "_toc.yml", yaml.safe_dump(contents))


def _render(copy: Path, strict: bool) -> Path:
    launcher = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", launcher, "build", str(copy), "--quiet"]
    done = subprocess.run(
        [*command, "--warningiserror", "--keep-going"] if strict else command,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "PYTHONUTF8": "1"},
    )
    if done.returncode:
        complaints = done.stderr.split("Traceback (most recent")[0].strip() or done.stderr.strip()
        raise InputError(f"Jupyter Book could not build the site:\n{complaints[-3000:]}")
    built = copy / "_build" / "html"
    for saved in {path.parent / SAVED for path in chapters(copy).values()}:
        if saved.is_dir():
            shutil.copytree(saved, built / saved.relative_to(copy))
    return built


def _publish(built: Path, site: Path, old: Path) -> None:
    shutil.rmtree(old, ignore_errors=True)
    if site.exists():
        site.rename(old)
    built.rename(site)
    shutil.rmtree(old, ignore_errors=True)


def build(
    sources: Path,
    out: Path,
    given: Mapping[str, Any],
    only: Sequence[str] = (),
    student: bool = False,
    jobs: int = 2,
) -> Path:
    """Build the site in ``out/html``, or some chapters in ``out/chapter``. Returns the index page."""
    declared = defaults(sources)
    chosen = [one_of("chapter", chapter_name(name), declared) for name in only] or list(declared)
    values = parameters.check(given, {k: v for own in declared.values() for k, v in own.items()})
    for name in set(values) - {name for chapter in chosen for name in declared[chapter]}:
        log.warning("The parameter %r changes none of the chosen chapters.", name)
    out = out.resolve()
    site, work = out / ("chapter" if only else "html"), out / ".pacdgp-work"
    if any(out.is_relative_to((sources / part).resolve()) for part in PARTS):
        raise InputError(f"{out} lies inside the book's sources. Choose another folder.")
    if site.exists() and not (site / STAMP).is_file():
        raise InputError(f"{site} exists, and pacdgp did not build it. Choose another folder.")
    (pages := work / "pages").mkdir(parents=True, exist_ok=True)

    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another build is running in {out}.") from None
    with lock:
        shutil.rmtree(copy := work / "source", ignore_errors=True)
        copy_sources(sources, copy, student)
        paths, shared = chapters(copy), shared_key(sources)

        def run(name: str) -> None:
            own = {key: value for key, value in values.items() if key in declared[name]}
            _run_chapter(paths[name], own, pages, shared)

        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(run, chosen))
        if only:
            _keep_only(copy, [paths[name] for name in dict.fromkeys(chosen)])
        key = fingerprint(copy, shared)
        if not (site / STAMP).is_file() or (site / STAMP).read_text() != key:
            log.info("Rendering the site.")
            built = _render(copy, strict=not only)
            write_text(built / STAMP, key)
            _publish(built, site, work / "previous")
        for stale in sorted(pages.iterdir(), key=os.path.getmtime)[:-KEPT_PAGES]:
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
    return site / "index.html"
