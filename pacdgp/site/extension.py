"""The Sphinx extension that renders the plain form. The files, and so the downloads, stay plain."""

from __future__ import annotations

import html
import posixpath
import re
from functools import cache, partial
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from . import form, pages

log = logging.getLogger(__name__)


@cache
def _anchors(app: Sphinx) -> dict[str, list[str]]:
    """The anchors of each page, by its name."""
    return {page: form.anchors(Path(app.env.doc2path(page))) for page in sorted(app.env.found_docs)}


def _address(app: Sphinx, here: str, file: str, anchor: str) -> str | None:
    """An anchor is found in whichever page holds it, so it can move without breaking a link."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(here), file))
    named = posixpath.splitext(path)[0] if file else here
    holders = [page for page, held in _anchors(app).items() if anchor in held]
    if named in holders or (file and not holders and named in app.env.found_docs):
        holders = [named]  # Sphinx makes anchors too, for headings and for the API
    if not holders:
        log.warning("No page has the anchor #%s.", anchor, location=here)
        return None
    return f"{app.builder.get_relative_uri(here, holders[0])}#{anchor}"


def _read_plain_form(app: Sphinx, page: str, source: list[str]) -> None:
    resolve = partial(_address, app, page)
    if Path(app.env.doc2path(page)).suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        notebook.cells = list(pages.site_cells(notebook.cells, resolve))
        notebook.nbformat_minor = 5  # the new cells have ids
        source[0] = nbformat.writes(notebook)
    else:
        source[0] = pages.site_markdown(source[0], resolve)


def _set_tags_apart(app: Sphinx, tree: nodes.document) -> None:
    """An equation's tag stands outside it, so that it stays in view while the formula scrolls."""
    for formula in list(tree.findall(nodes.math_block)):
        if tag := form.TAG.search(formula.astext()):
            formula[:] = [nodes.Text(form.TAG.sub("", formula.astext()).strip())]
            label = nodes.raw(
                "", f'<span class="tag">({html.escape(tag[1])})</span>', format="html"
            )
            formula.parent.replace(formula, row := nodes.container(classes=["tagged"]))
            row += [formula, label]


def _keep_punctuation(app: Sphinx, tree: nodes.document) -> None:
    """A browser would break the line between a formula and its full stop."""
    for formula in list(tree.findall(nodes.math)):
        line, place = formula.parent, formula.parent.index(formula)
        after = line[place + 1] if place + 1 < len(line) else None
        if isinstance(after, nodes.Text) and (marks := re.match(r"[.,:;?)]+", after)):
            joined = nodes.inline("", "", formula, nodes.Text(marks[0]), classes=["unbroken"])
            line[place : place + 2] = [joined, nodes.Text(after[marks.end() :])]


def _yield_to_anchors(app: Sphinx, tree: nodes.document) -> None:
    """A heading "Theorem 3" must not take the id of the statement below it."""
    taken = _anchors(app)[app.env.docname]
    for section in tree.findall(nodes.section):
        section["ids"] = [f"on-{name}" if name in taken else name for name in section["ids"]]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", _read_plain_form)
    app.connect("doctree-read", _keep_punctuation)
    app.connect("doctree-read", _set_tags_apart)
    app.connect("doctree-read", _yield_to_anchors, priority=100)  # before the contents are listed
    return {"parallel_read_safe": True, "parallel_write_safe": True}
