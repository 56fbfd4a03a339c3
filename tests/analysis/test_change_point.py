"""Change point detection on plain arrays."""

import numpy as np
import pytest

from yearbert.analysis.change_point import compute_change_point_statistic, find_change_point
from yearbert.text.periods import Period

YEARS = np.arange(1900, 1920)
PERIODS = [Period(year, year) for year in YEARS.tolist()]
COUNTS = np.full(len(YEARS), 20)


def create_step_embeddings(change_year):
    """Return unit vectors that turn by a right angle in `change_year`."""
    return np.where(YEARS[:, None] < change_year, [1.0, 0.0], [0.0, 1.0])


def test_change_point_is_the_first_year_after_a_step():
    assert find_change_point(create_step_embeddings(1907), COUNTS, PERIODS) == 1907


def test_change_point_within_a_gap_is_its_midpoint():
    embeddings = create_step_embeddings(1905)
    embeddings[Period(1905, 1910).contains_years(YEARS)] = np.nan
    assert find_change_point(embeddings, COUNTS, PERIODS) == 1908


def test_outlier_with_few_occurrences_at_the_boundary_is_no_change_point():
    embeddings = create_step_embeddings(1907)
    embeddings[0] = [-1.0, 0.0]
    counts = COUNTS.copy()
    counts[0] = 2
    assert find_change_point(embeddings, counts, PERIODS) == 1907


def test_statistic_finds_a_change_point_for_each_permutation():
    change_years = [1903, 1915, 2000]
    embeddings = np.array([create_step_embeddings(year) for year in change_years])
    assert compute_change_point_statistic(embeddings, COUNTS) == pytest.approx([1, 1, 0])
