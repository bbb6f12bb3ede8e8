"""The notebooks run, and are committed with their pictures."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from traitlets.config import Config

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def count_pictures(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return sum(any(kind.startswith("image/") for kind in out.get("data", {})) for out in outputs)


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws_the_pictures_that_it_shows(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    committed = count_pictures(notebook)
    for cell in notebook.cells:
        if "budget" in cell.metadata.get("tags", []):
            cell.source += "\nBUDGET //= 10"
    loopback = Config({"KernelManager": {"ip": "127.0.0.1"}})
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, config=loopback).execute()
    assert count_pictures(notebook) == committed > 0
