"""Every count and table of a filtered study comes from its view."""

import re

import pytest

from yearbert import Study

# Splitting at spaces would miscount the hyphen, the apostrophe and the lone punctuation.
SENTENCES = {
    "Herald": "The well-known farmer's self-made son - aged {} - mended the to-do fence.",
    "Star": "The editor , {} , sent the wire .",
}
RECORDS = [
    {"text": sentence.format(year), "year": year, "source": source}
    for year in range(1850, 1860)
    for source, sentence in SENTENCES.items()
]


def count_words(records):
    return sum(len(re.findall(r"\w+", record["text"])) for record in records)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study.prepare(RECORDS, tmp_path_factory.mktemp("study"), keep_repeats=True)


def test_rate_per_million_does_not_depend_on_a_year_filter(study):
    expected = 1e6 * 4 / count_words(RECORDS[:2])
    for view in (study, study.within(years="1850-1855")):
        assert view.frequency("the").curves["per_million"][0] == pytest.approx(expected)


def test_word_counts_of_disjoint_views_sum_to_the_whole(study):
    counts = [study.within(sources=source).info()["words"] for source in SENTENCES]
    assert sum(counts) == study.info()["words"] == count_words(RECORDS)


def test_info_overview_excerpts_and_vocabulary_follow_the_filter(study):
    view = study.within(sources="Star", years="1852-1854")
    records = [r for r in RECORDS if r["source"] == "Star" and 1852 <= r["year"] <= 1854]
    info = view.info()
    assert (info["documents"], info["excerpts"], info["words"]) == (3, 3, count_words(records))
    assert list(info["years"]) == list(info["legible"]) == ["1852", "1853", "1854"]
    assert info["sources"] == {"Star": info["years"]}
    overview = view.overview().table
    assert set(overview["source"]) == {"Star"}
    assert overview["words"].sum() == count_words(records)
    assert list(view.excerpts()["text"]) == [f"YEAR: {r['year']} | {r['text']}" for r in records]
    assert view.vocabulary()[0] == "the"
    assert set(view.vocabulary()) == {"the", "editor", "sent", "wire", "1852", "1853", "1854"}


def test_filter_leaves_the_original_study_unchanged(study):
    study.within(sources="Star").info()
    assert len(study.excerpts()) == study.info()["documents"] == len(RECORDS)


def test_filters_intersect(study):
    chained = study.within(years="1850-1853").within(sources="Herald").within(years="1852-1859")
    assert chained.info() == study.within(sources="Herald", years="1852-1853").info()
