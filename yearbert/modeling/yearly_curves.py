"""Smooth a term's occurrence vectors into one embedding per year."""

import numpy as np

from yearbert.stats.linalg import l2_normalize
from yearbert.stats.permutation import sum_by_permuted_period
from yearbert.stats.smoothing import smooth_curve
from yearbert.text.timeline import Timeline

DOCUMENT_CORRELATION = 0.04  # The intraclass correlation of a term's occurrences in one document.


def fit_yearly_curves(
    vectors: np.ndarray,
    years: np.ndarray,
    document_ids: np.ndarray,
    timeline: Timeline,
    query_years: np.ndarray,
    permutation_count: int = 0,
) -> np.ndarray:
    """Average the occurrences in each bin of `timeline`, and smooth the means over time.

    Args:
        vectors: (occurrences, dimensions), of length 1.
        years: (occurrences,).
        document_ids: (occurrences,).
        timeline: The time axis.
        query_years: The years at which to evaluate the curve.
        permutation_count: How often to refit with the dates permuted among documents.

    Returns:
        Unit vectors, (1 + permutation_count, query years, dimensions). The true dates are first.
    """
    occupied_bins, bin_indexes = np.unique(timeline.find_bin_indexes(years), return_inverse=True)
    _, document_indexes, document_sizes = np.unique(
        document_ids, return_inverse=True, return_counts=True
    )
    scaled_vectors = vectors * vectors.shape[1] ** 0.5  # About unit variance per dimension.
    # The last column counts the other occurrences in the same document, and is averaged too.
    columns = np.column_stack([scaled_vectors, document_sizes[document_indexes] - 1])
    sums, counts = sum_by_permuted_period(
        columns, document_ids, bin_indexes, len(occupied_bins), permutation_count
    )
    means = sums / counts[..., None]  # (1 + permutation_count, bins, dimensions + 1)
    design_effects = 1 + DOCUMENT_CORRELATION * means[..., -1]
    effective_sample_sizes = counts / design_effects

    bin_coordinates = timeline.bin_coordinates[occupied_bins]
    query_coordinates = timeline.normalize_years(query_years)
    curves = smooth_curve(
        means[..., :-1], effective_sample_sizes, bin_coordinates, query_coordinates
    )
    return l2_normalize(curves.astype(np.float32))
