"""Ranges of years, and partitions of a corpus into them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from yearbert.errors import YearbertError

type Years = str | int | tuple[int, int]

_YEAR_RANGE = re.compile(
    r"(?P<first>\d{4})(?P<first_is_decade>s)?"
    r"(?:\s*(?:[-\u2010-\u2015:/]+|\.\.|to)\s*(?P<last>\d{4}|\d\d)(?P<last_is_decade>s)?)?"
)


class Period(NamedTuple):
    """A range of years, both ends included."""

    first: int
    last: int

    @classmethod
    def parse(cls, years: Years) -> "Period":
        """Parse "1850-1899", "1850-99", "1850s", 1893 or a pair of years.

        Raises:
            YearbertError: `years` is not a range, or its last year precedes its first.
        """
        text = "-".join(str(year) for year in np.ravel(years))
        match = _YEAR_RANGE.fullmatch(text.strip().lower())
        if not match:
            raise YearbertError(f"'{text}' is no range of years. Write it like 1850-1899.")

        first_year = int(match["first"])
        if match["last"]:
            omitted_digits = match["first"][: 4 - len(match["last"])]
            last_year = int(omitted_digits + match["last"])
            ends_with_decade = match["last_is_decade"]
        else:
            last_year = first_year
            ends_with_decade = match["first_is_decade"]
        if ends_with_decade:
            last_year += 9

        if first_year > last_year:
            raise YearbertError(f"The range '{text}' runs backwards. Put the earlier year first.")
        return cls(first_year, last_year)

    @property
    def middle_year(self) -> int:
        return (self.first + self.last) // 2

    def contains_years(self, years: np.ndarray) -> np.ndarray:
        """Return a boolean mask of the `years` that lie in this period."""
        return (years >= self.first) & (years <= self.last)

    def clip_to_years(self, years_with_text: Iterable[int]) -> "Period":
        """Shrink this period so that both of its ends are among `years_with_text`.

        Raises:
            YearbertError: None of `years_with_text` lies in this period.
        """
        years = sorted(years_with_text)
        contained_years = [year for year in years if self.first <= year <= self.last]
        if not contained_years:
            raise YearbertError(
                f"There is no text from {self}. It runs from {years[0]} to {years[-1]}."
            )
        return Period(contained_years[0], contained_years[-1])

    def to_columns(self) -> dict[str, int]:
        """Return the columns that identify this period in a result's table."""
        return {"year": self.middle_year, "first_year": self.first, "last_year": self.last}

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}\u2013{self.last}"


def find_period_indexes(periods: Sequence[Period], years: np.ndarray) -> np.ndarray:
    """Return the index of each year's period, or -1. `periods` are sorted and disjoint."""
    first_years, last_years = np.array(periods).T
    indexes = np.searchsorted(first_years, years, side="right") - 1
    return np.where(years <= last_years[indexes], indexes, -1)


def split_into_periods(weight_by_year: Mapping[int, float], max_count: int) -> list[Period]:
    """Partition the years into at most `max_count` periods of about equal total weight.

    Each period starts and ends on a key of `weight_by_year`. Two keys give two periods.
    """
    years = sorted(weight_by_year)
    if len(years) == 1:
        return [Period(years[0], years[0])]
    cumulative_weights = np.cumsum([weight_by_year[year] for year in years])
    quantiles = cumulative_weights[-1] * np.arange(1, max_count) / max_count
    boundaries = {int(np.abs(cumulative_weights[:-1] - value).argmin()) for value in quantiles}
    last_indexes = [*sorted(boundaries), len(years) - 1]
    first_indexes = [0, *(index + 1 for index in last_indexes[:-1])]
    return [
        Period(years[first_index], years[last_index])
        for first_index, last_index in zip(first_indexes, last_indexes, strict=True)
    ]


def split_by_occurrences(
    years: np.ndarray, occurrence_counts: np.ndarray, max_count: int
) -> list[Period]:
    """Partition `years` for one term, given its `occurrence_counts` in each.

    A year weighs the square root of its count, so that one burst does not take every period.
    """
    weights = occurrence_counts**0.5
    weight_by_year = {
        year: weight
        for year, weight in zip(years.tolist(), weights.tolist(), strict=True)
        if weight
    }
    return split_into_periods(weight_by_year, max_count)
