"""Locate a single change point in a sequence of embeddings, and measure the change across it."""

from collections.abc import Sequence

import numpy as np

from yearbert.embeddings.base import MIN_OCCURRENCES
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.text.periods import Period

MIN_SEGMENT_FRACTION = 0.03  # Of a term's occurrences, on each side of a change point.


def find_change_point(
    embeddings: np.ndarray, occurrence_counts: np.ndarray, periods: Sequence[Period]
) -> int:
    """Return the year at which a term's embedding moves fastest.

    Args:
        embeddings: (periods, dimensions). At least two rows are valid, and the others are NaN.
        occurrence_counts: (periods,).
        periods: The years of each row.

    Returns:
        The year midway between the two valid periods on either side of the change point.
    """
    valid_indexes = _find_valid_indexes(embeddings)
    step = _find_steepest_step(embeddings[valid_indexes], occurrence_counts, valid_indexes)
    period_before = periods[valid_indexes[step]]
    period_after = periods[valid_indexes[step + 1]]
    return (period_before.last + period_after.first + 1) // 2


def compute_change_point_statistic(
    embeddings: np.ndarray, occurrence_counts: np.ndarray
) -> np.ndarray:
    """Return the cosine distance between the mean embeddings before and after the change point.

    The change point is located separately in each permutation, so the null accounts for the search.

    Args:
        embeddings: (..., periods, dimensions), NaN in periods without an embedding.
        occurrence_counts: (periods,), the weights of the means.
    """
    valid_indexes = _find_valid_indexes(embeddings)
    valid_embeddings = embeddings[..., valid_indexes, :]
    steps = _find_steepest_step(valid_embeddings, occurrence_counts, valid_indexes)
    is_before = np.arange(len(valid_indexes)) <= steps[..., None]  # (..., valid periods)

    def sum_segment(segment_mask: np.ndarray) -> np.ndarray:
        weights = np.where(segment_mask, occurrence_counts[valid_indexes], 0)
        return (weights[..., None, :] @ valid_embeddings)[..., 0, :]

    return compute_cosine_distance(sum_segment(is_before), sum_segment(~is_before))


def _find_valid_indexes(embeddings: np.ndarray) -> np.ndarray:
    """Return the periods that are not NaN. All permutations have the same ones."""
    first_sequence = embeddings.reshape(-1, *embeddings.shape[-2:])[0]
    return np.flatnonzero(~np.isnan(first_sequence[:, 0]))


def _find_steepest_step(
    valid_embeddings: np.ndarray, occurrence_counts: np.ndarray, valid_indexes: np.ndarray
) -> np.ndarray:
    """Return the i for which the embedding moves fastest from valid period i to i + 1.

    Args:
        valid_embeddings: (..., valid periods, dimensions).
        occurrence_counts: (periods,).
        valid_indexes: (valid periods,), the index of each among all periods.
    """
    valid_counts = occurrence_counts[valid_indexes]
    counts_before = valid_counts.cumsum()[:-1]
    smaller_segment_sizes = np.minimum(counts_before, valid_counts.sum() - counts_before)
    min_segment_size = max(MIN_OCCURRENCES, MIN_SEGMENT_FRACTION * occurrence_counts.sum())
    # If no split leaves that many on both sides, only the most balanced one is a candidate.
    is_candidate = smaller_segment_sizes >= min(min_segment_size, smaller_segment_sizes.max())

    step_lengths = np.linalg.norm(np.diff(valid_embeddings, axis=-2), axis=-1)
    speeds = step_lengths / np.diff(valid_indexes)
    return np.where(is_candidate, speeds, -1).argmax(axis=-1)
