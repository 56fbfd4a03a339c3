"""The embedder of the count-based methods, whose vectors are rows of association scores."""

from dataclasses import replace

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.static.cooccurrence import (
    CooccurrenceMatrix,
    apply_association_measure,
    count_term_cooccurrences,
)
from yearbert.embeddings.static.embedder import TrainableEmbedder
from yearbert.embeddings.static.fitted import FittedModel
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.text.periods import Period

DIMENSION_COUNT = 2000  # The leading columns, which belong to the most frequent context words.


class SparseCountEmbedder(TrainableEmbedder[CooccurrenceMatrix]):
    """All periods have the same columns, so their vectors need no alignment."""

    def __init__(self, view: CorpusView, measure_name: str) -> None:
        """Open the method of `measure_name`, a key of `ASSOCIATION_MEASURES`."""
        super().__init__(view, cache_key=measure_name)
        self._measure_name = measure_name

    def fit_spaces(self, slices: TimeSlicedCorpus) -> list[CooccurrenceMatrix]:
        def truncate_columns(period: Period) -> CooccurrenceMatrix:
            matrix = slices.get_cooccurrences(period, self._measure_name)
            return replace(matrix, scores=matrix.scores[:, :DIMENSION_COUNT])

        return slices.map_periods(truncate_columns)

    def infer_vector(
        self, occurrences: Spans, model: FittedModel[CooccurrenceMatrix], period_index: int
    ) -> np.ndarray:
        """Count and weight the term's contexts exactly as those of a word."""
        counts = count_term_cooccurrences(self.view.corpus, occurrences)
        context_counts = model.spaces[period_index].context_counts
        scores = apply_association_measure(counts, context_counts, self._measure_name)
        return scores.toarray()[0, :DIMENSION_COUNT]
