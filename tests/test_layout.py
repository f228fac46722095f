"""Data flows one way, and so do imports."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "pacdgp"
ORDER = [
    "_version _checks _blas _files limits protocols",
    "datasets",
    "moments",
    "predictions residuals",
    "core",
    "bounds",
    "training",
    "models",
    "loading",
    "fitting",
    "plots certificates",
    "runner site chapter homework explorer experiments",
    "cli __init__ __main__",
]
RANK = {part: rank for rank, row in enumerate(ORDER) for part in row.split()}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


MODULES = {
    name_of(path): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")
}


def imports(node, inside_functions):
    """The import statements that can run."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING":
            continue
        elif inside_functions or not isinstance(child, ast.FunctionDef):
            yield from imports(child, inside_functions)


def imported(module, inside_functions=True):
    for node in imports(MODULES[module], inside_functions):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            continue
        dotted = "." * node.level + (node.module or "")
        source = importlib.util.resolve_name(dotted, module.rpartition(".")[0])
        for alias in node.names:
            options = (
                f"{source}.{alias.name}",
                f"{source}.{alias.name}.__init__",
                f"{source}.__init__",
            )
            yield next((each for each in options if each in MODULES), source)


@pytest.mark.parametrize("module", MODULES)
def test_a_module_imports_only_what_comes_before_it(module):
    for other in set(imported(module)) & set(MODULES):
        assert RANK[other.split(".")[1]] <= RANK[module.split(".")[1]], other


def test_there_is_no_import_circle():
    graph = {module: set(imported(module)) & set(MODULES) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("module", MODULES)
def test_only_training_and_the_gpflow_classes_load_tensorflow(module):
    loaded = {name.split(".")[0] for name in imported(module, inside_functions=False)}
    if module.split(".")[1] not in ("training", "models"):
        assert not loaded & {"tensorflow", "tensorflow_probability", "gpflow"}


@pytest.mark.parametrize("module", MODULES)
def test_no_module_reaches_for_a_private_name_that_it_did_not_define(module):
    nodes = list(ast.walk(MODULES[module]))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if ast.unparse(node.value) == "self"}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    used = {node.attr for node in attributes} - own - {"_replace", "_asdict", "_fields"}
    for node in imports(MODULES[module], inside_functions=True):
        used |= {alias.name for alias in node.names} if getattr(node, "level", 0) else set()
    assert not {name for name in used if name.startswith("_") and not name.endswith("__")}
