"""Conversion of records to documents."""

import pytest

from tests.ingest.sample_files import read_all_documents, read_input
from yearbert.corpus.documents import Document


def test_metadata_is_normalized_and_unknown_keys_are_ignored():
    record = {
        "text": ["One.", "Two."],
        "date": "Sept. 3d, 1861",
        "source": ["The Herald", "The Star"],
        "state": float("nan"),
        "page": "p. 3",
        "origin": "a.csv, line 2",
    }
    expected = Document(
        text="One.\n\nTwo.",
        year=1861,
        date="1861-09-03",
        source="The Herald",
        source_location="record 1",
        page="3",
    )
    assert read_all_documents([record]) == [expected]


@pytest.mark.parametrize(
    ("record", "expected_reason"),
    [
        (7, "not a JSON object"),
        ({"text": " ", "year": 1850}, "no text"),
        ({"text": "One."}, "no year"),
        ({"text": "One.", "date": "3/9/61"}, "unreadable year"),
        ({"text": "One.", "year": 1850, "date": "1860-01-02"}, "year and date disagree"),
    ],
)
def test_invalid_record_is_skipped_under_its_stored_reason(record, expected_reason):
    documents, skip_report = read_input([record])
    assert documents == []
    assert skip_report.first_locations == {expected_reason: "record 1"}
