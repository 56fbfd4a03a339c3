"""The two ways to pool a term's occurrence vectors over time: period means and a yearly curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.embeddings.base import MIN_OCCURRENCES, OccurrenceEmbeddings
from yearbert.modeling.yearly_curves import fit_yearly_curves
from yearbert.stats.linalg import l2_normalize
from yearbert.stats.permutation import sum_by_permuted_period
from yearbert.text.periods import Period, find_period_indexes

# A year of a curve is reported only with this many occurrences within this distance.
MIN_SUPPORT_OCCURRENCES = 5
SUPPORT_RADIUS = 0.05  # In time coordinates.


class OccurrencePooling(Protocol):
    """Estimates a term's embedding in each of `periods`, from a sample of its occurrences."""

    @property
    def periods(self) -> Sequence[Period]: ...

    @property
    def sampling_periods(self) -> Sequence[Period]:
        """The periods that each need a sample of occurrences."""

    def find_supported_periods(self, occurrence_counts: np.ndarray) -> np.ndarray:
        """Return a mask of the `periods` that have enough occurrences for an embedding."""

    def pool_occurrences(self, sample: OccurrenceEmbeddings, permutation_count: int) -> np.ndarray:
        """Return unit vectors, (1 + permutation_count, periods, dimensions), true dates first."""


@dataclass(frozen=True)
class PeriodMeanPooling:
    """Averages the occurrences of each period independently."""

    corpus: Corpus
    periods: Sequence[Period]

    @property
    def sampling_periods(self) -> Sequence[Period]:
        return self.periods

    def find_supported_periods(self, occurrence_counts: np.ndarray) -> np.ndarray:
        return occurrence_counts >= MIN_OCCURRENCES

    def pool_occurrences(self, sample: OccurrenceEmbeddings, permutation_count: int) -> np.ndarray:
        years = self.corpus.find_years(sample.spans.starts)
        document_ids = self.corpus.find_documents(sample.spans.starts)
        period_indexes = find_period_indexes(self.periods, years)
        sums, counts = sum_by_permuted_period(
            sample.vectors, document_ids, period_indexes, len(self.periods), permutation_count
        )
        return np.where(counts[..., None] > 0, l2_normalize(sums), np.nan)


@dataclass(frozen=True)
class YearlyCurvePooling:
    """Fits one smooth curve through all occurrences. `periods` are consecutive single years."""

    corpus: Corpus
    periods: Sequence[Period]

    @property
    def sampling_periods(self) -> Sequence[Period]:
        return [Period(self.periods[0].first, self.periods[-1].last)]

    def find_supported_periods(self, occurrence_counts: np.ndarray) -> np.ndarray:
        coordinates = self.corpus.timeline.normalize_years(self._list_years())
        is_within_radius = np.abs(coordinates[:, None] - coordinates) <= SUPPORT_RADIUS
        has_support = is_within_radius @ occurrence_counts >= MIN_SUPPORT_OCCURRENCES
        return (occurrence_counts > 0) & has_support & (occurrence_counts.sum() >= MIN_OCCURRENCES)

    def pool_occurrences(self, sample: OccurrenceEmbeddings, permutation_count: int) -> np.ndarray:
        years = self.corpus.find_years(sample.spans.starts)
        document_ids = self.corpus.find_documents(sample.spans.starts)
        timeline = self.corpus.timeline
        return fit_yearly_curves(
            sample.vectors, years, document_ids, timeline, self._list_years(), permutation_count
        )

    def _list_years(self) -> np.ndarray:
        return np.array([period.first for period in self.periods])
