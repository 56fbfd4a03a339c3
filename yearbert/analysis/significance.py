"""Test whether a term's change exceeds both sampling noise and the drift of control words.

Sampling noise is the null distribution of a statistic when dates are permuted among documents.
Words of stable meaning exceed that null too, because topics, style and OCR quality change over
time. This background is estimated from frequency-matched control words, and added to the null.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import ndtr

from yearbert.analysis.change_point import compute_change_point_statistic
from yearbert.analysis.vocabulary import count_words_by_period, to_terms
from yearbert.embeddings.base import MIN_OCCURRENCES, Embedder, PermutationSamples, TermEmbeddings
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.stats.permutation import SIGNIFICANCE_LEVEL, compute_p_value
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period
from yearbert.text.terms import Term

TIE_TOLERANCE = 1e-6  # Statistics that are this close differ only by rounding.
MIN_NULL_SAMPLE = 1e-6  # Keeps the logarithm of a null sample finite.
LOG_STD_PADDING = 0.01  # Keeps the fitted tail defined when all null samples are equal.
MIN_P_VALUE = 1e-12

_CONTROL_EXCESSES = Artifact("control-word-excesses", version=1)

# Maps embeddings, (..., periods, dimensions), and occurrence counts, (periods,), to the size of
# the change, (...).
type ChangeStatistic = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class SignificanceConfig:
    """The settings of the permutation test.

    Attributes:
        level: A change is significant if its p-value is below this.
        permutation_count: The size of a tested term's null distribution.
        control_word_count: The size of the pool of control words.
        control_min_occurrences: The count that a control word needs, over all periods.
        control_permutation_count: The permutations per control word, of which only the mean is
            used.
        control_batch_size: The control words that are embedded and cached together.
        matched_control_count: The control words, nearest in frequency, that a term is compared to.
        min_control_count: With fewer control words, the background is `min_background`.
        background_quantile: The quantile of their excesses that is the background. It is above
            the median because noise affects some words more than others.
        min_background: The smallest effect size. With enough occurrences, any is significant.
    """

    level: float = SIGNIFICANCE_LEVEL
    permutation_count: int = 199
    control_word_count: int = 160
    control_min_occurrences: int = 4 * MIN_OCCURRENCES
    control_permutation_count: int = 7
    control_batch_size: int = 10
    matched_control_count: int = 60
    min_control_count: int = 10
    background_quantile: float = 2 / 3
    min_background: float = 0.005

    @property
    def band_quantiles(self) -> tuple[float, float]:
        """The quantiles that bound the central `1 - level` of a null distribution."""
        return self.level / 2, 1 - self.level / 2


DEFAULT_CONFIG = SignificanceConfig()


class SignificanceResult(NamedTuple):
    """The outcome of one permutation test.

    Attributes:
        null_mean: The mean of the statistic on permuted dates.
        threshold: The critical value, background included.
        p_value: The one-sided p-value.
    """

    null_mean: float
    threshold: float
    p_value: float


def compute_period_distance(embeddings: np.ndarray, occurrence_counts: np.ndarray) -> np.ndarray:
    """The `ChangeStatistic` of two periods: the cosine distance between their embeddings."""
    return compute_cosine_distance(embeddings[..., 0, :], embeddings[..., 1, :])


def run_permutation_test(
    observed: float,
    null_samples: np.ndarray,
    control_excesses: np.ndarray,
    config: SignificanceConfig = DEFAULT_CONFIG,
) -> SignificanceResult:
    """Test a statistic against its null distribution, shifted by the background.

    Args:
        observed: The statistic on the true dates.
        null_samples: (permutations,), the statistic on permuted dates.
        control_excesses: For each control word, its observed statistic minus the mean of its null
            samples. It may be empty.
        config: The significance level and the settings of the background.
    """
    background = _estimate_background(control_excesses, config)
    adjusted = observed - background
    p_value = compute_p_value(adjusted, null_samples, TIE_TOLERANCE)
    if null_samples.max() < adjusted - TIE_TOLERANCE:
        # An empirical p-value is at least 1 / (1 + permutations), which would not survive a
        # correction for thousands of tests.
        tail_probability = _estimate_tail_probability(adjusted, null_samples)
        p_value = float(np.clip(tail_probability, MIN_P_VALUE, p_value))

    # With few documents, many permutations reproduce the true dates, and so measure no noise.
    distinct_samples = null_samples[np.abs(null_samples - observed) > TIE_TOLERANCE]
    if not len(distinct_samples):
        return SignificanceResult(null_mean=0.0, threshold=background, p_value=p_value)
    critical_value = float(np.quantile(distinct_samples, 1 - config.level))
    return SignificanceResult(float(distinct_samples.mean()), critical_value + background, p_value)


def select_control_words(occurrence_counts: np.ndarray, config: SignificanceConfig) -> np.ndarray:
    """Select the pool of control words.

    Args:
        occurrence_counts: (periods, words), for candidates in order of decreasing frequency.
        config: The size of the pool, and the count that qualifies a candidate.

    Returns:
        The sorted indexes of the selected candidates.
    """
    min_count_per_period = config.control_min_occurrences // len(occurrence_counts)
    frequent_indexes = np.flatnonzero(occurrence_counts.min(axis=0) >= min_count_per_period)
    if not len(frequent_indexes):
        return frequent_indexes
    # Ranks are spaced quadratically, so that high-frequency terms have close matches too.
    quantiles = np.linspace(0, 1, config.control_word_count) ** 2
    ranks = (quantiles * (len(frequent_indexes) - 1)).round().astype(int)
    return frequent_indexes[np.unique(ranks)]


def match_control_words(
    control_counts: np.ndarray, occurrence_counts: np.ndarray, config: SignificanceConfig
) -> np.ndarray:
    """Return the indexes of the control words whose sampling variance is nearest to a term's.

    Args:
        control_counts: (periods, control words).
        occurrence_counts: (periods,), the term's counts.
        config: The number of matches.
    """
    mismatches = _estimate_log_variance(control_counts) - _estimate_log_variance(occurrence_counts)
    return np.argsort(np.abs(mismatches))[: config.matched_control_count]


class ControlWordBaseline:
    """The excesses of control words over their null distributions, computed on demand."""

    def __init__(
        self,
        occurrence_counts: np.ndarray,
        compute_excesses: Callable[[np.ndarray], np.ndarray],
        config: SignificanceConfig = DEFAULT_CONFIG,
    ) -> None:
        """Select the control words.

        Args:
            occurrence_counts: (periods, words), for candidates in order of decreasing frequency.
            compute_excesses: Given the indexes of a batch of candidates, returns each one's
                observed statistic minus the mean of its null samples, or NaN.
            config: The numbers of control words.
        """
        self._config = config
        self._word_indexes = select_control_words(occurrence_counts, config)
        self._control_counts = occurrence_counts[:, self._word_indexes]
        self._compute_excesses = compute_excesses
        self._get_batch_excesses = cache(self._compute_batch_excesses)

    def get_matched_excesses(self, occurrence_counts: np.ndarray) -> np.ndarray:
        """Return the excesses of the control words that best match a term's counts, (periods,)."""
        matched_indexes = match_control_words(self._control_counts, occurrence_counts, self._config)
        locations = [
            divmod(index, self._config.control_batch_size) for index in matched_indexes.tolist()
        ]
        excesses = np.array([self._get_batch_excesses(batch)[row] for batch, row in locations])
        return excesses[~np.isnan(excesses)]

    def _compute_batch_excesses(self, batch_index: int) -> np.ndarray:
        batch_size = self._config.control_batch_size
        start = batch_index * batch_size
        return self._compute_excesses(self._word_indexes[start : start + batch_size])


