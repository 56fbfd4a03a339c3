"""Analyses of `Study.within` count, sample and cache only the text that the filter selects."""

import json

import pyarrow.parquet as pq
import pytest

from yearbert import Study, YearbertError

HALVES = ("1850-1899", "1900-1950")


@pytest.fixture(scope="module")
def ohio_records(toy_file):
    """The records that the filters of these tests select."""
    records = [json.loads(line) for line in toy_file.read_text().splitlines()]
    return [
        record for record in records if record.get("state") == "Ohio" and record["year"] >= 1870
    ]


def count_word(records, word):
    return sum(record["text"].count(word) for record in records)


@pytest.mark.parametrize("label_filter", [{"states": "OHIO"}, {"sources": ["herald"]}])
def test_drift_and_sources_count_only_the_view(trained_study, ohio_records, label_filter):
    expected = count_word(ohio_records, "wire")
    subset = trained_study.within(years="1870-2000", **label_filter)
    table = subset.drift("wire").table
    assert table.groupby("method")["uses"].sum().tolist() == [expected, expected]
    assert table["first_year"].min() == 1870
    assert "string" not in set(table["basis"])

    sources = subset.sources("wire").table
    assert set(sources["source"]) == {"The Herald"}
    assert sources["uses"].sum() == expected


def test_other_analyses_count_and_sample_only_the_view(trained_study, ohio_records):
    expected = count_word(ohio_records, "wire")
    subset = trained_study.within(years="1870-2000", states="Ohio")

    changes = subset.changes(terms=["wire"])
    assert changes.table[["uses_before", "uses_after"]].sum(axis=None) == expected
    assert sum(changes.document_counts) == len(ohio_records)

    passages = subset.passages("wire", limit=50)
    assert passages.occurrence_count == expected
    assert set(passages.table["source"]) == {"The Herald"}
    assert passages.table["year"].min() >= 1870

    senses = subset.senses("wire", count=2).table
    assert senses.groupby("year")["uses"].first().sum() == expected
    assert set(senses["example_source"]) == {"The Herald"}

    neighbours = subset.neighbours("wire", periods=2).table
    assert neighbours.groupby("year")["uses"].first().sum() == expected
    assert subset.trajectory("wire", periods=2).table["uses"].sum() == expected


def test_view_and_whole_corpus_have_separate_cache_entries(untrained_study):
    def compute_distance(study):
        return study.changes(HALVES, terms=["wire"], method="sgns").table["distance"][0]

    whole_corpus_distance = compute_distance(untrained_study)
    assert compute_distance(untrained_study.within(states="Utah")) != whole_corpus_distance
    assert compute_distance(Study(untrained_study.path)) == whole_corpus_distance


def test_study_stored_without_state_column_opens_and_rejects_state_filter(untrained_study):
    expected = untrained_study.passages("wire").table
    corpus_directory = untrained_study.path / "corpus"
    path = corpus_directory / "excerpts.parquet"
    pq.write_table(pq.read_table(path).drop_columns("state"), path)
    (corpus_directory / "checksums.json").unlink()  # Such a study has no checksums either.

    study = Study(untrained_study.path)
    assert study.passages("wire").table.equals(expected)
    with pytest.raises(YearbertError, match="records no states"):
        study.within(states="Ohio")
