"""Association measures between words and their contexts: PMI and its kin."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

CONTEXT_SMOOTHING_POWER = 0.75  # Context distribution smoothing, as in word2vec's negatives.
PMI_PSEUDOCOUNT = 1  # So that one co-occurrence with a rare word is not a strong association.


def smooth_context_counts(context_counts: np.ndarray) -> np.ndarray:
    """Raise `context_counts` to `CONTEXT_SMOOTHING_POWER`, and rescale them to the same sum."""
    smoothed_counts = context_counts**CONTEXT_SMOOTHING_POWER
    return smoothed_counts * float(context_counts.sum()) / smoothed_counts.sum()


def compute_pmi(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
    pseudocount: float = 0.0,
) -> np.ndarray:
    """Return the pointwise mutual information of each entry of a co-occurrence matrix.

    Args:
        observed_counts: The count of each entry.
        word_counts: The total of each entry's row.
        context_counts: The total of each entry's column.
        total_count: The sum of the matrix.
        pseudocount: Added to the observed and the expected count, to shrink rare entries to 0.
    """
    expected_counts = word_counts * context_counts / total_count
    return np.log((observed_counts + pseudocount) / (expected_counts + pseudocount))


def compute_smoothed_pmi(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
) -> np.ndarray:
    """Return `compute_pmi` with `PMI_PSEUDOCOUNT`."""
    return compute_pmi(observed_counts, word_counts, context_counts, total_count, PMI_PSEUDOCOUNT)


def compute_ppmi(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
) -> np.ndarray:
    """Return the positive part of `compute_smoothed_pmi`."""
    return compute_smoothed_pmi(observed_counts, word_counts, context_counts, total_count).clip(0)


def compute_local_mi(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
) -> np.ndarray:
    """Return local mutual information, which is the observed count times the PMI."""
    return observed_counts * compute_pmi(observed_counts, word_counts, context_counts, total_count)


def compute_dice(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
) -> np.ndarray:
    """Return the Dice coefficient, which does not depend on `total_count`."""
    return 2 * observed_counts / (word_counts + context_counts)


def compute_log_likelihood_ratio(
    observed_counts: np.ndarray,
    word_counts: np.ndarray,
    context_counts: np.ndarray,
    total_count: float,
) -> np.ndarray:
    """Return the square root of Dunning's G², negative where a count is below expectation.

    Without the root, a few entries would dominate the norm of a vector.
    """
    contingency_table = (
        observed_counts,
        word_counts - observed_counts,
        context_counts - observed_counts,
        total_count - word_counts - context_counts + observed_counts,
    )
    margins = (word_counts, total_count - word_counts, context_counts, total_count - context_counts)
    table_term = sum(map(_compute_x_log_x, contingency_table))
    margin_term = sum(map(_compute_x_log_x, margins))
    g_squared = 2 * (table_term - margin_term + total_count * np.log(total_count))
    signs = np.sign(observed_counts - word_counts * context_counts / total_count)
    return signs * np.sqrt(np.maximum(g_squared, 0))


def _compute_x_log_x(counts: np.ndarray) -> np.ndarray:
    """Return x log x, and 0 where x is 0 or negative by rounding."""
    return counts * np.log(np.where(counts > 0, counts, 1))


class AssociationMeasure(NamedTuple):
    """A weighting of co-occurrence counts.

    Attributes:
        compute_scores: Takes the first four arguments of `compute_pmi`.
        smooths_contexts: Whether to pass the context counts through `smooth_context_counts`.
    """

    compute_scores: Callable[[np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]
    smooths_contexts: bool = False


ASSOCIATION_MEASURES = {
    "raw": AssociationMeasure(lambda observed_counts, *_: observed_counts),
    "dice": AssociationMeasure(compute_dice),
    "llr": AssociationMeasure(compute_log_likelihood_ratio),
    "mi": AssociationMeasure(compute_local_mi),
    "pmi": AssociationMeasure(compute_smoothed_pmi, smooths_contexts=True),
    "ppmi": AssociationMeasure(compute_ppmi, smooths_contexts=True),
}
