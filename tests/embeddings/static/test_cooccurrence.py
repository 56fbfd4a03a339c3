import numpy as np
import pytest
from scipy import sparse
from scipy.stats import chi2_contingency

from yearbert.corpus.search import search_phrase
from yearbert.embeddings.static.cooccurrence import (
    apply_association_measure,
    count_cooccurrences,
    count_term_cooccurrences,
)
from yearbert.embeddings.static.tokens import TokenSequence


def test_log_likelihood_ratio_matches_scipy():
    counts = np.random.default_rng(0).integers(1, 50, (4, 5)).astype(np.float32)
    word_count = counts[0].sum()
    context_counts = counts.sum(axis=0, dtype=float)
    expected = []
    for observed, context_count in zip(counts[0], context_counts, strict=True):
        table = [
            [observed, word_count - observed],
            [context_count - observed, counts.sum() - word_count - context_count + observed],
        ]
        test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
        expected.append(np.sign(observed - test.expected_freq[0, 0]) * test.statistic**0.5)
    scores = apply_association_measure(sparse.csr_array(counts), context_counts, "llr")
    assert scores.toarray()[0] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)


def test_term_cooccurrences_equal_the_row_of_the_full_matrix(toy_corpus):
    tokens = TokenSequence.from_excerpts(toy_corpus, np.arange(toy_corpus.excerpt_count))
    matrix = count_cooccurrences(tokens, vocabulary_size=100).toarray()
    counts = count_term_cooccurrences(toy_corpus, search_phrase(toy_corpus, ["wire"]))
    assert counts.toarray()[0] == pytest.approx(matrix[toy_corpus.word_to_id["wire"]], rel=1e-4)
