"""Coordinated sampling of excerpts."""

import numpy as np
import pytest

from yearbert.stats.sampling import compute_sampling_keys


def test_samples_of_different_terms_overlap_and_cover_the_corpus_uniformly():
    rng = np.random.default_rng(0)
    excerpts_by_term = [np.sort(rng.choice(20_000, 300)) for _ in range(400)]
    samples = np.array(
        [indexes[compute_sampling_keys(indexes).argsort()[:30]] for indexes in excerpts_by_term]
    )
    assert len(np.unique(samples)) < samples.size / 4
    bin_counts, _ = np.histogram(samples, 10)
    assert bin_counts == pytest.approx(samples.size / 10, rel=0.15)
