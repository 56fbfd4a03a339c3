import numpy as np
import pandas as pd
import pytest

from yearbert import Study, YearbertError

TOPIC_WORDS = {
    topic: [f"{topic}{letter}" for letter in "abcdefghijklmnopqrst"]
    for topic in ("old", "new", "p", "q", "r", "s")
}


def sample_document(time_fraction, rng):
    """The topic "old" gives way to "new", and the spelling "tryal" to "trial"."""
    weights = np.array([1.05 - time_fraction, 0.05 + time_fraction, 0.5, 0.5, 0.5, 0.5])
    topics = rng.choice(list(TOPIC_WORDS), 60, p=weights / weights.sum())
    spelling = "trial" if rng.random() < time_fraction else "tryal"
    sentences = [" ".join(rng.choice(TOPIC_WORDS[topic], 5)) + "." for topic in topics]
    sentences += [f"by {spelling} made."] * 3
    return " ".join(sentences)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rng = np.random.default_rng(0)
    # The first decade has twice as much text, so that slices need weighting.
    offsets = [*range(100), *range(10)]
    records = [
        {"year": 1700 + offset, "text": sample_document(offset / 100, rng)} for offset in offsets
    ]
    return Study.prepare(records, tmp_path_factory.mktemp("atlas") / "study")


@pytest.fixture(scope="module")
def atlas(study):
    return study.atlas(method="tagged-svd", period="1790s")


def test_neighbours_have_correlated_slopes_only_on_true_dates(atlas):
    findings = atlas.to_json()
    assert findings["neighbour_correlation"][0] > 0.5
    assert abs(findings["shuffled_neighbour_correlation"][0]) < 0.5


def test_replaced_spelling_is_a_leading_opposing_pair(atlas):
    assert ["tryal", "trial"] in atlas.to_json()["opposing"][:3]


def test_rising_and_falling_topics_are_the_leading_clusters(atlas):
    clusters = atlas.to_json()["islands"][:2]
    directions = {cluster["name"][:3]: cluster["direction"] for cluster in clusters}
    assert directions == {"old": "falling", "new": "rising"}
    labels = {text.get_text() for text in atlas.plot().axes[0].texts}
    assert labels >= {cluster["name"] for cluster in clusters}


def test_period_changes_frequencies_but_not_coordinates(atlas):
    late = atlas.table.set_index("word")
    early = atlas.select_period("1700s").table.set_index("word")
    assert late[["x", "y"]].equals(early[["x", "y"]])
    new_words = TOPIC_WORDS["new"]
    assert late.loc[new_words, "per_million"].sum() > 3 * early.loc[new_words, "per_million"].sum()
    with pytest.raises(YearbertError, match="no text from 1850"):
        atlas.select_period(1850)


def test_frequency_over_all_slices_is_weighted_by_their_word_counts(atlas):
    table = atlas.select_period("1700-1799").table
    assert table["per_million"].tolist() == pytest.approx(1e6 * table["uses"] / table["uses"].sum())


def test_saved_frequencies_have_a_row_per_word(atlas, tmp_path):
    atlas.save(tmp_path / "map.png")
    saved_words = pd.read_csv(tmp_path / "map-shares.csv")["word"]
    assert saved_words.tolist() == atlas.table["word"].tolist()


def test_command_prints_correlations_clusters_and_pairs(study, atlas, run_cli):
    status, stdout, _ = run_cli("atlas", study.path, "--method", "tagged-svd")
    assert status == 0
    assert f"{atlas.correlations.slope[0]:.2f}" in stdout
    assert atlas.clusters[0].name in stdout
    assert "tryal/trial" in stdout
