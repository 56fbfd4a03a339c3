"""Studies that released versions wrote still open, give the same results and resume training.

`studies/README.md` describes the archives. Each holds the results that its version gave.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from yearbert import Study, YearbertError

ARCHIVE_DIRECTORY = Path(__file__).with_name("studies")
# The expected values come from float32, and some processors run the model in bfloat16.
MODEL_TOLERANCE = 0.02
STATIC_TOLERANCE = 1e-4
WEIGHT_UPDATE_TOLERANCE = 0.04


def unpack_study(name, tmp_path, expected_file="expected.json"):
    """Return the archive's study and its expected results."""
    directory = tmp_path / name
    shutil.unpack_archive(ARCHIVE_DIRECTORY / f"{name}.tar.xz", directory)
    return Study(directory), json.loads((directory / expected_file).read_bytes())


def assert_info_matches(study, expected_info):
    info = study.info()
    assert {key: info[key] for key in expected_info} == expected_info


def assert_columns_match(table, expected_columns, tolerance):
    pd.testing.assert_frame_equal(
        table[list(expected_columns)].reset_index(drop=True),
        pd.DataFrame(expected_columns),
        check_dtype=False,
        atol=tolerance,
    )


def assert_drift_matches(study, expected, method, tolerance):
    queries = [query for query in expected["drift"] if query["options"]["methods"] == method]
    assert queries
    for query in queries:
        drift = study.drift(query["term"], **query["options"])
        assert_columns_match(drift.table, query["columns"], tolerance)


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_version_gives_its_recorded_results(version, tmp_path):
    study, expected = unpack_study(f"format-{version}", tmp_path, "answers.json")

    assert json.loads((study.path / "study.json").read_bytes()) == {"yearbert_format": version}
    assert_info_matches(study, expected["info"])
    assert list(study.excerpts()["text"]) == expected["excerpts"]
    assert study.overview().table["words"].sum() == expected["info"]["words"]

    probabilities = study.fill("The farmer mended the [MASK].").table["probability"]
    assert probabilities.tolist() == pytest.approx(expected["fill"], abs=1e-4)
    distances = study.drift("wire", methods="yearbert").table["distance"]
    assert distances.tolist() == pytest.approx(expected["drift"], abs=0.02, nan_ok=True)
    assert len(study.passages("wire").table) == 10
    with pytest.raises(YearbertError, match="spaCy"):
        study.construction("the *:NOUN", tagger="absent")


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_version_accepts_added_text(version, tmp_path):
    study, expected = unpack_study(f"format-{version}", tmp_path, "answers.json")

    extended_study = Study.prepare([{"text": "New words.", "year": 1999}], study.path, add=True)

    assert extended_study.info()["words"] == expected["info"]["words"] + 2


@pytest.mark.parametrize("method", ["passages", "yearbert"])
def test_stored_projection_head_gives_the_recorded_drift(method, tmp_path):
    study, expected = unpack_study("projection-head", tmp_path)

    assert_info_matches(study, expected["info"])
    assert_drift_matches(study, expected, method, MODEL_TOLERANCE)


def test_imported_histwords_vectors_give_the_recorded_drift(tmp_path):
    study, expected = unpack_study("projection-head", tmp_path)

    assert_drift_matches(study, expected, "histwords", STATIC_TOLERANCE)


def test_ngram_study_gives_the_recorded_frequencies_and_drift(tmp_path):
    study, expected = unpack_study("ngrams", tmp_path)

    frequency = study.frequency(*expected["frequency"]["terms"])

    assert_info_matches(study, expected["info"])
    assert_columns_match(frequency.table, expected["frequency"]["columns"], 1e-6)
    assert_columns_match(frequency.curves, expected["frequency"]["curves"], STATIC_TOLERANCE)
    assert_drift_matches(study, expected, "ppmi", STATIC_TOLERANCE)


@pytest.mark.parametrize("name", ["interrupted", "interrupted-more"])
def test_interrupted_run_resumes_from_its_stored_step(name, tmp_path):
    study, expected = unpack_study(name, tmp_path)
    weight_name = expected["weight_name"]
    initial_weight = load_file(study.path / "checkpoint/model.safetensors")[weight_name].copy()
    assert study.info()["interrupted"]

    study.train(**expected["train_arguments"], device="cpu", progress=False)

    info = study.info()
    assert not info["interrupted"]
    assert info["model"]["parameters"] == expected["parameters"]
    assert info["model"]["tokens_seen"] == expected["tokens_seen"]
    assert info["model"]["held_out_loss"] == pytest.approx(expected["held_out_loss"], rel=0.01)
    # The update depends on the optimizer state, the learning rate scale and the data order.
    final_weight = load_file(study.path / "model/pretrained/model.safetensors")[weight_name]
    expected_weight = np.array(expected["weight"])
    error_norm = np.linalg.norm(final_weight - expected_weight)
    update_norm = np.linalg.norm(expected_weight - initial_weight)
    assert error_norm / update_norm < WEIGHT_UPDATE_TOLERANCE
