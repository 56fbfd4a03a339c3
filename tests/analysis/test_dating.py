"""`Study.date`."""

import numpy as np
import pytest

from yearbert import Study, YearbertError
from yearbert.storage.store import StudyStore
from yearbert.training.budget import TimeBudget
from yearbert.training.config import GroundingConfig, PretrainConfig, TrainConfig
from yearbert.training.pipeline import train_study

FIRST_YEAR = 1800
PERIOD_YEARS = 40
MARKER_WORDS = ["coach", "steamer", "tram", "motor"]  # Each occurs in one period only.


def create_records_with_marker_words():
    rng = np.random.default_rng(0)
    end_year = FIRST_YEAR + PERIOD_YEARS * len(MARKER_WORDS)
    records = []
    for year in rng.integers(FIRST_YEAR, end_year, 4000).tolist():
        marker_word = MARKER_WORDS[(year - FIRST_YEAR) // PERIOD_YEARS]
        text = " ".join(f"{marker_word} w{number}" for number in rng.integers(50, size=8))
        records.append({"year": year, "text": text})
    return records


@pytest.fixture(scope="module")
def marker_study(small_model_config, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("yearbert.ingest.held_out.HELD_OUT_FRACTION", 0.2)
        study = Study.prepare(create_records_with_marker_words(), tmp_path_factory.mktemp("study"))
    config = TrainConfig(
        size="tiny",
        pretraining=PretrainConfig(max_epochs=5),
        grounding=GroundingConfig(min_step_limit=1, max_samples_per_term=0),
    )
    train_study(StudyStore.open(study.path), config, TimeBudget(30 * 60))
    return study


def test_text_is_dated_to_the_period_of_its_marker_word(marker_study):
    early = marker_study.date("coach w1 " * 8)
    late = marker_study.date("motor w2 " * 8)
    assert 1795 <= early.low < early.year < early.high <= 1850
    assert 1910 <= late.low < late.year < late.high


def test_interval_is_calibrated_and_the_error_is_below_the_baseline(marker_study):
    estimate = marker_study.date("motor w2 " * 8).to_json()
    assert 0.75 <= estimate["coverage"] <= 0.85
    assert estimate["error_years"] < 15
    assert estimate["median_year_error_years"] > 35


def test_probabilities_of_a_long_text_sum_to_one(marker_study):
    assert marker_study.date("motor w2 " * 5000).table["probability"].sum() == pytest.approx(1)


def test_interval_lies_within_the_filtered_years(marker_study):
    assert marker_study.within(years="1800-1870").date("motor w2").high <= 1870


def test_year_prefix_in_the_text_is_ignored(trained_study):
    text = "The editor sent the ____."
    assert trained_study.date(f"YEAR: 1860 | {text}").table.equals(trained_study.date(text).table)


def test_text_without_a_word_is_rejected(trained_study):
    with pytest.raises(YearbertError, match="no text"):
        trained_study.date(" ... ")
