"""A corpus view that is partitioned into periods, for fitting a static method."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
lazy from scipy import sparse

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import MIN_OCCURRENCES
from yearbert.embeddings.static.tokens import TokenSequence
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period
lazy from yearbert.embeddings.static.cooccurrence import (
    CooccurrenceMatrix,
    apply_association_measure,
    count_cooccurrences,
)

MAX_VOCABULARY_SIZE = 200_000
MAX_THREADS = 4  # Each holds the text of one period in memory.
_COOCCURRENCES = Artifact("cooccurrences", version=1)


class TimeSlicedCorpus:
    """The tokens and the co-occurrence matrix of each period.

    Attributes:
        view: The text, with true or permuted dates.
        periods: Sorted and disjoint.
        vocabulary_size: Only the word ids below this get vectors.
    """

    def __init__(self, view: CorpusView, periods: Sequence[Period]) -> None:
        self.view = view
        self.periods = list(periods)
        self.vocabulary_size = _compute_vocabulary_size(view.corpus)

    def read_tokens(self, period: Period) -> TokenSequence:
        """Return the text of `period`."""
        return TokenSequence.from_excerpts(self.view.corpus, self.view.find_excerpts(period))

    def map_periods[T](self, function: Callable[[Period], T]) -> list[T]:
        """Call `function` on each period, in parallel threads."""
        return map_in_threads(function, self.periods)

    def get_cooccurrences(self, period: Period, measure_name: str = "ppmi") -> CooccurrenceMatrix:
        """Load or count the matrix of `period`, weighted by the measure `measure_name`."""
        arrays = self.view.get_cached_arrays(
            _COOCCURRENCES,
            (period, measure_name),
            lambda: self._compute_cooccurrences(period, measure_name),
        )
        shape = (len(arrays["word_ids"]), len(arrays["context_counts"]))
        return CooccurrenceMatrix(
            word_ids=arrays["word_ids"],
            counts=arrays["counts"],
            scores=sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape),
            context_counts=arrays["context_counts"],
        )

    def _compute_cooccurrences(self, period: Period, measure_name: str) -> Arrays:
        tokens = self.read_tokens(period)
        word_counts = tokens.count_words(self.vocabulary_size)
        word_ids = np.flatnonzero(word_counts >= MIN_OCCURRENCES)
        cooccurrence_counts = count_cooccurrences(tokens, self.vocabulary_size)
        context_counts = cooccurrence_counts.sum(axis=0, dtype=float)
        scores = apply_association_measure(
            cooccurrence_counts[word_ids], context_counts, measure_name
        )
        return {
            "word_ids": word_ids,
            "counts": word_counts[word_ids],
            "data": scores.data,
            "indices": scores.indices,
            "indptr": scores.indptr,
            "context_counts": context_counts,
        }


def map_in_threads[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return `function` of each of `items`, computed on up to `MAX_THREADS` threads."""
    with ThreadPoolExecutor(min(MAX_THREADS, os.process_cpu_count() or 1)) as executor:
        return list(executor.map(function, items))


def _compute_vocabulary_size(corpus: Corpus) -> int:
    # Word ids are in order of frequency, so the frequent words are a prefix of the vocabulary.
    # In a corpus of ngrams, `word_counts` ignores the match counts and so cannot exclude a word.
    if corpus.ngrams:
        size = len(corpus.vocabulary)
    else:
        size = int((corpus.word_counts >= MIN_OCCURRENCES).sum())
    return max(1, min(size, MAX_VOCABULARY_SIZE))
