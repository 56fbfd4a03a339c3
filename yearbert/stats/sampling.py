"""Systematic, stratified and coordinated sampling."""

import numpy as np


def sample_systematic(items: np.ndarray, max_count: int) -> np.ndarray:
    """Return up to `max_count` of `items`, at equal intervals."""
    count = max(0, min(max_count, len(items)))
    indexes = (np.arange(count) + 0.5) * len(items) / max(count, 1)
    return items[indexes.astype(int)]


def sample_stratified(
    stratum_sizes: np.ndarray, sampling_keys: np.ndarray, max_count: int
) -> np.ndarray:
    """Sample about equally from every stratum, so that small strata are kept whole.

    Args:
        stratum_sizes: For each item, the size of its stratum.
        sampling_keys: For each item, a number that is uniform from 0 to 1.
        max_count: The size of the sample.

    Returns:
        The indexes of the sampled items, in order of priority.
    """
    return np.argsort(sampling_keys * stratum_sizes, kind="stable")[:max_count]


def compute_sampling_keys(excerpt_indexes: np.ndarray) -> np.ndarray:
    """Return a low-discrepancy key from 0 to 1 for each excerpt, by the golden ratio.

    The key depends on the excerpt alone. Samples of different terms therefore overlap, and one
    forward pass serves many terms.
    """
    return excerpt_indexes * (5**0.5 - 1) / 2 % 1
