"""Parsing of query terms."""

import pytest

from yearbert import YearbertError
from yearbert.text.terms import Term


@pytest.mark.parametrize(
    "query", ["new york", "NEW  YORK!", '"New York,"', "New-York", " new york."]
)
def test_equality_ignores_case_and_punctuation(query):
    assert Term.parse(query) == Term.parse("New York")


@pytest.mark.parametrize(("query", "expected"), [('"U.S.",', "U.S."), ("(to-day).", "to-day")])
def test_label_keeps_inner_punctuation(query, expected):
    assert Term.parse(query).label == expected


def test_label_cannot_start_a_spreadsheet_formula():
    assert Term.parse("=+@SUM(A1").label == "SUM(A1"


@pytest.mark.parametrize("query", ["", "?!", "word " * 13])
def test_empty_or_overlong_query_is_rejected(query):
    with pytest.raises(YearbertError):
        Term.parse(query)
