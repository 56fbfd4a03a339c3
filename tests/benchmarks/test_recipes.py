"""The example scripts in `data_prep/`, `train/` and `probe/`."""

import runpy
import sys
from pathlib import Path

import pytest

from tests.synthetic import create_toy_documents
from yearbert import Study

SOURCE_DIRECTORY = Path(__file__).parents[2]


@pytest.fixture
def run_recipe(monkeypatch, capsys):
    """Run a script in this process. Returns its standard output."""

    def run_script(script_path, *arguments):
        monkeypatch.setattr(sys, "argv", [script_path, *map(str, arguments)])
        capsys.readouterr()
        runpy.run_path(str(SOURCE_DIRECTORY / script_path), run_name="__main__")
        return capsys.readouterr().out

    return run_script


@pytest.mark.usefixtures("small_model_config")
def test_recipes_run_from_text_files_to_a_figure(run_recipe, tmp_path):
    for index, document in enumerate(create_toy_documents()):
        (tmp_path / f"{document.year}-paper{index}.txt").write_text(document.text)
    study_path = tmp_path / "study"
    output = run_recipe("data_prep/prepare_text_files.py", tmp_path, study_path)
    assert "YEAR: 1850 | The" in output
    assert Study(study_path).excerpts()[0]["source"] == "paper0"

    output = run_recipe("train/train_model.py", study_path, 0.03)
    held_out_loss = Study(study_path).info()["model"]["held_out_loss"]
    assert f"Held-out loss: {held_out_loss:.2f}" in output

    figure_path = tmp_path / "drift.png"
    run_recipe("probe/plot_drift.py", study_path, figure_path, "wire", "iron road")
    assert figure_path.exists()


def test_stock_transformers_recipe_matches_drift(run_recipe, trained_study):
    expected = trained_study.drift("wire", methods="yearbert").table.dropna().iloc[0]
    model_directory = trained_study.path / "model"
    output = run_recipe("probe/stock_transformers.py", model_directory, "Wire", expected["year"])
    _, distance = output.split()
    assert float(distance) == pytest.approx(expected["distance"], abs=2e-4)


def test_stock_transformers_recipe_rejects_an_ungrounded_term(run_recipe, trained_study):
    with pytest.raises(SystemExit, match="'halter' was not grounded"):
        run_recipe("probe/stock_transformers.py", trained_study.path / "model", "halter", 1900)
