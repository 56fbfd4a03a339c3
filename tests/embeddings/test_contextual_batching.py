"""Encoding the occurrences of many terms together."""

from unittest.mock import Mock

from yearbert.corpus.view import CorpusView
from yearbert.embeddings.contextual import ContextualEmbedder
from yearbert.modeling import occurrence_encoder
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period
from yearbert.text.terms import Term


def test_long_list_shares_passes_and_overlapping_terms_lose_no_occurrence(
    trained_study, monkeypatch
):
    monkeypatch.setattr(occurrence_encoder, "MIN_CACHED_OCCURRENCES", float("inf"))
    encode_spy = Mock(wraps=occurrence_encoder.encode_masked_occurrences)
    monkeypatch.setattr(occurrence_encoder, "encode_masked_occurrences", encode_spy)
    view = CorpusView.open(StudyStore.open(trained_study.path))
    terms = [Term.parse(query) for query in ["iron road", "road", *view.corpus.vocabulary[5:45]]]
    periods = [Period(1850, 1899), Period(1900, 1950)]

    all_embeddings = list(ContextualEmbedder(view).embed_by_period(terms, periods))

    assert 1 <= encode_spy.call_count <= 3
    encoded_counts = [len(embeddings.occurrences.vectors) for embeddings in all_embeddings]
    assert encoded_counts == [embeddings.occurrence_counts.sum() for embeddings in all_embeddings]
