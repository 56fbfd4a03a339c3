"""Periods and the timeline."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.properties import seeded
from yearbert.text.periods import Period, split_into_periods
from yearbert.text.timeline import Timeline


@pytest.mark.parametrize(
    ("years", "expected"),
    [
        ("1850-1899", (1850, 1899)),
        ("1850-99", (1850, 1899)),
        ("1850s", (1850, 1859)),
        ("1850s to 1870s", (1850, 1879)),
        (1893, (1893, 1893)),
        ((1850, 1860), (1850, 1860)),
    ],
)
def test_period_is_parsed_from_each_spelling(years, expected):
    assert Period.parse(years) == expected


@seeded
@given(
    st.dictionaries(st.integers(1800, 1900), st.integers(1, 10**6), min_size=2), st.integers(2, 9)
)
def test_periods_partition_the_years(word_counts, max_count):
    periods = split_into_periods(word_counts, max_count)
    assert 2 <= len(periods) <= max_count
    for year in word_counts:
        assert sum(first <= year <= last for first, last in periods) == 1


def test_periods_have_equal_word_counts():
    word_counts = {1850: 30, 1860: 10, 1870: 10, 1880: 10}
    assert split_into_periods(word_counts, 2) == [(1850, 1850), (1860, 1880)]


def test_outlier_year_does_not_compress_the_timeline():
    timeline = Timeline([1093, *range(1850, 1951)])
    assert timeline.normalize_years(1850) < 0.1


@pytest.mark.parametrize(
    "years",
    ["1850-1899", " 1850 \u2013 1899 ", "1850-99", "1850 TO 1899", "1850s-1890s", (1850, 1899)],
)
def test_range_spellings_parse_to_the_same_period(years):
    assert Period.parse(years) == Period(1850, 1899)
