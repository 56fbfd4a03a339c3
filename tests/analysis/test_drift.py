"""`Study.drift`: curves, null bands, change points, notes and the figure's text."""

import shutil

import pandas as pd
import pytest
from matplotlib.text import Text

from tests.synthetic import CHANGE_YEAR
from yearbert import Study, YearbertError


def compute_curve(study, term, method, **options):
    return study.drift(term, methods=method, **options).table.set_index("year")


def extract_figure_text(result):
    texts = [text.get_text() for text in result.plot().findobj(Text)]
    return " ".join(texts).replace("\n", " ")


@pytest.mark.parametrize(("method", "min_ratio"), [("yearbert", 5), ("passages", 5), ("sgns", 2)])
def test_changed_word_drifts_further_than_stable_terms(trained_study, method, min_ratio):
    result = trained_study.drift("wire", "horse", "iron road", methods=method, reference=1860)
    max_distances = result.table.groupby("term")["distance"].max()
    assert max_distances["wire"] > min_ratio * max_distances[["horse", "iron road"]].max()


def test_curve_reaches_half_maximum_near_the_change_year(trained_study):
    distances = compute_curve(trained_study, "wire", "yearbert", reference=1860)["distance"]
    assert 1894 <= distances[distances > distances.max() / 2].index[0] <= 1908


@pytest.mark.parametrize("method", ["yearbert", "passages", "sgns"])
def test_only_changed_word_exceeds_null_band_and_has_change_point(trained_study, method):
    changed = compute_curve(trained_study, "wire", method).dropna(subset="distance")
    assert (changed["distance"] > changed["high"]).mean() > 0.8
    assert abs(changed["turn"].iloc[0] - CHANGE_YEAR) <= 4

    stable = compute_curve(trained_study, "horse", method).dropna(subset="distance")
    assert (stable["distance"] < stable["high"] + 0.005).all()
    assert stable["turn"].isna().all()
    assert stable["p"].iloc[0] >= 0.05


@pytest.mark.parametrize("method", ["yearbert", "passages", "sgns"])
def test_versus_curves_cross_within_one_embedding_space(trained_study, method):
    # "halter" is not grounded, so it must not be compared with a prompt's embedding.
    for versus in (["fence", "letter"], ["fence", "letter", "halter"]):
        result = trained_study.drift("wire", versus=versus, methods=method)
        endpoints = result.table.groupby("versus")["similarity"].agg(["first", "last"])
        assert endpoints.loc["fence", "first"] > endpoints.loc["letter", "first"]
        assert endpoints.loc["fence", "last"] < endpoints.loc["letter", "last"]
        assert result.table["basis"].nunique() == 1
    assert result.plot().axes[0].get_ylabel() == "Cosine similarity"


def test_figure_plots_null_band_and_occurrence_counts(trained_study):
    result = trained_study.drift("wire", methods="yearbert")
    curve_axes, count_axes = result.plot().axes
    band_vertices = curve_axes.collections[0].get_paths()[0].vertices
    assert band_vertices[:, 1].max() == result.table["high"].max()
    assert count_axes.patches[0].get_data().values.tolist() == result.table["uses"].tolist()


def test_model_without_stored_occurrences_gives_same_curve(trained_study, trained_study_copy):
    (trained_study_copy.path / "model" / "passages.safetensors").unlink()
    shutil.rmtree(trained_study_copy.path / "cache", ignore_errors=True)
    expected = compute_curve(trained_study, "wire", "passages")
    actual = compute_curve(trained_study_copy, "wire", "passages")
    pd.testing.assert_series_equal(actual["distance"], expected["distance"])
    assert trained_study_copy.changes().table["term"][0] == "wire"


def test_years_without_occurrences_are_nan(trained_study):
    wire = compute_curve(trained_study, "wire", "yearbert")
    assert wire.loc[1880:1884, "distance"].isna().all()
    radio = compute_curve(trained_study, "radio", "yearbert")
    assert radio.loc[:1929, "distance"].isna().all()
    assert radio.loc[1930:, "distance"].count() > 10
    assert compute_curve(trained_study, "radio", "sgns")["distance"].isna().all()


def test_ungrounded_term_falls_back_to_occurrences_with_a_note(trained_study):
    result = trained_study.drift("halter", methods="yearbert")
    assert set(result.table["basis"]) == {"passages"}
    assert result.table["distance"].max() < 0.05
    assert result.notes == ["Read from passages (not grounded): halter."]


def test_word_with_one_occurrence_has_no_curve(trained_study):
    result = trained_study.drift("affidavit")
    assert result.table["distance"].isna().all()
    assert "Too few uses" in result.notes[0]
    assert "Too few uses" in [text.get_text() for text in result.plot().axes[0].texts]


def test_letter_case_and_punctuation_are_ignored(trained_study):
    expected = trained_study.drift("iron road").table.drop(columns="term")
    actual = trained_study.drift(' "IRON Road," ').table.drop(columns="term")
    pd.testing.assert_frame_equal(actual, expected)


def test_reference_year_without_occurrences_is_reported(trained_study):
    result = trained_study.drift("radio", methods="yearbert", reference=1860)
    assert "No evidence in 1860" in result.notes[-1]


def test_reference_year_outside_the_corpus_is_rejected(trained_study):
    with pytest.raises(YearbertError, match="1850 to 1950, not 1700"):
        trained_study.drift("wire", reference=1700)


def test_sgns_needs_no_model_and_is_independent_of_cache_state(untrained_study):
    def compute_table():
        return Study(untrained_study.path).drift("wire", "iron road", methods="sgns").table

    expected = compute_table()
    pd.testing.assert_frame_equal(compute_table(), expected)

    cache_directory = untrained_study.path / "cache"
    cache_files = list(cache_directory.rglob("*.safetensors"))
    assert cache_files
    for path in cache_files:
        path.write_bytes(b"damaged")
    pd.testing.assert_frame_equal(compute_table(), expected)

    shutil.rmtree(cache_directory)
    pd.testing.assert_frame_equal(compute_table(), expected)


def test_original_method_is_untested_and_titled_as_unvalidated(trained_study):
    result = trained_study.drift("wire", methods="original")
    assert result.table["p"].isna().all()
    assert set(trained_study.changes(method="original").table["basis"]) == {"string"}
    assert "Unvalidated recipe" in result.plot().subfigs[0].texts[0].get_text()


def test_figure_text_reports_null_results_and_moved_references(trained_study):
    stable = trained_study.drift("horse", methods="passages")
    assert "No change here beats" in extract_figure_text(stable)
    moved_reference = trained_study.drift("radio", methods="passages", reference=1860)
    assert "nearest to 1860" in extract_figure_text(moved_reference)
    assert "within chance" in extract_figure_text(trained_study.changes(terms=["horse"]))
    assert "What changed most" in extract_figure_text(trained_study.changes(terms=["wire"]))
