"""Smoothness, on a corpus in which the change of every word's contexts is known by construction."""

from itertools import product

import numpy as np
import pytest

from yearbert import Study
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import TermEmbeddings
from yearbert.evaluate.smoothness import score_smoothness
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period

PERIODS = [Period(1850, 1850), Period(1950, 1950)]
OCCURRENCES_PER_PERIOD = 60
# For each word, how many of its later occurrences have the new context.
CHANGED_COUNTS = {
    "".join(letters): 2 * index for index, letters in enumerate(product("bdfgk", "aeiou", "z"))
}


class RotatingEmbedder:
    """Rotates each word's vector by a given angle between the periods."""

    def __init__(self, angles):
        self.angles = angles

    def get_subsampled_embedder(self):
        return self

    def embed_by_period(self, terms, periods):
        for term in terms:
            angle = self.angles.get(term.text, np.nan)
            vectors = np.array([[1, 0], [np.cos(angle), np.sin(angle)]])
            yield TermEmbeddings(
                by_period=vectors,
                undated=vectors.mean(axis=0),
                occurrence_counts=np.full(2, OCCURRENCES_PER_PERIOD),
                embedding_kind="static",
            )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The context words are numbers, which smoothness does not score."""
    records = []
    for word, changed_count in CHANGED_COUNTS.items():
        for index in range(OCCURRENCES_PER_PERIOD):
            later_context = 22 if index < changed_count else 11
            # The punctuation makes the documents distinct, and is no context.
            suffix = "!" * (1 + index)
            records.append({"text": f"11 {word} 11 {suffix}", "year": 1850})
            records.append(
                {"text": f"{later_context} {word} {later_context} {suffix}", "year": 1950}
            )
    return Study.prepare(records, tmp_path_factory.mktemp("smoothness"), keep_repeats=True)


def test_smoothness_measures_agreement_with_the_known_context_change(study):
    words = list(CHANGED_COUNTS)
    true_angles = np.array(list(CHANGED_COUNTS.values())) / OCCURRENCES_PER_PERIOD
    scrambled_angles = np.random.default_rng(0).permutation(true_angles)
    angles_by_method = {
        "faithful": true_angles,
        "inverted": true_angles[::-1],
        "scrambled": scrambled_angles,
        "partial": true_angles[:10],
    }
    embedders = {
        name: RotatingEmbedder(dict(zip(words, angles, strict=False)))
        for name, angles in angles_by_method.items()
    }
    view = CorpusView.open(StudyStore.open(study.path))
    table = score_smoothness(view, embedders, PERIODS).set_index("method")

    # The angles are evenly spaced, so Pearson's correlation of them equals Spearman's.
    scrambled_correlation = np.corrcoef(true_angles, scrambled_angles)[0, 1]
    assert abs(scrambled_correlation) < 0.4
    assert table["smoothness"].tolist() == pytest.approx([1, -1, scrambled_correlation, 1])
    assert table["words"].tolist() == [25, 25, 25, 10]


def test_real_methods_are_scored_and_plotted(study, tmp_path):
    result = study.evaluate_smoothness(methods=["ppmi-dice", "sgns"])
    smoothness = result.table.set_index("method")["smoothness"]
    assert smoothness["ppmi-dice"] > 0.9
    assert -1 < smoothness["sgns"] < 1
    assert result.save(tmp_path / "smoothness.png").exists()
