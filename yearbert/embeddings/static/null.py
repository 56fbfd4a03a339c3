"""The null distribution of a static method, from one model that is fitted on permuted dates.

Refitting for every permutation would be too slow. Other words of similar frequency supply the
null samples instead.
"""

from functools import reduce
from typing import Self

import numpy as np

from yearbert.embeddings.static.fitted import FittedModel, WordEmbeddings
from yearbert.stats.linalg import l2_normalize
from yearbert.stats.sampling import sample_systematic

FREQUENCY_BIN_COUNT = 12
MAX_POOL_BYTES = 100_000_000  # Limits the words whose vectors are held for sampling.
_MIN_VARIANCE = 1e-9


class FrequencyMatchedNull:
    """Samples words of the permuted model, and rescales their noise to a term's counts."""

    def __init__(self, vectors: np.ndarray, counts: np.ndarray) -> None:
        """Estimate how the variance of a word's vector falls with its occurrence count.

        Args:
            vectors: (words, periods, dimensions), fitted on permuted dates, without NaN.
            counts: (words, periods).
        """
        self._means = vectors.mean(axis=1, keepdims=True)
        self._residuals = vectors - self._means

        log_counts = np.log(counts).ravel()
        squared_residuals = np.square(self._residuals).sum(axis=-1).ravel()
        # The bins hold fewer words as frequency rises, because counts are heavy-tailed.
        quantiles = 1 - np.linspace(1, 0, FREQUENCY_BIN_COUNT, endpoint=False) ** 2
        edges = np.unique(np.quantile(log_counts, quantiles))
        edge_indexes = edges.searchsorted(log_counts, side="right")
        _, bin_indexes = np.unique(edge_indexes, return_inverse=True)
        bin_sizes = np.bincount(bin_indexes)
        self._bin_log_counts = np.bincount(bin_indexes, log_counts) / bin_sizes
        self._bin_variances = np.bincount(bin_indexes, squared_residuals) / bin_sizes

        self._variances = self._predict_variances(counts)  # (words, periods)
        self._log_mean_variances = np.log(self._variances.mean(axis=1) + _MIN_VARIANCE)

    @classmethod
    def from_model(cls, permuted_model: FittedModel) -> Self | None:
        """Pool the words that have a vector in every period. Returns None if there are none."""
        spaces = permuted_model.spaces
        shared_ids = reduce(np.intersect1d, [space.word_ids for space in spaces])
        bytes_per_word = np.float32().itemsize * len(spaces) * permuted_model.dimension_count
        pool_ids = sample_systematic(shared_ids, MAX_POOL_BYTES // bytes_per_word)
        words = map(permuted_model.embed_word, pool_ids.tolist())
        complete_words = [word for word in words if word.counts.all()]
        if not complete_words:
            return None
        return cls(
            vectors=np.array([word.vectors for word in complete_words]),
            counts=np.array([word.counts for word in complete_words]),
        )

    def sample_null(
        self, observed: WordEmbeddings, permuted: WordEmbeddings, sample_count: int
    ) -> np.ndarray:
        """Sample the vectors that a term would have if its meaning were constant.

        Args:
            observed: The term on the true dates.
            permuted: The term on permuted dates. It is the first sample if it has every period.
            sample_count: The maximum number of samples.

        Returns:
            Unit vectors, (samples, periods, dimensions), with NaN where `observed` has NaN.
        """
        valid_mask = observed.valid_mask
        target_variances = self._predict_variances(observed.counts)  # (periods,)
        mismatches = np.abs(self._log_mean_variances - np.log(target_variances[valid_mask].mean()))
        last_rank = min(sample_count, len(mismatches)) - 1
        matched_words = np.argpartition(mismatches, last_rank)[:sample_count]

        means = self._means[matched_words]
        residuals = self._residuals[matched_words]
        variances = self._variances[matched_words]
        if permuted.counts.all():
            means[0] = permuted.vectors.mean(axis=0)
            residuals[0] = permuted.vectors - means[0]
            variances[0] = self._predict_variances(permuted.counts)

        # In place, which keeps float32 and avoids copies of the largest array.
        samples = residuals
        samples *= np.sqrt(target_variances / variances)[..., None]
        samples += means
        samples[:, ~valid_mask] = np.nan
        return l2_normalize(samples)

    def _predict_variances(self, counts: np.ndarray) -> np.ndarray:
        log_counts = np.log(np.maximum(counts, 1))
        return np.interp(log_counts, self._bin_log_counts, self._bin_variances) + _MIN_VARIANCE
