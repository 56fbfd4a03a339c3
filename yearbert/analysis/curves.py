"""A curve of cosine distances over time: what `drift` reports, with or without `versus`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from yearbert.embeddings.base import TermEmbeddings
from yearbert.text.periods import Period
from yearbert.text.terms import Term

DECIMAL_DIGITS = 6


class NullBand(NamedTuple):
    """The range of distances that permuted dates give. Both bounds are (periods,)."""

    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, kw_only=True)
class DistanceCurve:
    """One term's distance from a reference, by one method.

    Attributes:
        embeddings: The term in each of `periods`.
        distances: (periods,), NaN where the term or its reference has too few occurrences.
        null_band: None if the method has no null distribution for the term.
        reference_label: The years of the reference, as the table names them.
    """

    term: Term
    method_name: str
    periods: Sequence[Period]
    embeddings: TermEmbeddings
    distances: np.ndarray
    null_band: NullBand | None
    reference_label: str

    def to_table(self) -> pd.DataFrame:
        """Return a row per period."""
        band = self.null_band
        table = pd.DataFrame(
            {
                "term": self.term.label,
                "method": self.method_name,
                "year": [period.middle_year for period in self.periods],
                "distance": self.distances.astype(float),
                "uses": self.embeddings.occurrence_counts,
                "first_year": [period.first for period in self.periods],
                "last_year": [period.last for period in self.periods],
                "basis": self.embeddings.embedding_kind,
                "low": band.low.astype(float) if band else np.nan,
                "high": band.high.astype(float) if band else np.nan,
                "reference": self.reference_label,
            }
        )
        return table.round(DECIMAL_DIGITS)


def find_reference_index(
    embeddings: TermEmbeddings, periods: Sequence[Period], reference_year: int | None
) -> int | None:
    """Return the period nearest to `reference_year` in which the term has an embedding.

    Returns:
        An index into `periods`, or None if there is no reference year or no such period.
    """
    valid_indexes = np.flatnonzero(embeddings.valid_mask).tolist()
    if reference_year is None or not valid_indexes:
        return None

    def compute_gap_in_years(index: int) -> int:
        return max(periods[index].first - reference_year, reference_year - periods[index].last)

    return min(valid_indexes, key=compute_gap_in_years)
