"""The word vectors of one period."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yearbert.stats.linalg import l2_normalize

# Vectors are centered and aligned on frequent words, the anchors, because rare words are noisy.
MIN_ANCHOR_OCCURRENCES = 50
MIN_ANCHOR_COUNT = 500


@dataclass(frozen=True, eq=False)
class PeriodVectors(ABC):
    """A matrix, dense or sparse, with a row for each word that is frequent enough in a period.

    Attributes:
        word_ids: (words,), ascending.
        counts: (words,), the occurrences of each word in the period.
    """

    word_ids: np.ndarray
    counts: np.ndarray

    @property
    @abstractmethod
    def dimension_count(self) -> int:
        """The length of a vector."""

    @abstractmethod
    def get_vector(self, row: int) -> np.ndarray:
        """Return one row as a dense vector."""

    @cached_property
    def anchor_rows(self) -> np.ndarray:
        """The rows of the anchor words, most frequent first."""
        frequent_word_count = int((self.counts >= MIN_ANCHOR_OCCURRENCES).sum())
        anchor_count = max(MIN_ANCHOR_COUNT, frequent_word_count)
        return np.argsort(-self.counts, kind="stable")[:anchor_count]

    def find_rows(self, word_ids: np.ndarray) -> np.ndarray:
        """Return the row of each of `word_ids`, or -1 if it has none."""
        if not len(self.word_ids):
            return np.full(len(word_ids), -1)
        rows = self.word_ids.searchsorted(word_ids).clip(max=len(self.word_ids) - 1)
        return np.where(self.word_ids[rows] == word_ids, rows, -1)

    def with_vectors(self, vectors: np.ndarray) -> WordVectors:
        """Return the same words with the dense `vectors`, (words, dimensions)."""
        return WordVectors(self.word_ids, self.counts, vectors)


@dataclass(frozen=True, eq=False)
class WordVectors(PeriodVectors):
    """Dense vectors."""

    vectors: np.ndarray  # (words, dimensions)

    @property
    def dimension_count(self) -> int:
        return self.vectors.shape[1]

    def get_vector(self, row: int) -> np.ndarray:
        return self.vectors[row]

    def center_and_normalize(self) -> WordVectors:
        """Return unit vectors without the anchors' mean direction, which carries no meaning."""
        vectors = l2_normalize(self.vectors)
        anchor_mean = vectors[self.anchor_rows].sum(axis=0) / max(1, len(self.anchor_rows))
        return self.with_vectors(l2_normalize(vectors - anchor_mean).astype(np.float32))
