"""Permutations of dates among documents, and the permutation p-value.

Whole documents are permuted, because a word's occurrences cluster in documents.
"""

from functools import lru_cache

import numpy as np

SIGNIFICANCE_LEVEL = 0.05  # A change is reported if its p or q is below this.


def compute_p_value(observed: float, null_samples: np.ndarray, tolerance: float = 0.0) -> float:
    """Return the one-sided permutation p-value, (1 + exceedances) / (1 + permutations).

    Args:
        observed: The statistic on the true dates.
        null_samples: The statistic after each permutation.
        tolerance: A null sample this far below `observed` still counts as a tie.
    """
    exceedance_count = int((null_samples >= observed - tolerance).sum())
    return (1 + exceedance_count) / (1 + len(null_samples))


@lru_cache(maxsize=256)
def get_permutations(size: int, permutation_count: int) -> np.ndarray:
    """Return the identity and then seeded permutations: (1 + permutation_count, size)."""
    permutations = np.tile(np.arange(size, dtype=np.int32), (1 + permutation_count, 1))
    permutations[1:] = np.random.default_rng(0).permuted(permutations[1:], axis=1)
    permutations.flags.writeable = False  # Callers share the cached array.
    return permutations


def sum_by_permuted_period(
    vectors: np.ndarray,
    document_ids: np.ndarray,
    period_indexes: np.ndarray,
    period_count: int,
    permutation_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Sum occurrences by period: on the true dates, and then after each permutation.

    Args:
        vectors: (occurrences, dimensions).
        document_ids: (occurrences,).
        period_indexes: (occurrences,), constant within a document.
        period_count: The number of periods.
        permutation_count: The number of permutations, which may be 0.

    Returns:
        The sums, (1 + permutation_count, period_count, dimensions), and the occurrence counts,
        (1 + permutation_count, period_count).
    """
    order = np.argsort(document_ids, kind="stable")
    _, starts, counts = np.unique(document_ids[order], return_index=True, return_counts=True)
    document_count = len(starts)
    document_sums = np.add.reduceat(vectors[order], starts)
    # The counts are an extra column, so that one matrix product gives both results.
    document_totals = np.column_stack([document_sums, counts]).astype(np.float32)

    document_periods = period_indexes[order][starts]
    permuted_periods = document_periods[get_permutations(document_count, permutation_count)]
    # (1 + permutation_count, period_count, documents)
    membership = permuted_periods[:, None] == np.arange(period_count)[:, None]
    totals = membership.reshape(-1, document_count).astype(np.float32) @ document_totals
    totals = totals.reshape(1 + permutation_count, period_count, -1)
    return totals[..., :-1], totals[..., -1]


def permute_document_periods(document_sizes: np.ndarray, period_sizes: np.ndarray) -> np.ndarray:
    """Assign documents to periods in a permuted order, so that each period keeps its size.

    Args:
        document_sizes: The token count of each document.
        period_sizes: The token count of each period. Both arrays have the same sum.

    Returns:
        The new period index of each document.
    """
    _, order = get_permutations(len(document_sizes), 1)
    midpoints = np.empty(len(document_sizes))
    midpoints[order] = document_sizes[order].cumsum() - document_sizes[order] / 2
    return period_sizes.cumsum().searchsorted(midpoints)
