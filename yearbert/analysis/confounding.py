"""Detect a change between two periods that is confounded with a change in the mix of sources."""

from typing import NamedTuple

import numpy as np

from yearbert.embeddings.base import MIN_OCCURRENCES

MIN_FRACTION_SHIFT = 0.3  # In one source's fraction of a term's occurrences.
MAX_RESIDUAL_EFFECT = 0.5  # A source is a confounder if controlling for it leaves less than this.
TIE_BREAK_WEIGHT = 0.01


class _MeanDifference(NamedTuple):
    """The later mean embedding minus the earlier, and its expected squared norm under no change."""

    vector: np.ndarray
    sampling_variance: float


def find_confounding_source(
    vectors: np.ndarray, is_later_period: np.ndarray, source_codes: np.ndarray
) -> int | None:
    """Return the code of the source whose arrival or departure explains a term's change, or None.

    The candidate is the source whose fraction of the occurrences shifts most. The change is
    measured again within that source, or else without it. If both subsets are too small, source
    and period cannot be separated, and the candidate is returned.

    Args:
        vectors: (occurrences, dimensions).
        is_later_period: (occurrences,).
        source_codes: (occurrences,).
    """
    if is_later_period.all() or not is_later_period.any():
        return None
    candidate = _find_candidate_source(is_later_period, source_codes)
    if candidate is None:
        return None

    change = _compute_mean_difference(vectors, is_later_period)
    full_effect = change.vector @ change.vector - change.sampling_variance
    for subset_mask in (source_codes == candidate, source_codes != candidate):
        is_later = is_later_period[subset_mask]
        if min(is_later.sum(), (~is_later).sum()) >= MIN_OCCURRENCES:
            subset_change = _compute_mean_difference(vectors[subset_mask], is_later)
            residual_effect = subset_change.vector @ change.vector - change.sampling_variance
            return candidate if residual_effect < MAX_RESIDUAL_EFFECT * full_effect else None
    return candidate


def _find_candidate_source(is_later_period: np.ndarray, source_codes: np.ndarray) -> int | None:
    source_count = source_codes.max() + 1

    def compute_fractions(period_mask: np.ndarray) -> np.ndarray:
        return np.bincount(source_codes[period_mask], minlength=source_count) / period_mask.sum()

    fractions_before = compute_fractions(~is_later_period)
    fractions_after = compute_fractions(is_later_period)
    shifts = np.abs(fractions_after - fractions_before)
    # Two sources always shift equally. Prefer the one that is absent from a period.
    penalties = TIE_BREAK_WEIGHT * np.minimum(fractions_before, fractions_after)
    candidate = int((shifts - penalties).argmax())
    return candidate if shifts[candidate] >= MIN_FRACTION_SHIFT else None


def _compute_mean_difference(vectors: np.ndarray, is_later_period: np.ndarray) -> _MeanDifference:
    later = vectors[is_later_period]
    earlier = vectors[~is_later_period]
    variance = sum(sample.var(axis=0).sum() / len(sample) for sample in (later, earlier))
    return _MeanDifference(later.mean(axis=0) - earlier.mean(axis=0), float(variance))
