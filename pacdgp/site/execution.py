"""Running one notebook through papermill."""

from __future__ import annotations

import itertools
import logging
import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from .._checks import InputError
from .form import is_solution


def read_notebook(path: Path, student: bool = False) -> Any:
    """For students, each solution is replaced by one empty cell."""
    notebook = nbformat.read(path, as_version=4)
    if student:
        kept = []
        for in_solution, group in itertools.groupby(notebook.cells, is_solution):
            cells = list(group)
            blank = nbformat.v4.new_code_cell("# Your solution", id=cells[0].get("id", "solution"))
            kept += [blank] if in_solution else cells
        notebook.cells = kept
    return notebook


def _own_kernel(environment: dict[str, str]) -> type:
    """A manager that starts this interpreter, whatever other kernels are installed."""
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import AsyncKernelManager

    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    # The kernel logs the interrupt of an ordinary shutdown as an error.
    command.append("--IPKernelApp.log_level=CRITICAL")

    class OwnKernel(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=command, language="python", env=environment)

    return OwnKernel


def execute(
    notebook: Any, name: str, parameters: dict[str, Any], folder: Path, saved: Path | None = None
) -> Any:
    """The executed notebook. Its kernel starts in ``folder``, and its warnings are logged.

    The files that it leaves for its reader go to ``saved``.
    """
    import papermill
    from nbclient.exceptions import DeadKernelError

    environment = {"PACDGP_QUIET": "1", "PACDGP_SAVED": str(saved or "")}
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
                kernel_manager_class=_own_kernel(environment),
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
