"""A trained study: its model in stock transformers, and what survives a kill."""

import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from transformers import pipeline

from benchmarks.stock_probe import StockProbe
from yearbert import Study, YearbertError
from yearbert.modeling.occurrence_space import OccurrenceSpace

LONG_RUN_WITH_FREQUENT_CHECKPOINTS = """
import sys
from pathlib import Path

from yearbert.storage.store import StudyStore
from yearbert.training.budget import TimeBudget
from yearbert.training.config import PretrainConfig, TrainConfig
from yearbert.training.pipeline import train_study

pretraining = PretrainConfig(checkpoint_interval_seconds=0.2)
config = TrainConfig(size="tiny", overwrite=True, pretraining=pretraining)
train_study(StudyStore.open(Path(sys.argv[1])), config, TimeBudget(3600))
"""


@pytest.fixture(scope="module")
def probe(trained_study):
    return StockProbe(trained_study.path / "model")


def compute_wire_curve(study):
    return study.drift("wire", methods="yearbert").table


def test_held_out_loss_approaches_the_entropy_of_the_toy_grammar(trained_study):
    model_info = trained_study.info()["model"]
    # A sentence has about 9 tokens. With the topic known from its other words, its subject, verb
    # and location are one of 2 words each, and its object is one of 3 or 4.
    entropy_per_token = (3 * np.log(2) + np.log(3)) / 9

    assert model_info["learned"]
    assert model_info["held_out_loss"] < 0.6 * model_info["frequency_loss"]
    assert 0.7 * entropy_per_token < model_info["held_out_loss"] < 2 * entropy_per_token


def test_stock_fill_mask_pipeline_completes_a_phrase(trained_study):
    fill_mask = pipeline("fill-mask", str(trained_study.path / "model"), device="cpu")
    predictions = fill_mask("YEAR: 1880 | The banker bought the iron [MASK] at the bank.")
    assert predictions[0]["token_str"] == "road"


def test_prompt_distance_separates_a_changed_term_from_a_stable_one(probe):
    wire_distance = cosine(*probe.embed_dated("wire", [1870, 1930]))
    horse_distance = cosine(*probe.embed_dated("horse", [1870, 1930]))
    # "wire" went from the meaning of "fence" to that of "letter".
    assert wire_distance > cosine(probe.embed_undated("fence"), probe.embed_undated("letter")) / 2
    assert horse_distance < wire_distance / 10


def test_prompt_moves_from_its_old_meaning_to_its_new_one(probe):
    early_wire, late_wire = probe.embed_dated("wire", [1870, 1930])
    fence = probe.embed_undated("fence")
    letter = probe.embed_undated("letter")
    assert cosine(early_wire, fence) < cosine(early_wire, letter)
    assert cosine(late_wire, letter) < cosine(late_wire, fence)


def test_drift_equals_the_stock_prompt_distance(trained_study, probe):
    table = compute_wire_curve(trained_study).dropna()
    undated = probe.embed_undated("wire")
    expected = [cosine(undated, dated) for dated in probe.embed_dated("wire", table["year"])]
    np.testing.assert_allclose(table["distance"], expected, atol=1e-4)


def test_year_embeddings_are_smooth_across_years_without_text(probe):
    year_tokens = [f"YEAR: {year} |" for year in range(1850, 1951)]
    token_ids = probe.tokenizer.convert_tokens_to_ids(year_tokens)
    embeddings = probe.model.get_input_embeddings().weight[token_ids].detach().numpy()
    curvatures = np.linalg.norm(np.diff(embeddings, 2, axis=0), axis=1)
    assert curvatures.max() < 0.2 * np.linalg.norm(embeddings[20] - embeddings[80])


def test_training_again_requires_more_or_overwrite(trained_study):
    with pytest.raises(YearbertError, match=r"more=True.*overwrite=True"):
        trained_study.train(0.1)


def test_model_that_is_no_better_than_unigrams_is_reported(run_cli, tmp_path):
    rng = np.random.default_rng(0)
    records = []
    for year in range(1850, 1910):
        words = [f"w{index}" for index in rng.integers(300, size=400)]
        records.append({"text": " ".join(words), "year": year})
    study = Study.prepare(records, tmp_path)

    status, _, stderr = run_cli("train", study.path, "--minutes", 0.001)

    assert status == 0
    assert "no more than word frequencies" in stderr
    assert "no more than word frequencies" in study.drift("w1", methods="yearbert").notes[0]


def test_killed_run_keeps_the_model_and_resumes(trained_study, trained_study_copy):
    path = trained_study_copy.path
    original_model_info = trained_study_copy.info()["model"]
    command = [sys.executable, "-c", LONG_RUN_WITH_FREQUENT_CHECKPOINTS, path]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (path / "checkpoint").exists():
            time.sleep(0.05)
        process.kill()

    study = Study(path)
    assert study.info()["interrupted"]
    assert study.info()["model"] == original_model_info
    assert compute_wire_curve(study).equals(compute_wire_curve(trained_study))
    # The budget allows no further step, so all tokens are from the checkpoint.
    resumed_info = study.train(0.0001).info()
    assert resumed_info["model"]["tokens_seen"] > 0
    assert not resumed_info["interrupted"]


def test_kill_between_the_renames_leaves_the_previous_model(trained_study, trained_study_copy):
    path = trained_study_copy.path
    (path / "model").rename(path / ".model.previous")
    assert compute_wire_curve(Study(path)).equals(compute_wire_curve(trained_study))


def test_failed_save_keeps_the_previous_model(trained_study_copy, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("No space left on device")

    original_model_info = trained_study_copy.info()["model"]
    monkeypatch.setattr(OccurrenceSpace, "save", raise_disk_full)

    with pytest.raises(OSError, match="No space"):
        trained_study_copy.train(0.0001, overwrite=True)

    assert trained_study_copy.info()["model"] == original_model_info


def test_torch_is_not_imported_before_the_budget_starts():
    script = "import sys, yearbert.training.progress; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
