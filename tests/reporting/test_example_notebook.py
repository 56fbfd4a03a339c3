"""The manual's notebook runs, from `prepare` to a deck."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK_PATH = Path(__file__).parents[2] / "docs" / "example.ipynb"


def test_example_notebook_displays_figures_and_writes_deck(tmp_path):
    notebook = nbformat.read(NOTEBOOK_PATH, as_version=4)
    notebook.cells[1].source += "\nMINUTES = 0.05\nCHARACTERS = 3000"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in output.get("data", {}) for output in outputs) == 4
    assert (tmp_path / "energy.pptx").exists()
