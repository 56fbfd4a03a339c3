"""The token arrays and the held-out split of a built corpus."""

import numpy as np

from tests.synthetic import create_toy_documents
from yearbert.corpus.corpus import PREFIX_LENGTH
from yearbert.corpus.documents import Document
from yearbert.ingest.builder import build_corpus
from yearbert.ingest.chunking import split_into_excerpts


def test_token_ids_match_the_tokenizer():
    unusual_text = "The \ufb01ne caf\u00e9\u2019s Pre\u017fs: $5.50, to-day_now! Farmerette 1893"
    documents = [*create_toy_documents(), Document(unusual_text, 1900)]
    corpus = build_corpus(documents)
    expected = []
    for document in documents:
        for excerpt in split_into_excerpts(document.text):
            expected += corpus.tokenizer.encode(f"YEAR: {document.year} | {excerpt}").ids
    assert corpus.token_ids.tolist() == expected


def test_special_tokens_in_the_text_are_encoded_as_text():
    corpus = build_corpus([Document("a [MASK] b YEAR: 1851 | c", 1850), Document("d", 1851)])
    text_ids = corpus.token_ids[PREFIX_LENGTH : corpus.excerpt_starts[1] - 1]
    assert (text_ids >= corpus.year_token_ids.stop).all()


def test_held_out_split_keeps_documents_and_their_duplicates_together():
    documents = create_toy_documents()
    duplicates = [document._replace(year=document.year + 200) for document in documents]
    corpus = build_corpus([*documents, *duplicates])
    original_ids = corpus.excerpt_documents % len(documents)
    held_out_ids = set(original_ids[corpus.held_out_mask])
    assert held_out_ids
    assert held_out_ids.isdisjoint(original_ids[~corpus.held_out_mask])
    assert corpus.held_out_mask.mean() < 0.05


def test_tokenizer_training_is_deterministic():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdef"), 7)) for _ in range(4000)]
    documents = [Document(" ".join(words[index::2]), 1850 + index) for index in range(2)]
    assert build_corpus(documents).tokenizer.to_str() == build_corpus(documents).tokenizer.to_str()
