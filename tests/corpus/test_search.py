"""The inverted index, against regular expressions."""

import re

import pytest

from tests.synthetic import create_toy_documents
from yearbert import UnknownTerm
from yearbert.corpus.documents import Document
from yearbert.corpus.search import search_phrase
from yearbert.ingest.builder import build_corpus
from yearbert.text.words import split_words


def count_occurrences(corpus, query):
    return search_phrase(corpus, split_words(query)).size


@pytest.mark.parametrize("query", ["wire", "iron road", "at the barn", "the"])
def test_occurrence_count_matches_a_regular_expression(toy_corpus, query):
    text = " ".join(document.text for document in create_toy_documents())
    expected = len(re.findall(rf"\b{query}\b", text, re.IGNORECASE))
    assert count_occurrences(toy_corpus, query) == expected


def test_phrase_crosses_hyphens_and_abbreviations_but_not_sentences():
    text = "In New-York and NEW YORK. All is new. York is old, new, York. St. Louis, Mo. is far."
    corpus = build_corpus([Document(text, 1850), Document("A new", 1851), Document("York", 1851)])
    assert count_occurrences(corpus, "new york") == 2
    assert count_occurrences(corpus, "St Louis") == 1
    assert count_occurrences(corpus, "St. Louis, Mo.") == 1


@pytest.mark.parametrize(
    ("query", "hint"),
    [("farmre", "farmer"), ("iron raod", "iron road"), ("road iron", "order"), ("zzz", "another")],
)
def test_unknown_term_error_has_a_hint(trained_study, query, hint):
    with pytest.raises(UnknownTerm, match=hint):
        trained_study.passages(query)
