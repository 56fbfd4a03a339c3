"""The loop of `evaluate planted`, with a method that needs no training."""

import pytest

from yearbert import Study, YearbertError

OPTIONS = {"methods": "ppmi", "words": 8, "uses": 30}


def test_each_seed_scores_a_copy_and_leaves_the_study_unchanged(untrained_study, tmp_path):
    original_info = untrained_study.info()
    output_directory = tmp_path / "copies"
    result = untrained_study.evaluate_planted(seeds=[0, 1, 0], keep=output_directory, **OPTIONS)

    assert result.runs["seed"].tolist() == [0, 1]
    assert result.spearman["ppmi"] > 0.6
    assert untrained_study.info() == original_info
    for seed, rows in result.table.groupby("seed"):
        vocabulary = Study(output_directory / f"seed-{seed}").vocabulary()
        assert set(rows["word"]) <= set(vocabulary) - set(untrained_study.vocabulary())
    assert result.save(tmp_path / "scores.png").exists()
    with pytest.raises(YearbertError, match="already holds"):
        untrained_study.evaluate_planted(keep=output_directory, **OPTIONS)


def test_filtered_study_is_refused(untrained_study):
    with pytest.raises(YearbertError, match="whole study"):
        untrained_study.within(years="1850-1900").evaluate_planted(**OPTIONS)
