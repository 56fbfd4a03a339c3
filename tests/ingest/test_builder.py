"""Indexing in bounded memory."""

import numpy as np

from tests.synthetic import create_toy_documents
from yearbert.corpus.documents import Document
from yearbert.corpus.search import search_phrase
from yearbert.ingest.builder import build_corpus
from yearbert.storage import schema


def test_corpus_does_not_depend_on_batch_and_bucket_sizes(toy_corpus, monkeypatch):
    monkeypatch.setattr("yearbert.ingest.pretokens.PRETOKEN_BATCH_SIZE", 500)
    monkeypatch.setattr("yearbert.ingest.arrays.POSTINGS_BUCKET_SIZE", 1000)
    corpus = build_corpus(create_toy_documents())
    for attribute in schema.CORPUS_ARRAY_FILES.values():
        assert np.array_equal(getattr(corpus, attribute), getattr(toy_corpus, attribute))


def test_vocabulary_limit_drops_only_rare_words_from_the_index(monkeypatch):
    monkeypatch.setattr("yearbert.ingest.pretokens.PRETOKEN_BATCH_SIZE", 50)
    monkeypatch.setattr("yearbert.ingest.pretokens.MAX_VOCABULARY_SIZE", 40)
    texts = [f"the wire w{index} fell" for index in range(300)]
    corpus = build_corpus(Document(text, 1850 + index % 2) for index, text in enumerate(texts))
    assert len(corpus.vocabulary) <= 40
    assert search_phrase(corpus, ["the", "wire"]).size == 300
    expected_ids = corpus.tokenizer.encode(f"YEAR: 1850 | {texts[0]}").ids
    assert corpus.token_ids[: corpus.excerpt_starts[1]].tolist() == expected_ids
