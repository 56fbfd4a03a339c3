"""Embed single occurrences by random indexing of their context words, which needs no model."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import OccurrenceEmbeddings
from yearbert.stats.linalg import l2_normalize
from yearbert.stats.sampling import sample_systematic
from yearbert.text.periods import Period
from yearbert.text.terms import Term

CONTEXT_VOCABULARY_SIZE = 20_000
DIMENSION_COUNT = 256
CONTEXT_WINDOW = 10  # In subword tokens, on each side.
SIF_SMOOTHING = 1e-3  # The smooth inverse frequency weight of a word is a / (a + frequency).
SUBSAMPLE_OCCURRENCES_PER_PERIOD = 300


class RandomIndexingEncoder:
    """An `OccurrenceEmbedder`: the weighted sum of a random vector for each context word."""

    def __init__(self, view: CorpusView) -> None:
        self.view = view

    def embed_occurrences(self, occurrences: Spans, max_count: int) -> OccurrenceEmbeddings:
        """Embed a systematic sample of up to `max_count` of `occurrences`."""
        corpus = self.view.corpus
        sample = occurrences.take(sample_systematic(np.arange(occurrences.size), max_count))
        context_ids = corpus.get_context_ids(sample, CONTEXT_WINDOW)  # (occurrences, tokens)
        valid_mask = (context_ids >= 0) & (context_ids < CONTEXT_VOCABULARY_SIZE)
        context_ids = np.where(valid_mask, context_ids, 0)

        frequencies = corpus.word_counts[context_ids] / len(corpus.postings)
        weights = np.where(valid_mask, SIF_SMOOTHING / (SIF_SMOOTHING + frequencies), 0)
        # (occurrences, 1, tokens) @ (occurrences, tokens, dimensions)
        sums = weights[:, None].astype(np.float32) @ _get_index_vectors()[context_ids]
        return OccurrenceEmbeddings(sample, l2_normalize(sums[:, 0]))

    def embed_subsamples(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[OccurrenceEmbeddings]:
        """Embed up to `SUBSAMPLE_OCCURRENCES_PER_PERIOD` of each term in each of `periods`."""
        for term in terms:
            occurrences = self.view.find_occurrences(term)
            years = self.view.corpus.find_years(occurrences.starts)
            period_samples = [
                sample_systematic(
                    np.flatnonzero(period.contains_years(years)), SUBSAMPLE_OCCURRENCES_PER_PERIOD
                )
                for period in periods
            ]
            sample = occurrences.take(np.concatenate(period_samples))
            yield self.embed_occurrences(sample, sample.size)


@cache
def _get_index_vectors() -> np.ndarray:
    """Return a fixed Gaussian vector for each context word id."""
    shape = (CONTEXT_VOCABULARY_SIZE, DIMENSION_COUNT)
    return np.random.default_rng(0).standard_normal(shape, np.float32)
