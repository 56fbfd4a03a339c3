"""Slices of time with their word counts, and logistic trends of frequency over them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from yearbert.corpus.view import CorpusView
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.stats.regression import LogisticFit, fit_logistic_regression
from yearbert.text.periods import Period

PER_MILLION = 1e6
MIN_TREND_OCCURRENCES = 20  # For a word that the user did not name.
MAX_SLICE_YEARS = 100
DECADE_YEARS = 10
MIN_DECADE_COUNT = 4  # With fewer decades, the default slice is one year.


class FrequencyTrends(NamedTuple):
    """Linear and quadratic trends in the log odds of some terms."""

    occurrence_counts: np.ndarray  # (terms, slices)
    linear: LogisticFit
    quadratic: LogisticFit

    def to_table(self) -> pd.DataFrame:
        """Return a row per term."""
        return pd.DataFrame(
            {
                "slope": self.linear.leading_coefficients,
                "curvature": self.quadratic.leading_coefficients,
                "pseudo_r2": self.linear.pseudo_r2,
                "curved_pseudo_r2": self.quadratic.pseudo_r2,
                "uses": self.occurrence_counts.sum(axis=1),
            }
        )


@dataclass(frozen=True, eq=False)
class YearSlices:
    """Calendar intervals of equal length, each clipped to its years with text.

    Attributes:
        slice_years: The length of an interval.
        periods: The intervals that have text.
        word_counts: (slices,), the denominator of each slice's frequencies.
    """

    slice_years: int
    periods: list[Period]
    word_counts: np.ndarray

    @classmethod
    def from_view(cls, view: CorpusView, slice_years: int | None) -> Self:
        """Slice the years of `view`. None selects decades, or years if there are few decades.

        Raises:
            YearbertError: `slice_years` is out of range, or all text lies in one slice.
        """
        years, year_word_counts = np.array(sorted(view.word_counts_by_year.items())).T
        if slice_years is None:
            decade_count = len(np.unique(years // DECADE_YEARS))
            slice_years = DECADE_YEARS if decade_count >= MIN_DECADE_COUNT else 1
        check_range(format_option("slice_years"), slice_years, 1, MAX_SLICE_YEARS)

        _, first_indexes, slice_indexes = np.unique(
            years // slice_years, return_index=True, return_inverse=True
        )
        periods = [
            Period(int(years_in_slice[0]), int(years_in_slice[-1]))
            for years_in_slice in np.split(years, first_indexes[1:])
        ]
        if len(periods) < 2:
            raise YearbertError(
                f"All that text lies in one slice of time, {periods[0]}. Take more years, or a "
                f"smaller {format_option('slice_years')}."
            )
        return cls(slice_years, periods, np.bincount(slice_indexes, year_word_counts))

    def compute_per_million(self, occurrence_counts: np.ndarray) -> np.ndarray:
        """Convert `occurrence_counts`, (..., slices), to occurrences per million words."""
        return PER_MILLION * occurrence_counts / self.word_counts

    def fit_trends(self, occurrence_counts: np.ndarray) -> FrequencyTrends:
        """Fit both trends to each row of `occurrence_counts`, (terms, slices)."""
        midpoints = np.mean(self.periods, axis=1)
        return FrequencyTrends(
            occurrence_counts,
            linear=fit_logistic_regression(occurrence_counts, self.word_counts, midpoints, 1),
            quadratic=fit_logistic_regression(occurrence_counts, self.word_counts, midpoints, 2),
        )
