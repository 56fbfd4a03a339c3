"""The word ids of a period in text order, which are the input of every static method."""

from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import CLAUSE_BREAK, Corpus
from yearbert.corpus.spans import Spans

MAX_EXPANDED_TOKENS = 20_000_000  # The size limit of the text that ngrams are expanded to.
_EXCERPT_BATCH_SIZE = 20_000


class TokenSequence(NamedTuple):
    """Whole-word tokens, without punctuation.

    Attributes:
        word_ids: (tokens,).
        clause_ids: (tokens,), ascending. No context window crosses a clause boundary.
        weights: (tokens,), or None for running text. The first token of an ngram has the ngram's
            count, and its other tokens have 0.
    """

    word_ids: np.ndarray
    clause_ids: np.ndarray
    weights: np.ndarray | None = None

    @classmethod
    def from_excerpts(cls, corpus: Corpus, excerpt_indexes: np.ndarray) -> TokenSequence:
        """Concatenate the words of the excerpts at `excerpt_indexes`."""
        if corpus.ngrams:
            # Ngrams of lower orders would count the same pairs of words again.
            orders = corpus.ngrams.orders
            excerpt_indexes = excerpt_indexes[orders[excerpt_indexes] == orders.max()]

        word_ids = []
        clause_start_masks = []
        weights = []
        batch_count = 1 + len(excerpt_indexes) // _EXCERPT_BATCH_SIZE
        for batch in np.array_split(excerpt_indexes, batch_count):
            positions = corpus.get_excerpt_spans(batch).list_positions()
            codes = corpus.word_ids[positions]
            word_mask = codes >= 0
            word_ids.append(codes[word_mask])
            preceding_break_counts = (codes == CLAUSE_BREAK).cumsum()[word_mask]
            clause_start_masks.append(np.diff(preceding_break_counts, prepend=-1) > 0)
            if corpus.ngrams:
                weights.append(corpus.get_occurrence_weights(positions[word_mask]))

        return cls(
            word_ids=np.concatenate(word_ids),
            clause_ids=np.concatenate(clause_start_masks).cumsum(dtype=np.int32),
            weights=np.concatenate(weights) if corpus.ngrams else None,
        )

    def count_words(self, vocabulary_size: int) -> np.ndarray:
        """Return the occurrence count of each word id below `vocabulary_size`."""
        counts = np.bincount(self.word_ids, self.weights, vocabulary_size)
        if self.weights is not None:
            # Rare ngrams are not published, so both estimates are lower bounds. The second divides
            # by n because each token of the original text lies in n ngrams.
            totals = np.bincount(self.word_ids, self._get_ngram_counts(), vocabulary_size)
            counts = np.maximum(counts, totals / self._compute_mean_clause_length())
        return counts[:vocabulary_size].astype(np.int64)

    def expand_ngrams(self, rng: np.random.Generator) -> TokenSequence:
        """Return unweighted text, in which each ngram is repeated in proportion to its count."""
        if self.weights is None or not len(self.weights):
            return self._replace(weights=None)
        ngram_counts = self._get_ngram_counts()
        sampling_rate = min(
            1 / self._compute_mean_clause_length(),
            MAX_EXPANDED_TOKENS / max(1, ngram_counts.sum()),
        )
        starts, ends = find_clause_spans(self.clause_ids)
        # Stochastic rounding keeps the expected count of rare ngrams.
        expected_repeats = ngram_counts[starts] * sampling_rate
        repeats = (expected_repeats + rng.random(len(starts))).astype(np.int64)
        copies = Spans(starts.repeat(repeats), ends.repeat(repeats))
        clause_ids = np.arange(copies.size, dtype=np.int32).repeat(copies.lengths)
        return TokenSequence(self.word_ids[copies.list_positions()], clause_ids)

    def _get_ngram_counts(self) -> np.ndarray:
        """Return, for each token, the count of the ngram that contains it."""
        return np.bincount(self.clause_ids, self.weights)[self.clause_ids]

    def _compute_mean_clause_length(self) -> float:
        return max(1, len(self.word_ids) / (1 + self.clause_ids.max(initial=0)))


def find_clause_spans(clause_ids: np.ndarray) -> Spans:
    """Return the span of each run of equal `clause_ids`."""
    starts = np.flatnonzero(np.diff(clause_ids, prepend=-1))
    return Spans(starts, np.append(starts, len(clause_ids))[1:])
