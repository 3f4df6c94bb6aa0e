"""Creates a lesson, stores its reference outputs, and tests it against them with nbval."""

__lazy_modules__ = [
    "jupyter_client.manager",
    "jupyter_client.kernelspec",
    "nbclient",
    "nbclient.exceptions",
]

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from pmkit import InputError, files

SANITIZER = Path(__file__).with_name("sanitize.cfg")
TEMPLATE = Path(__file__).with_name("template.ipynb")

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def get_tasks_path(path: Path) -> Path:
    """Return the Python file that defines the tasks of the notebook `path`."""
    return path.with_suffix(".py")


def create_lesson(path: Path) -> None:
    """Write the template notebook to `path`, and its tasks beside it. Neither file may exist."""
    tasks_path, template_tasks = get_tasks_path(path), get_tasks_path(TEMPLATE)
    for target in (path, tasks_path):
        if os.path.lexists(target):
            raise InputError("it exists; choose another name", location=str(target))
    notebook = read_notebook(TEMPLATE)
    for cell in notebook.cells:
        literal = json.dumps(tasks_path.name, ensure_ascii=False)
        cell.source = cell.source.replace(f'"{template_tasks.name}"', literal)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write_text(tasks_path, template_tasks.read_text("utf-8"))
    files.write_text(path, nbformat.writes(notebook) + "\n")


def read_notebook(path: Path) -> Any:
    try:
        return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except ValueError, AttributeError, TypeError, nbformat.ValidationError:
        raise InputError("this is not a Jupyter notebook", location=str(path)) from None


def refresh_outputs(path: Path) -> None:
    """Execute the notebook, and store the outputs that are the same in every run.

    The file is left unchanged if a cell raises an exception.
    """
    notebook = read_notebook(path)
    # With no kernel directories, "python3" is this interpreter, whichever kernels are installed.
    kernels = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_spec_manager=kernels, transport_encryption="auto")
    client = NotebookClient(
        notebook,
        manager,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    )
    try:
        client.execute(cleanup_kc=True)
    except (CellExecutionError, DeadKernelError) as error:
        is_raised = isinstance(error, CellExecutionError)
        reason = f"{error.ename}: {error.evalue}" if is_raised else "the kernel died"  # type: ignore[union-attr]
        raise InputError(
            reason, location=f"{path}: code cell {client.code_cells_executed}"
        ) from None
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(kernelspec=KERNEL, language_info={"name": "python"})
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            # A model id is random and needs its kernel. The snapshot that follows it remains.
            output.get("data", {}).pop(WIDGET_MIME_TYPE, None)
            output.get("metadata", {}).pop("pmkit", None)
    files.write_text(path, nbformat.writes(notebook) + "\n")


def run_nbval(paths: Sequence[Path]) -> bool:
    """Return whether every cell of the notebooks `paths` reproduces its stored outputs."""
    for path in paths:
        cells = [c for c in read_notebook(path).cells if c.cell_type == "code" and c.source.strip()]
        # nbval compares nothing for a cell that was never run.
        if unrun := [number for number, cell in enumerate(cells, 1) if not cell.execution_count]:
            message = "it has no reference output; run `pmkit lesson refresh` first"
            raise InputError(message, location=f"{path}: code cell {unrun[0]}")
    options = ["--nbval", "--nbval-current-env", f"--nbval-sanitize-with={SANITIZER}"]
    options += ["-q", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir=.", "--noconftest"]
    return not subprocess.call(
        [sys.executable, "-m", "pytest", *options, *map(Path.resolve, paths)]
    )
