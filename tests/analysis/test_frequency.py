import json

import pytest

from tests.synthetic import YEARS, create_toy_documents
from yearbert import Study

# 16 words, but 15 tokens between spaces: three hyphens and apostrophes split, two marks are alone.
PUNCTUATED_SENTENCE = "The well-known farmer's boy - as we know - can't mend the old fence here."
PUNCTUATED_WORD_COUNT = 16


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    records = (
        {"text": document.text, "year": document.year} for document in create_toy_documents()
    )
    return Study.prepare(records, tmp_path_factory.mktemp("frequency") / "toy", keep_repeats=True)


@pytest.fixture(scope="module")
def punctuated_study(tmp_path_factory):
    """Only the source "Herald", from Ohio, has text in 1900 and 1910."""
    sentence = f"{PUNCTUATED_SENTENCE} "
    records = [
        {"text": sentence * 30, "year": 1900, "source": "Herald", "state": "Ohio"},
        {"text": sentence * 35, "year": 1910, "source": "Herald", "state": "Ohio"},
        {"text": sentence * 40, "year": 1920, "source": "Star", "state": "Utah"},
    ]
    return Study.prepare(records, tmp_path_factory.mktemp("punctuated"), keep_repeats=True)


def test_words_and_phrases_are_counted_and_fitted(study, run_cli, tmp_path):
    options = ["--json", "-o", tmp_path / "figure.svg"]
    status, stdout, _ = run_cli("frequency", study.path, "radio", "iron road", *options)
    assert status == 0
    radio, road = json.loads(stdout)
    assert road["uses"] == sum(doc.text.count("iron road") for doc in create_toy_documents())
    assert radio["slope"] > 0.03 > 3 * abs(road["slope"])
    assert radio["pseudo_r2"] > 0.5 > road["pseudo_r2"]
    assert (tmp_path / "figure-curves.csv").read_text().count("radio") == len(YEARS)


def test_vocabulary_is_fitted_when_no_term_is_named(study):
    result = study.frequency()
    assert result.table.loc[result.table["slope"].idxmax(), "term"] == "radio"
    assert len(result.plot().axes) == 2


@pytest.mark.parametrize(
    "filters", [{}, {"years": "1900-1910"}, {"sources": "Herald"}, {"states": "Ohio"}]
)
def test_per_million_is_unchanged_by_a_filter_that_keeps_the_year(punctuated_study, filters):
    study = punctuated_study.within(**filters)
    expected = pytest.approx(1e6 * 2 / PUNCTUATED_WORD_COUNT)

    curve = study.frequency("the").curves.set_index("year")
    assert len(curve) == (2 if filters else 3)
    assert curve.loc[1900, "per_million"] == expected

    atlas = study.atlas(method="ppmi", period=1900)
    assert atlas.shares.loc["the", "1900"] == expected
    assert atlas.table.set_index("word").loc["the", "per_million"] == expected
