"""The contextual and the prompt embedders, through the `Embedder` protocol."""

from unittest.mock import Mock

import numpy as np
import pytest

from yearbert.corpus.view import CorpusView
from yearbert.embeddings import occurrence_pooling
from yearbert.embeddings.contextual import ContextualEmbedder
from yearbert.embeddings.prompt import GroundedPromptEmbedder
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term

GROUNDED_TERM = Term.parse("wire")
UNGROUNDED_TERM = Term.parse("halter")


@pytest.fixture(scope="module")
def view(trained_study):
    return CorpusView.open(StudyStore.open(trained_study.path))


def list_embedding_kinds(embedder, terms):
    return [embeddings.embedding_kind for embeddings in embedder.embed_curves(terms)]


def test_null_is_sampled_only_on_request_and_has_the_gaps_of_the_curve(view, monkeypatch):
    fit_spy = Mock(wraps=occurrence_pooling.fit_yearly_curves)
    monkeypatch.setattr(occurrence_pooling, "fit_yearly_curves", fit_spy)
    [embeddings] = ContextualEmbedder(view).embed_curves([UNGROUNDED_TERM])

    null = embeddings.sample_null(7)

    permutation_counts = [call.args[-1] for call in fit_spy.call_args_list]
    assert permutation_counts == [0, 7]
    assert embeddings.valid_mask.sum() == 24
    np.testing.assert_allclose(null.observed, embeddings.by_period, atol=1e-5)
    assert null.permuted.shape == (7, *embeddings.by_period.shape)
    assert (np.isnan(null.permuted) == np.isnan(embeddings.by_period)).all()


def test_prompts_are_used_only_if_every_compared_term_is_grounded(view):
    embedder = GroundedPromptEmbedder(view)
    terms = [UNGROUNDED_TERM, GROUNDED_TERM]
    assert list_embedding_kinds(embedder, terms) == ["passages", "string"]
    assert (
        list_embedding_kinds(embedder.get_shared_space_embedder(terms), terms) == ["passages"] * 2
    )
    assert list_embedding_kinds(embedder.get_vocabulary_embedder(), terms) == ["passages"] * 2
    assert embedder.get_shared_space_embedder([GROUNDED_TERM]) is embedder


def test_subsampling_reads_stored_vectors_without_running_the_model(view, monkeypatch):
    embedder = ContextualEmbedder(view)
    subsampled = embedder.get_subsampled_embedder()
    assert subsampled.cache_key != embedder.cache_key
    [expected] = embedder.embed_curves([GROUNDED_TERM])

    encode_mock = Mock()
    monkeypatch.setattr(
        "yearbert.modeling.occurrence_encoder.encode_masked_occurrences", encode_mock
    )
    [actual] = subsampled.embed_curves([GROUNDED_TERM])

    encode_mock.assert_not_called()
    assert actual.undated @ expected.undated > 0.9
    np.testing.assert_array_equal(actual.occurrence_counts, expected.occurrence_counts)