class SignificanceTest:
    """Tests the terms of one embedder, with control words from the same view and periods."""

    def __init__(
        self,
        embedder: Embedder,
        embed_subsamples: Callable[[Sequence[Term]], Iterator[TermEmbeddings]],
        count_periods: Sequence[Period],
        statistic: ChangeStatistic,
        config: SignificanceConfig,
    ) -> None:
        """Prefer `from_curves` or `from_two_periods`.

        Args:
            embedder: The method that is tested.
            embed_subsamples: Embeds control words as the tested terms are embedded.
            count_periods: A control word must be frequent in each of these.
            statistic: The size of a change.
            config: The settings of the test.
        """
        self._embedder = embedder
        self._embed_subsamples = embed_subsamples
        self._count_periods = list(count_periods)
        self._statistic = statistic
        self._config = config
        word_counts = count_words_by_period(embedder.view, count_periods)
        self._baseline = ControlWordBaseline(word_counts, self._get_control_excesses, config)

    @classmethod
    def from_curves(cls, embedder: Embedder, config: SignificanceConfig) -> Self:
        """Create the test of the change point in the output of `embedder.embed_curves`."""
        periods = embedder.get_finest_periods()
        # A control word must be frequent in both of two periods, but not in every year of a curve.
        if len(periods) > 2:
            periods = [Period(periods[0].first, periods[-1].last)]
        embed_curves = embedder.get_subsampled_embedder().embed_curves
        return cls(embedder, embed_curves, periods, compute_change_point_statistic, config)

    @classmethod
    def from_two_periods(
        cls, embedder: Embedder, periods: Sequence[Period], config: SignificanceConfig
    ) -> Self:
        """Create the test of the distance between a term's embeddings in two `periods`."""
        embed_terms = partial(embedder.get_subsampled_embedder().embed_by_period, periods=periods)
        return cls(embedder, embed_terms, periods, compute_period_distance, config)

    def test_embeddings(
        self, embeddings: TermEmbeddings, null: PermutationSamples | None
    ) -> SignificanceResult | None:
        """Test one term, given the result of its `sample_null`. None means it is untestable."""
        statistics = self._compute_statistics(embeddings, null)
        if statistics is None:
            return None
        observed, null_samples = statistics
        control_excesses = self._baseline.get_matched_excesses(embeddings.occurrence_counts)
        return run_permutation_test(observed, null_samples, control_excesses, self._config)

    def test_subsample(self, term: Term) -> SignificanceResult | None:
        """Embed `term` from as few occurrences as the control words, and test it."""
        [embeddings] = self._embed_subsamples([term])
        return self.test_embeddings(
            embeddings, embeddings.sample_null(self._config.permutation_count)
        )

    def _compute_statistics(
        self, embeddings: TermEmbeddings, null: PermutationSamples | None
    ) -> tuple[float, np.ndarray] | None:
        """Return the observed statistic and its null samples, or None if either is undefined."""
        if null is None or not embeddings.is_testable or embeddings.valid_mask.sum() < 2:
            return None
        observed = self._statistic(null.observed, embeddings.occurrence_counts)
        null_samples = self._statistic(null.permuted, embeddings.occurrence_counts)
        null_samples = null_samples[~np.isnan(null_samples)]
        if np.isnan(observed) or not len(null_samples):
            return None
        return float(observed), null_samples

    def _get_control_excesses(self, word_ids: np.ndarray) -> np.ndarray:
        view = self._embedder.view

        def compute_excesses() -> Arrays:
            batch = self._embed_subsamples(to_terms(view.corpus, word_ids))
            return {"excesses": np.array([self._compute_excess(word) for word in batch])}

        key = (
            self._embedder.cache_key,
            self._count_periods,
            self._statistic.__name__,
            self._config,
            word_ids.tolist(),
        )
        return view.get_cached_arrays(_CONTROL_EXCESSES, key, compute_excesses)["excesses"]

    def _compute_excess(self, embeddings: TermEmbeddings) -> float:
        null = embeddings.sample_null(self._config.control_permutation_count)
        statistics = self._compute_statistics(embeddings, null)
        if statistics is None:
            return np.nan
        observed, null_samples = statistics
        return observed - null_samples.mean()


def _estimate_background(control_excesses: np.ndarray, config: SignificanceConfig) -> float:
    if len(control_excesses) < config.min_control_count:
        return config.min_background
    quantile = float(np.quantile(control_excesses, config.background_quantile))
    return max(config.min_background, quantile)


def _estimate_tail_probability(value: float, null_samples: np.ndarray) -> float:
    """Return the probability above `value` under a log-normal fit to `null_samples`."""
    log_samples = np.log(np.maximum(null_samples, MIN_NULL_SAMPLE))
    z_score = (np.log(value) - log_samples.mean()) / (log_samples.std() + LOG_STD_PADDING)
    return ndtr(-z_score)


def _estimate_log_variance(occurrence_counts: np.ndarray) -> np.ndarray:
    """Return the log sampling variance, up to a constant, from counts of shape (periods, ...)."""
    if len(occurrence_counts) == 2:
        # The variance of a difference of two means is 1 / n1 + 1 / n2.
        return np.log((1 / occurrence_counts).sum(axis=0))
    return np.log(1 / occurrence_counts.sum(axis=0))
