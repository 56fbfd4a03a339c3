"""`Study.fill`."""

import numpy as np
import pytest
from transformers import pipeline

from yearbert import YearbertError


def test_predictions_match_the_transformers_pipeline(trained_study):
    text = "The farmer tied the [MASK] at the barn."
    table = trained_study.fill(text.replace("[MASK]", "[mask]"), limit=3).table
    fill_mask = pipeline("fill-mask", str(trained_study.path / "model"), device="cpu", top_k=3)
    for year in (1860, 1940):
        actual = table[table["year"] == year].head(3)
        expected = fill_mask(f"YEAR: {year} | {text}")
        assert actual["word"].tolist() == [prediction["token_str"] for prediction in expected]
        expected_probabilities = [prediction["score"] for prediction in expected]
        np.testing.assert_allclose(actual["probability"], expected_probabilities, atol=1e-4)


def test_year_prefix_in_the_text_is_ignored(trained_study):
    text = "The editor sent the ____."
    assert trained_study.fill(f"YEAR: 1860 | {text}").table.equals(trained_study.fill(text).table)


@pytest.mark.parametrize(
    ("text", "message"),
    [("[MASK] and [MASK]", "has 2"), ("word " * 600 + "[MASK]", "Shorten")],
    ids=["two masks", "too long"],
)
def test_invalid_text_is_rejected(trained_study, text, message):
    with pytest.raises(YearbertError, match=message):
        trained_study.fill(text)


def test_filter_by_source_is_rejected(trained_study):
    with pytest.raises(YearbertError, match="by years only"):
        trained_study.within(sources="Herald").fill("The editor sent the [MASK].")
