"""The projection head end to end, on real text: `train` fits and stores it, and queries use it."""

import numpy as np
import pytest

import yearbert
from tests.training.helpers import CPU_FLOAT32, train_briefly
from yearbert.corpus.view import CorpusView
from yearbert.demo import state_of_the_union
from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
from yearbert.modeling.occurrence_masking import encode_masked_occurrences
from yearbert.modeling.projection_head import ProjectionHead
from yearbert.stats.linalg import l2_normalize
from yearbert.storage.store import StudyStore
from yearbert.text.terms import Term
from yearbert.training.config import (
    ContrastiveConfig,
    EncodingConfig,
    GroundingConfig,
    ScheduleConfig,
)

WORDS_PER_ADDRESS = 700
# These are beyond the lexicon, so the head has not been trained on them.
UNSEEN_WORD_IDS = slice(600, 1400)


@pytest.fixture(scope="module")
def study(tmp_path_factory, small_model_config):
    records = [
        address | {"text": " ".join(address["text"].split()[:WORDS_PER_ADDRESS])}
        for address in state_of_the_union()
    ]
    study = yearbert.Study.prepare(records, tmp_path_factory.mktemp("addresses"))
    train_briefly(
        study,
        steps=60,
        encoding=EncodingConfig(),
        schedule=ScheduleConfig(occurrences_per_step=400, post_training_step_ratio=2),
        contrastive=ContrastiveConfig(min_terms=64, terms_per_step=64, min_term_occurrences=30),
        grounding=GroundingConfig(min_step_limit=1, max_samples_per_term=0),
    )
    return study


@pytest.fixture(scope="module")
def encoder(study):
    return OccurrenceEncoder(CorpusView.open(StudyStore.open(study.path)))


def encode_in_year_order(encoder, word):
    """Return the hidden states of a word's occurrences, the earliest first."""
    corpus = encoder.view.corpus
    occurrences = encoder.view.find_occurrences(Term.from_word(word))
    states, indexes = encode_masked_occurrences(encoder.model, CPU_FLOAT32, corpus, occurrences)
    return states[np.argsort(corpus.find_years(occurrences.starts[indexes]), kind="stable")]


def measure_mean_retrieval_rank(vectors_by_word):
    """Rank all early means by similarity to a word's late mean, and average that word's rank."""
    half_means = np.array(
        [[half.mean(axis=0) for half in np.array_split(vectors, 2)] for vectors in vectors_by_word]
    )  # (words, 2, width)
    early_means, late_means = l2_normalize(half_means - half_means.mean(axis=0)).swapaxes(0, 1)
    similarities = late_means @ early_means.T
    return (similarities >= similarities.diagonal()[:, None]).sum(axis=1).mean()


def test_reloaded_head_reproduces_the_vectors_that_training_stored(encoder):
    occurrences = encoder.view.find_occurrences(Term.from_word("congress"))
    stored_occurrences = occurrences.take(encoder.embedding_store.find_rows(occurrences) >= 0)
    assert encoder.space.projection_head is not None
    assert stored_occurrences.size > 20

    [stored_vectors] = encoder.load_or_encode_samples([stored_occurrences])
    [fresh_vectors] = encoder.encode_samples([stored_occurrences])

    # They are not equal, because training masked other terms in the same excerpts.
    assert np.median(np.vecdot(stored_vectors, fresh_vectors)) > 0.95


def test_head_improves_early_to_late_retrieval_of_unseen_words(encoder):
    words = encoder.view.corpus.vocabulary[UNSEEN_WORD_IDS]
    states_by_word = [encode_in_year_order(encoder, word) for word in words]
    head = encoder.space.projection_head

    projected_by_word = [head.project_states(states, CPU_FLOAT32) for states in states_by_word]

    baseline_rank = measure_mean_retrieval_rank(states_by_word)
    assert measure_mean_retrieval_rank(projected_by_word) < 0.9 * baseline_rank


def test_drift_passes_occurrences_through_the_head(study, monkeypatch):
    forward = ProjectionHead.forward
    row_counts = []

    def count_rows(head, hidden_states):
        row_counts.append(len(hidden_states))
        return forward(head, hidden_states)

    monkeypatch.setattr(ProjectionHead, "forward", count_rows)

    table = study.drift("peace", methods="passages").table

    assert table["distance"].notna().any()
    assert sum(row_counts) >= table["uses"].sum() > 0
