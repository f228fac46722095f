"""Running one notebook through papermill."""

from __future__ import annotations

import logging
import os
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from .._checks import InputError

SOLUTION = "solution"


def read_notebook(path: Path, student: bool = False) -> Any:
    """For students, each solution cell is replaced by an empty one."""
    notebook = nbformat.read(path, as_version=4)
    for index, cell in enumerate(notebook.cells):
        if student and SOLUTION in cell.metadata.get("tags", ()):
            notebook.cells[index] = nbformat.v4.new_code_cell("# Your solution", id=cell.id)
    return notebook


def execute(notebook: Any, name: str, parameters: dict[str, Any], folder: Path) -> Any:
    """The executed notebook. Its kernel starts in ``folder``, and its warnings are logged."""
    import papermill
    from nbclient.exceptions import DeadKernelError

    # Otherwise a user's own kernel named python3 would shadow this environment's.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "in.ipynb"), Path(scratch, "out.ipynb")
        nbformat.write(notebook, source)
        try:
            done = papermill.execute_notebook(
                source,
                result,
                parameters,
                kernel_name="python3",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
                resources={"metadata": {"path": str(folder)}},
                # The kernel logs the interrupt of an ordinary shutdown as an error.
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            )
        except DeadKernelError:
            raise InputError(
                f"{name} failed: its kernel died, perhaps for lack of memory."
            ) from None
        except papermill.PapermillExecutionError as error:
            code = "\n".join(f"    {line}" for line in error.source.splitlines()[:8])
            raise InputError(
                f"{name} failed in code cell {error.exec_count}:\n{code}\n{error.ename}: {error.evalue}"
            ) from None
    done.metadata.pop("papermill", None)
    for cell in done.cells:
        for key in ("papermill", "execution"):
            cell.metadata.pop(key, None)
        for output in list(cell.get("outputs", ())):
            if output.get("name") == "stderr":
                cell.outputs.remove(output)
                logging.getLogger("pacdgp").warning("%s: %s", name, output.text.strip())
    return done


def glued_numbers(notebook: Any) -> dict[str, float]:
    """The numbers that a chapter's prose quotes, by name."""
    numbers = {}
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            numbers.update(output.get("metadata", {}).get("pacdgp", {}))
    return numbers
