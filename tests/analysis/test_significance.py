"""The permutation test and its control-word baseline."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.stats import permutation_test

from yearbert.analysis.significance import (
    DEFAULT_CONFIG,
    ControlWordBaseline,
    SignificanceConfig,
    compute_period_distance,
    run_permutation_test,
)
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.stats.permutation import sum_by_permuted_period

NO_CONTROL_WORDS = np.empty(0)


class Occurrences(NamedTuple):
    vectors: np.ndarray
    document_ids: np.ndarray
    period_indexes: np.ndarray


def sample_bursty_term(rng):
    """Return a stable term whose vectors correlate within each of 2 x 20 documents."""
    document_ids = np.arange(40).repeat(rng.geometric(0.15, 40))
    document_effects = rng.normal(size=(40, 8))
    noise = rng.normal(size=(len(document_ids), 8))
    vectors = 1 + document_effects[document_ids] + noise
    return Occurrences(vectors, document_ids, (document_ids >= 20).astype(int))


def compute_p_without_background(occurrences, permutation_count=199):
    sums, counts = sum_by_permuted_period(*occurrences, 2, permutation_count)
    distances = compute_period_distance(sums, counts)
    config = SignificanceConfig(min_background=0)
    return run_permutation_test(distances[0], distances[1:], NO_CONTROL_WORDS, config).p_value


def test_p_value_matches_scipy_permutation_test():
    occurrences = sample_bursty_term(np.random.default_rng(3))

    def sum_documents(document_ids):
        return occurrences.vectors[np.isin(occurrences.document_ids, document_ids)].sum(axis=0)

    def compute_distance(earlier_ids, later_ids):
        return compute_cosine_distance(sum_documents(earlier_ids), sum_documents(later_ids))

    groups = (np.arange(20), np.arange(20, 40))
    expected = permutation_test(
        groups, compute_distance, n_resamples=3000, alternative="greater", rng=0
    ).pvalue
    assert 0.02 < expected < 0.9
    assert compute_p_without_background(occurrences, 3000) == pytest.approx(expected, abs=0.03)


def test_permuting_documents_controls_the_false_positive_rate_of_bursty_terms():
    rng = np.random.default_rng(0)
    terms = [sample_bursty_term(rng) for _ in range(400)]
    ungrouped_terms = [
        term._replace(document_ids=np.arange(len(term.vectors))) for term in terms[:50]
    ]

    def compute_rejection_rate(terms):
        return np.mean([compute_p_without_background(term) < 0.05 for term in terms])

    assert 0.02 < compute_rejection_rate(terms) < 0.07
    assert compute_rejection_rate(ungrouped_terms) > 0.5


def test_change_within_the_control_word_background_is_not_significant():
    null_samples = np.random.default_rng(0).gamma(20, 0.001, 199)
    control_excesses = np.full(50, 0.09)
    assert run_permutation_test(0.1, null_samples, NO_CONTROL_WORDS).p_value < 0.001
    assert run_permutation_test(0.1, null_samples, control_excesses).p_value > 0.5
    assert run_permutation_test(0.3, null_samples, control_excesses).p_value < 0.001


def test_change_below_the_minimum_effect_size_is_not_significant():
    null_samples = np.random.default_rng(0).gamma(20, 1e-6, 199)
    observed = DEFAULT_CONFIG.min_background / 2
    assert observed > null_samples.max()
    assert run_permutation_test(observed, null_samples, NO_CONTROL_WORDS).p_value == 1


def test_baseline_computes_only_frequency_matched_words_and_each_once():
    word_counts = np.arange(1000, 0, -1)
    computed_indexes = []

    def compute_excesses(word_indexes):
        computed_indexes.extend(word_indexes)
        return word_counts[word_indexes].astype(float)  # The excess identifies the word.

    config = SignificanceConfig(matched_control_count=5)
    baseline = ControlWordBaseline(np.array([word_counts, word_counts]), compute_excesses, config)
    for _ in range(2):
        matched_counts = baseline.get_matched_excesses(np.array([500, 500]))
        assert matched_counts == pytest.approx([500] * 5, abs=30)
    assert len(computed_indexes) == len(set(computed_indexes)) <= 2 * config.control_batch_size
