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
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import nbformat
import yaml
from filelock import FileLock, Timeout

from .._checks import InputError, one_of
from .._files import PACKAGE, book_sources, fingerprint, write_text
from ..datasets.downloads import SHA256, is_present
from . import SLOW_MODULE, folder, parameters, slides
from .execution import Kernels, execute, read_notebook
from .form import SAVED

log = logging.getLogger("pacdgp")
PARTS = ("_config.yml", "_toc.yml", "book", "notebooks", "data")
KEPT_PAGES = 200
CODE_SUFFIXES = (".py", ".html", ".js", ".css")
# Jupyter Book ends each failure with one. A traceback within a warning says more, and stays.
OWN_TRACEBACK = re.compile(r'Traceback \(most recent.*\n +File "(?:<string>|.*jupyter_book)')
LAUNCHER = f"""
import sys
sys.modules[{SLOW_MODULE!r}] = None
from jupyter_book.cli.main import main
main()
"""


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


def _copy_results(results: Path, target: Path) -> None:
    """The explorer page is no notebook, and finds a reader's own results here."""
    target.mkdir()
    for file in results.glob("*.json"):
        shutil.copyfile(file, target / file.name)


def page_key(notebook: Path, given: Mapping[str, Any], shared: str) -> str:
    """A hash of a notebook, its parameters, and the files that they name."""
    files = [Path(v) for v in given.values() if isinstance(v, str) and Path(v).is_absolute()]
    return fingerprint(notebook, sorted(given.items()), *files, shared)


def shared_key(sources: Path) -> str:
    """A hash of what every page depends on: the package and the data."""
    code = sorted(path for path in PACKAGE.rglob("*") if path.suffix in CODE_SUFFIXES)
    beside = [
        path
        for path in sorted(sources.glob("notebooks/[!.]*"))
        if path.suffix != ".ipynb" and path.name not in (SAVED, "__pycache__", "_build")
    ]
    fetched = [*map(is_present, SHA256)]
    return fingerprint(*code, sources / "data", *beside, fetched)


def _is_whole(entry: Path) -> bool:
    """Whether a cached page and its saved files are as they were written."""
    seal = entry / "seal"
    content = fingerprint(entry / "page.ipynb", entry / SAVED)
    return seal.is_file() and seal.read_bytes() == content.encode()


def _run_chapter(path: Path, given: dict[str, Any], entry: Path, kernels: Kernels) -> None:
    """Replace the copied notebook by its executed version, from the cache if it is there."""
    page, saved = entry / "page.ipynb", entry / SAVED
    if not _is_whole(entry):
        started = time.perf_counter()
        shutil.rmtree(entry, ignore_errors=True)
        saved.mkdir(parents=True)
        done = execute(read_notebook(path), path.name, given, path.parent, saved, kernels)
        nbformat.write(done, page)
        write_text(entry / "seal", fingerprint(page, saved))
        log.info("Ran %s in %.0f s.", path.name, time.perf_counter() - started)
    os.utime(entry)
    shutil.copyfile(page, path)
    if any(saved.iterdir()):
        shutil.copytree(saved, path.parent / SAVED, dirs_exist_ok=True)


def _run_chapters(
    given: Mapping[Path, dict[str, Any]], pages: Path, shared: str, jobs: int
) -> None:
    """After a failure the running chapters finish, to be cached. After Ctrl-C they do not."""
    pool = ThreadPoolExecutor(jobs)
    kernels = Kernels(min(jobs, len(given)))
    try:
        running = [
            pool.submit(_run_chapter, path, own, pages / page_key(path, own, shared), kernels)
            for path, own in reversed([*given.items()])  # the late chapters train the longest
        ]
        finished, _ = wait(running, return_when=FIRST_EXCEPTION)
        pool.shutdown(cancel_futures=True)
    except KeyboardInterrupt:
        kernels.stop()
        pool.shutdown(cancel_futures=True)
        raise
    for each in finished:
        each.result()
    for stale in sorted(pages.iterdir(), key=os.path.getmtime)[:-KEPT_PAGES]:
        shutil.rmtree(stale) if stale.is_dir() else stale.unlink()


def _keep_only(copy: Path, paths: list[Path]) -> None:
    """Cut the book down to some chapters. Their links to the others become plain text."""
    root, *rest = (path.relative_to(copy).with_suffix("").as_posix() for path in paths)
    contents = {"format": "jb-book", "root": root} | (
        {"chapters": [{"file": f} for f in rest]} if rest else {}
    )
    write_text(copy / "_toc.yml", yaml.safe_dump(contents))


def _render(copy: Path, strict: bool) -> tuple[Path, str]:
    """The rendered site's folder, and Sphinx's warnings. If ``strict``, a warning is an error."""
    command = [sys.executable, "-c", LAUNCHER, "build", str(copy), "--quiet"]
    done = subprocess.run(
        [*command, "--warningiserror", "--keep-going"] if strict else command,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "PYTHONUTF8": "1"},
    )
    complaints = OWN_TRACEBACK.split(done.stderr)[0].strip() or done.stderr.strip()
    complaints = re.sub(r"\x1b\[[\d;]*m", "", complaints).replace(f"{copy}{os.sep}", "")[-3000:]
    if done.returncode:
        raise InputError(f"Jupyter Book could not build the site:\n{complaints}")
    built = copy / "_build" / "html"
    for saved in {path.parent / SAVED for path in chapters(copy).values()}:
        if saved.is_dir():
            shutil.copytree(saved, built / saved.relative_to(copy))
    return built, complaints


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
    folder.check_ours(site)
    (pages := work / "pages").mkdir(parents=True, exist_ok=True)

    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another build is running in {out}.") from None
    with lock:
        shutil.rmtree(copy := work / "source", ignore_errors=True)
        copy_sources(sources, copy, student)
        if values.get("results"):
            _copy_results(Path(values["results"]), copy / "results")
        paths, shared = chapters(copy), shared_key(sources)
        own = {
            paths[name]: {key: value for key, value in values.items() if key in declared[name]}
            for name in chosen
        }
        _run_chapters(own, pages, shared, jobs)
        if only:
            _keep_only(copy, list(own))
        key = fingerprint(copy, shared)
        if not folder.is_current(site, key):
            log.info("Rendering the site.")
            # A reader who takes a chapter out of a copy should still get the rest.
            is_our_book = sources.resolve() == book_sources().resolve()
            built, warnings = _render(copy, strict=is_our_book and not only)
            if warnings and not only:
                log.warning("%s", warnings)
            if not only and (copy / slides.LIST).is_file():
                write_text(built / slides.PAGE, slides.deck(copy, paths.values(), is_our_book))
            folder.publish(built, site, key)
    return site / "index.html"
