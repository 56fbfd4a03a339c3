"""The ways to train word2vec over time. Each returns the vectors of every period."""

from dataclasses import replace

import numpy as np

from yearbert.embeddings.base import MIN_OCCURRENCES
from yearbert.embeddings.static.alignment import align_word_vectors
from yearbert.embeddings.static.config import Word2VecConfig
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.embeddings.static.tokens import TokenSequence
from yearbert.embeddings.static.word_vectors import WordVectors
from yearbert.stats.sampling import sample_systematic
from yearbert.text.periods import Period
lazy from yearbert.embeddings.static.word2vec import Word2Vec


def train_independent(slices: TimeSlicedCorpus, config: Word2VecConfig) -> list[WordVectors]:
    """Train a separate model on each period, and align the results by Procrustes.

    A skip-gram word vector is the input vector. A CBOW word vector is input plus output.
    """

    def train_period(period: Period) -> WordVectors:
        tokens = slices.read_tokens(period)
        model = Word2Vec.from_config(config, slices.vocabulary_size)
        model.fit(tokens)
        if config.architecture.is_skip_gram:
            return _select_frequent_words(tokens, model.input_vectors)
        return _select_frequent_words(tokens, model.input_vectors + model.output_vectors)

    return align_word_vectors(slices.map_periods(train_period))


def train_incremental(slices: TimeSlicedCorpus, config: Word2VecConfig) -> list[WordVectors]:
    """Pretrain one model on all periods, and then continue it on each in chronological order."""
    model = _pretrain_model(slices, config)
    spaces = []
    for period in slices.periods:
        tokens = slices.read_tokens(period)
        model.fit(tokens)
        spaces.append(_select_frequent_words(tokens, model.input_vectors))
    return spaces


def train_temporal_referencing(
    slices: TimeSlicedCorpus, config: Word2VecConfig
) -> list[WordVectors]:
    """Train each period's center-word vectors against frozen context vectors that all share.

    The center word has the input vector in skip-gram, and the output vector in CBOW.
    """
    pretrained_model = _pretrain_model(slices, config)

    def train_period(period: Period) -> WordVectors:
        tokens = slices.read_tokens(period)
        if config.architecture.is_skip_gram:
            vectors = pretrained_model.input_vectors.copy()
            replace(pretrained_model, input_vectors=vectors).fit(tokens, update_outputs=False)
        else:
            vectors = pretrained_model.output_vectors.copy()
            replace(pretrained_model, output_vectors=vectors).fit(tokens, update_inputs=False)
        return _select_frequent_words(tokens, vectors)

    return slices.map_periods(train_period)


def _pretrain_model(slices: TimeSlicedCorpus, config: Word2VecConfig) -> Word2Vec:
    """Train a model on a systematic sample of all periods."""
    view = slices.view
    excerpt_indexes = np.concatenate([view.find_excerpts(period) for period in slices.periods])
    # Ngrams are sampled later, in proportion to their counts.
    if not view.corpus.ngrams:
        excerpt_indexes = sample_systematic(excerpt_indexes, config.max_pretraining_excerpts)
    model = Word2Vec.from_config(config, slices.vocabulary_size)
    model.fit(TokenSequence.from_excerpts(view.corpus, excerpt_indexes))
    return model


def _select_frequent_words(tokens: TokenSequence, vectors: np.ndarray) -> WordVectors:
    """Copy, center and normalize the `vectors` of the words that are frequent in `tokens`."""
    word_counts = tokens.count_words(len(vectors))
    word_ids = np.flatnonzero(word_counts >= MIN_OCCURRENCES)
    return WordVectors(word_ids, word_counts[word_ids], vectors[word_ids]).center_and_normalize()
