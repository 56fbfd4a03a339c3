"""A fitted static model: the vectors of all periods, indexed by word."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.embeddings.static.word_vectors import PeriodVectors
from yearbert.stats.linalg import l2_normalize


class WordEmbeddings(NamedTuple):
    """One word or phrase in each period."""

    vectors: np.ndarray  # (periods, dimensions), each a unit vector or NaN.
    counts: np.ndarray  # (periods,)

    @property
    def valid_mask(self) -> np.ndarray:
        """(periods,), true where there is a vector."""
        return ~np.isnan(self.vectors[:, 0])


class FittedModel[Space: PeriodVectors]:
    """The `spaces` that a method fitted to `slices`, one for each period."""

    def __init__(self, slices: TimeSlicedCorpus, spaces: Sequence[Space]) -> None:
        self.slices = slices
        self.spaces = spaces
        self.dimension_count = spaces[0].dimension_count

    def embed_word(self, word_id: int | None) -> WordEmbeddings:
        """Look up a word. A period that has no vector for it gets NaN and a count of 0.

        Args:
            word_id: None stands for a term that is not a single word.
        """
        period_count = len(self.spaces)
        vectors = np.full((period_count, self.dimension_count), np.nan, np.float32)
        counts = np.zeros(period_count, np.int64)
        if word_id is None or word_id >= self.slices.vocabulary_size:
            return WordEmbeddings(vectors, counts)

        for period_index, row in enumerate(self._rows_by_word[word_id].tolist()):
            if row < 0:
                continue
            space = self.spaces[period_index]
            vector = space.get_vector(row)
            if vector.any():
                vectors[period_index] = vector
                counts[period_index] = space.counts[row]
        return WordEmbeddings(l2_normalize(vectors), counts)

    @cached_property
    def _rows_by_word(self) -> np.ndarray:
        """(vocabulary, periods), the row of each word in each space, or -1."""
        word_ids = np.arange(self.slices.vocabulary_size)
        return np.column_stack([space.find_rows(word_ids) for space in self.spaces])
