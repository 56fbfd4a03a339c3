"""The diversity of a slot's fillers in each period, rarefied to equal sample sizes."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from yearbert.stats.permutation import compute_p_value

PERMUTATION_COUNT = 199
DIVERSITY_MEASURES = ("types", "hapaxes", "spread")
_EPSILON = 1e-9


class FillerOccurrences(NamedTuple):
    """The occurrences of one construction. Each array is (occurrences,)."""

    filler_indexes: np.ndarray
    document_ids: np.ndarray
    period_indexes: np.ndarray

    def select_periods(self, period_indexes: np.ndarray) -> FillerOccurrences:
        """Keep the occurrences in the ascending `period_indexes`, and renumber those from 0."""
        keep_mask = np.isin(self.period_indexes, period_indexes)
        return FillerOccurrences(
            self.filler_indexes[keep_mask],
            self.document_ids[keep_mask],
            period_indexes.searchsorted(self.period_indexes[keep_mask]),
        )


class Productivity(NamedTuple):
    """The `DIVERSITY_MEASURES` of one construction, and their trends.

    Attributes:
        sample_size: The number of occurrences that each period was rarefied to.
        diversity: (periods, measures).
        rises: (measures,), the fitted change from the first period to the last, as a fraction of
            the mean. NaN if there is one period.
        p_values: (measures,), two-sided. NaN if there is one period.
    """

    sample_size: int
    diversity: np.ndarray
    rises: np.ndarray
    p_values: np.ndarray


def compute_rarefied_diversity(
    counts: np.ndarray, vectors: np.ndarray, sample_size: int
) -> np.ndarray:
    """Return the expected `DIVERSITY_MEASURES` of a sample that is drawn without replacement.

    Spread is the mean cosine distance between two of the sample's types.

    Args:
        counts: (periods, fillers).
        vectors: (fillers, dimensions), of length 1, or 0 for a filler without an embedding.
        sample_size: At most the smallest row total of `counts`.

    Returns:
        (periods, measures).
    """
    # The hypergeometric probabilities that a filler is drawn at least once, and exactly once.
    totals = counts.sum(axis=1, keepdims=True)
    log_sample_count = _compute_log_binomial(totals, sample_size)
    other_counts = totals - counts
    absence = np.exp(_compute_log_binomial(other_counts, sample_size) - log_sample_count)
    presence = 1 - absence
    log_remainder_counts = _compute_log_binomial(other_counts, sample_size - 1)
    single_draw = counts * np.exp(log_remainder_counts - log_sample_count)
    spread = _compute_mean_pairwise_distance(vectors, weights=presence * vectors.any(axis=1))
    return np.column_stack([presence.sum(axis=1), single_draw.sum(axis=1), spread])


def _compute_log_binomial(n: np.ndarray, k: int) -> np.ndarray:
    log_coefficients = gammaln(n + 1) - gammaln(k + 1) - gammaln((n - k).clip(0) + 1)
    return np.where(n >= k, log_coefficients, -np.inf)


def _compute_mean_pairwise_distance(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average over pairs of distinct unit `vectors`, for each row of `weights`, in linear time."""
    sums = weights.astype(np.float32) @ vectors
    # The square of a sum includes the pair of each vector with itself.
    self_pair_weights = (weights**2).sum(axis=1)
    pair_weights = weights.sum(axis=1) ** 2 - self_pair_weights
    mean_similarities = (np.vecdot(sums, sums) - self_pair_weights) / pair_weights.clip(_EPSILON)
    return np.where(pair_weights > _EPSILON, 1 - mean_similarities, 0)


def measure_productivity(
    occurrences: FillerOccurrences, vectors: np.ndarray, max_sample_size: int
) -> Productivity:
    """Measure diversity by period, and test its linear trend by permuting the documents' dates.

    Args:
        occurrences: The fillers of one construction, with at least one in every period.
        vectors: (fillers, dimensions). See `compute_rarefied_diversity`.
        max_sample_size: The sample size, unless a period has fewer occurrences.
    """
    period_count = occurrences.period_indexes.max() + 1
    filler_count = len(vectors)

    def rarefy_periods(period_indexes: np.ndarray) -> tuple[int, np.ndarray]:
        bin_indexes = period_indexes * filler_count + occurrences.filler_indexes
        flat_counts = np.bincount(bin_indexes, minlength=period_count * filler_count)
        counts = flat_counts.reshape(period_count, filler_count)
        size = min(max_sample_size, int(counts.sum(axis=1).min()))
        return size, compute_rarefied_diversity(counts, vectors, size)

    sample_size, diversity = rarefy_periods(occurrences.period_indexes)
    if period_count < 2:
        undefined = np.full(len(DIVERSITY_MEASURES), np.nan)
        return Productivity(sample_size, diversity, rises=undefined, p_values=undefined)

    _, first_indexes, document_indexes = np.unique(
        occurrences.document_ids, return_index=True, return_inverse=True
    )
    document_periods = occurrences.period_indexes[first_indexes]
    null_diversities = []
    # Drawn one at a time: a frequent construction has too many documents to store them all.
    rng = np.random.default_rng(0)
    for _ in range(PERMUTATION_COUNT):
        _, null_diversity = rarefy_periods(rng.permutation(document_periods)[document_indexes])
        null_diversities.append(null_diversity)

    rises = _fit_relative_rises(diversity)
    null_rises = _fit_relative_rises(np.array(null_diversities))  # (permutations, measures)
    p_values = [
        compute_p_value(abs(rise), np.abs(null_samples), tolerance=_EPSILON)
        for rise, null_samples in zip(rises, null_rises.T, strict=True)
    ]
    return Productivity(sample_size, diversity, rises, np.array(p_values))


def _fit_relative_rises(diversity: np.ndarray) -> np.ndarray:
    """Fit least-squares slopes to `diversity`, (..., periods, measures), over a unit time span."""
    times = np.linspace(-0.5, 0.5, diversity.shape[-2])
    # Relative to the mean, because a permutation can force a smaller sample size.
    relative_diversity = diversity / diversity.mean(axis=-2, keepdims=True).clip(_EPSILON)
    return times @ relative_diversity / (times @ times)
