"""What keeps a chapter readable in plain Jupyter and on the site. Nothing here runs a notebook."""

import ast
import inspect
import json
import re
from functools import cache

from pacdgp.site import form

MYST = re.compile(r"\{[a-z:-]+\}`|^(```|:::)+\{|^\([\w-]+\)=|\$\$ *\([\w-]+\)|^: ", re.M)
MATHS = re.compile(r"\$\$.*?\$\$|\$.*?\$", re.S)
CHAPTER_NUMBER = re.compile(r"\b[Cc]hapters? \d|\bPlot \d")
DRAWS = re.compile(r"\bplt\.(subplots|figure|plot)\(|\bplots\.[a-z]\w*\(|\.figure[12]\(")


@cache
def pages(root):
    return sorted([*root.glob("book/*.md"), *root.glob("notebooks/*.ipynb")])


@cache
def anchors(page):
    return form.anchors(page)


def cells(path):
    found = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return [{**cell, "source": "".join(cell["source"])} for cell in found]


def calls(cell, *names):
    nodes = ast.walk(ast.parse(cell["source"])) if cell["cell_type"] == "code" else ()
    return [n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") in names]


def texts(cell):
    """The Markdown of a cell: its source, or the strings from which it builds sentences."""
    if cell["cell_type"] == "markdown":
        return [cell["source"]]
    holders = [ast.parse(cell["source"])] if "prose" in form.tags(cell) else calls(cell, "caption")
    strings = [n for each in holders for n in ast.walk(each) if isinstance(n, ast.Constant)]
    return [inspect.cleandoc(each.value) for each in strings if isinstance(each.value, str)]


def link_faults(page, text):
    root = page.parent.parent
    for _, file, anchor in form.LINK.findall(MATHS.sub("x", form.without_code(text))):
        target = (page.parent / file).resolve() if file else page
        if ":" in file or file.startswith(f"{form.SAVED}/"):
            continue
        if not target.is_file():
            yield f"the link to {file} finds no file"
        elif target.name == "api.md" and anchor:
            if (
                anchor.split(".")[-1] not in target.read_text(encoding="utf-8")
                and anchor.count(".") < 2
            ):
                yield f"the API page has no {anchor}"
        elif anchor and anchor not in anchors(target):
            holders = [each.name for each in pages(root) if anchor in anchors(each)]
            # The manual is read on the site, where an anchor is found in any page.
            if file or page.suffix == ".ipynb" or not holders:
                yield f"#{anchor} is not in {target.name}, but in {holders or 'no page'}"


def markdown_faults(text):
    if found := MYST.search(text):
        yield f"{found[0]!r} is MyST, which Jupyter shows raw"
    text = form.without_code(text)
    if found := CHAPTER_NUMBER.search(text):
        yield f"{found[0]!r} will change. Link by words instead"
    if re.search(r"[\a\b\t\v\f\r]", text):
        yield 'a backslash was swallowed. Write the string as r"..."'
    if re.search(r"^>", text, re.M):
        yield "Jupyter puts a quote's > into its formulas. Use <blockquote>"
    if re.search(r"\\(label|eqref|ref|newcommand)\b|\\begin\{(align|equation)\*?\}", text):
        yield r"use $$ with \begin{aligned} and \tag, and no labels or macros"
    parts = text.split("$$")
    around = [(parts[at - 1], parts[at + 1]) for at in range(1, len(parts) - 1, 2)]
    if len(parts) % 2 == 0 or not all(
        re.search(r"(\A|\n\n) *\Z", before) and re.match(r"\Z|\n\n", after)
        for before, after in around
    ):
        yield "a displayed formula needs $$ at both ends, and an empty line before and after"
    for tag in ("blockquote", "details"):
        opened = re.findall(rf"^<{tag}>(?:<summary>.*</summary>)?\n\n", text, re.M)
        closed = re.findall(rf"\n\n</{tag}>(?=\Z|\n\n)", text)
        if not len(opened) == len(closed) == text.count(f"<{tag}"):
            yield f"<{tag}> and </{tag}> stand in one cell, on their own lines, between empty lines"
    if any(
        re.search(r"^#+ ", box, re.M)
        for _, box in re.findall(r"<(blockquote|details)>(.*?)</\1>", text, re.S)
    ):
        yield "a box cannot hold a heading"


def code_faults(cell):
    is_prose = "prose" in form.tags(cell)
    if cell["outputs"]:
        yield "outputs are not committed"
    if calls(cell, "quote"):
        yield "quote shows nothing in Jupyter. Use say"
    if bool(calls(cell, "say")) != is_prose:
        yield "a cell is tagged prose if, and only if, it calls say"
    if is_prose and not cell["metadata"].get("jupyter", {}).get("source_hidden"):
        yield "a prose cell's input must be collapsed"
    if len(calls(cell, "caption")) != len(form.CAPTION.findall(cell["source"])):
        yield "caption starts its line, and its name is a plain string"
    statements = ast.parse(cell["source"]).body
    run_here = [ast.unparse(each) for each in statements if not isinstance(each, ast.FunctionDef)]
    if DRAWS.search("\n".join(run_here)) and not calls(cell, "caption"):
        yield "a picture needs a caption in the same cell"


def solution_faults(previous, cell):
    is_heading = cell["cell_type"] == "markdown" and cell["source"].startswith("#")
    if form.is_solution(cell) and not form.is_solution(previous):
        if (
            not cell["metadata"].get("jp-MarkdownHeadingCollapsed")
            or cell["source"] != form.SOLUTION_HEADING
        ):
            yield f"a solution opens with the collapsed heading {form.SOLUTION_HEADING!r}"
    elif form.is_solution(cell) and is_heading:
        yield "a solution has no further headings"
    elif form.is_solution(previous) and not form.is_solution(cell) and not is_heading:
        yield "only a heading ends a solution's fold in Jupyter"


def equation_faults(text):
    """The paper's equations have its numbers. A chapter's own are lettered, in order."""
    letters = [tag for tag in form.TAG.findall(text) if not tag.isdigit()]
    if letters != [chr(ord("a") + index) for index in range(len(letters))]:
        yield f"the chapter's own equations must be tagged a, b, c, … in order, not {letters}"
    anchored = re.findall(rf"{form.ANCHOR.pattern}\s+\$\$(.*?)\$\$", text, re.S)
    tags = {anchor: "".join(form.TAG.findall(formula)) for anchor, formula in anchored}
    for anchor, tag in tags.items():
        if re.fullmatch(r"eq-\d+", anchor) and anchor != f"eq-{tag}":
            yield f"the equation at #{anchor} has the tag {tag!r}"
    for words, _, anchor in form.LINK.findall(text):
        if (letter := re.search(r"(?:^| )\(([a-z])\)$", words)) and tags.get(anchor) != letter[1]:
            yield f"[{words}] leads to #{anchor}, which is not this chapter's ({letter[1]})"


def faults(path):
    """Each way in which a chapter departs from the form."""
    every = cells(path)
    for previous, cell in zip([every[0], *every], every, strict=False):
        found = list(solution_faults(previous, cell))
        found += code_faults(cell) if cell["cell_type"] == "code" else ()
        for text in texts(cell):
            found += [*markdown_faults(text), *link_faults(path, text)]
        yield from (f"{fault} (in the cell {cell['source'][:50]!r})" for fault in found)
    yield from equation_faults("\n\n".join(text for cell in every for text in texts(cell)))

    elsewhere = {a for page in pages(path.parent.parent) if page != path for a in anchors(page)}
    for anchor in (own := anchors(path)):
        if own.count(anchor) > 1 or anchor in elsewhere:
            yield f"the anchor #{anchor} is used twice in the book"
    if not any(calls(cell, "set_up") for cell in every):
        yield "a chapter starts with set_up(globals())"
    has_parameter = any(
        "figures = None" in c["source"] for c in every if "parameters" in form.tags(c)
    )
    if any(calls(cell, "caption") for cell in every) and not has_parameter:
        yield "a chapter with pictures takes the parameter figures"
