from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from yearbert import Study
from yearbert.analysis.productivity import compute_rarefied_diversity
from yearbert.stats.linalg import l2_normalize

FILLER_COUNTS = np.array([[4, 2, 1, 1, 0]])
FILLER_VECTORS = l2_normalize(np.random.default_rng(0).normal(size=(5, 3)))


def test_types_and_hapaxes_are_means_over_all_samples():
    occurrences = np.arange(5).repeat(FILLER_COUNTS[0])
    samples = [Counter(sample) for sample in combinations(occurrences, 4)]
    [[types, hapaxes, _]] = compute_rarefied_diversity(FILLER_COUNTS, FILLER_VECTORS, 4)
    assert types == pytest.approx(np.mean([len(sample) for sample in samples]))
    hapax_counts = [list(sample.values()).count(1) for sample in samples]
    assert hapaxes == pytest.approx(np.mean(hapax_counts))


def test_spread_of_a_full_sample_is_the_mean_distance_between_its_types():
    distances = [1 - first @ second for first, second in combinations(FILLER_VECTORS[:4], 2)]
    [[_, _, spread]] = compute_rarefied_diversity(FILLER_COUNTS, FILLER_VECTORS, 8)
    assert spread == pytest.approx(np.mean(distances), abs=1e-5)


@pytest.mark.parametrize("vocabulary_grows", [True, False])
def test_trend_detects_new_fillers_but_not_more_occurrences(tmp_path, vocabulary_grows):
    rng = np.random.default_rng(0)
    words = [f"{first}{second}x" for first in "abcdef" for second in "abcdefghijklmnopqrst"]

    def sample_document(year):
        vocabulary_size = 20 + 2 * (year - 1850) if vocabulary_grows else len(words)
        zipf_weights = 1 / np.arange(1, vocabulary_size + 1)
        sentence_count = 3 + (year - 1850) // 2
        indexes = rng.choice(vocabulary_size, sentence_count, p=zipf_weights / zipf_weights.sum())
        return " ".join(f"They may {words[index]} near {words[index][0]}land." for index in indexes)

    years = range(1850, 1900)
    records = [{"year": year, "text": sample_document(year)} for year in years for _ in range(3)]
    # Padding in the early years gives the later periods, of equal text, many more occurrences.
    records += [{"year": year, "text": "Nothing else. " * 3 * (1900 - year)} for year in years]
    result = Study.prepare(records, tmp_path, keep_repeats=True).construction("may *", layout="pca")
    assert result.periods["uses"].iloc[-1] > 2 * result.periods["uses"].iloc[0]
    trends = {trend.measure: trend for trend in result.trends}
    for measure in ("types", "spread"):
        assert (trends[measure].p_value < 0.05 and trends[measure].rise > 0) == vocabulary_grows
