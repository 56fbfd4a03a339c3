"""The lexicon, the encoding of its occurrences, and the terms that get grounding targets."""

import numpy as np
import pytest

from tests.training.helpers import CPU_FLOAT32, create_seeded_model
from yearbert.corpus.documents import Document
from yearbert.corpus.search import search_phrase
from yearbert.ingest.builder import build_corpus
from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.text.terms import Term
from yearbert.training import occurrence_encoding
from yearbert.training.budget import TimeBudget
from yearbert.training.config import EncodingConfig, GroundingConfig
from yearbert.training.grounding.targets import build_grounding_targets
from yearbert.training.lexicon import Lexicon
from yearbert.training.occurrence_encoding import LexiconEncoder


@pytest.fixture(scope="module")
def random_text_lexicon():
    rng = np.random.default_rng(0)
    words = [*(f"w{index}" for index in range(400)), "new york", "secretary of state"]
    words += ["of"] * 40
    documents = [Document(" ".join(rng.choice(words, 20_000)), year) for year in (1850, 1851)]
    return Lexicon.select_terms(build_corpus(documents), 1000, EncodingConfig(), rng)


@pytest.fixture(scope="module")
def model(toy_dataset):
    return create_seeded_model(toy_dataset, "tiny")


def encode_frequent_terms(model, corpus, config, seconds):
    rng = np.random.default_rng(0)
    lexicon = Lexicon.select_terms(corpus, 40, config, rng)
    encoder = LexiconEncoder(model, CPU_FLOAT32, config, TimeBudget(seconds), rng, seconds)
    return encoder.encode_occurrences(lexicon, occurrences_per_second=3000)


def test_lexicon_has_collocations_and_no_chance_bigrams(random_text_lexicon):
    phrases = random_text_lexicon.terms[random_text_lexicon.word_count :]
    assert {phrase.text for phrase in phrases} == {"new york", "secretary of state"}


def test_lexicon_finds_the_same_occurrences_as_the_inverted_index(random_text_lexicon):
    corpus = random_text_lexicon.corpus
    term_ids, spans = random_text_lexicon.find_occurrences(np.arange(corpus.excerpt_count))
    for term_id, term in enumerate(random_text_lexicon.terms):
        assert np.array_equal(spans.take(term_ids == term_id), search_phrase(corpus, term.words))


@pytest.mark.parametrize(("seconds", "has_target"), [(0, False), (600, True)])
def test_term_has_a_target_only_with_enough_encoded_occurrences(
    model, toy_corpus, seconds, has_target
):
    occurrences = encode_frequent_terms(model, toy_corpus, EncodingConfig(), seconds)
    timeline = toy_corpus.timeline
    bin_indexes = timeline.find_bin_indexes(occurrences.years)
    states = occurrences.vectors
    space = OccurrenceSpace.fit(states, occurrences.term_ids, bin_indexes, timeline, CPU_FLOAT32)
    projected = occurrences._replace(vectors=space.project_states(states, bin_indexes, CPU_FLOAT32))

    targets = build_grounding_targets(projected, space, GroundingConfig(), max_count=40)

    assert (Term.parse("merchant") in targets.terms) == has_target


def test_encoding_stops_at_its_memory_limit(model, toy_corpus, monkeypatch):
    monkeypatch.setattr(occurrence_encoding, "MAX_CHUNK_TOKENS", 4000)
    config = EncodingConfig(max_state_bytes=5 * 2 * model.config.hidden_size)

    occurrences = encode_frequent_terms(model, toy_corpus, config, seconds=600)

    assert len(occurrences.term_ids) == 5
