"""A word2vec model: its two embedding matrices and its training loop."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from yearbert.embeddings.static.config import Architecture, Word2VecConfig
from yearbert.embeddings.static.tokens import TokenSequence, find_clause_spans
from yearbert.embeddings.static.word2vec_kernel import (
    DIMENSION_COUNT,
    STRUCTURED_POSITION_COUNT,
    train_cbow_epoch,
    train_skip_gram_epoch,
)
from yearbert.stats.association import CONTEXT_SMOOTHING_POWER

NEGATIVE_TABLE_SIZE = 1 << 18
_INITIALIZATION_SEED = 0
_TRAINING_SEED = 1
_KERNEL_SEED_LIMIT = 1 << 62


@dataclass(frozen=True, eq=False)
class Word2Vec:
    """The parameters of one model. `word2vec_kernel` documents their shapes."""

    config: Word2VecConfig
    input_vectors: np.ndarray
    output_vectors: np.ndarray

    @classmethod
    def from_config(cls, config: Word2VecConfig, vocabulary_size: int) -> Self:
        """Initialize a model as word2vec does: small uniform inputs and zero outputs."""
        rng = np.random.default_rng(_INITIALIZATION_SEED)
        uniform = rng.random((vocabulary_size, DIMENSION_COUNT), np.float32)
        input_vectors = (uniform - 0.5) / DIMENSION_COUNT
        is_structured = config.architecture is Architecture.STRUCTURED_SKIP_GRAM
        position_count = STRUCTURED_POSITION_COUNT if is_structured else 1
        output_vectors = np.zeros((vocabulary_size * position_count, DIMENSION_COUNT), np.float32)
        return cls(config, input_vectors, output_vectors)

    def fit(
        self, tokens: TokenSequence, *, update_inputs: bool = True, update_outputs: bool = True
    ) -> None:
        """Continue training on `tokens`, in place.

        Args:
            tokens: The text. Words without an input vector are dropped.
            update_inputs: False freezes `input_vectors`.
            update_outputs: False freezes `output_vectors`.
        """
        config = self.config
        rng = np.random.default_rng(_TRAINING_SEED)
        tokens = tokens.expand_ngrams(rng)
        word_counts = self._count_trainable_words(tokens)
        token_count = word_counts.sum()
        if not token_count:
            return

        keep_probabilities = _compute_keep_probabilities(word_counts, config)[tokens.word_ids]
        negative_table = build_negative_table(word_counts)
        budget_epochs = config.token_budget / token_count
        epoch_count = round(np.clip(budget_epochs, config.min_epochs, config.max_epochs))
        learning_rates = np.linspace(config.learning_rate, 0, epoch_count + 1)
        for epoch in range(epoch_count):
            draws = rng.random(len(keep_probabilities), np.float32)
            token_indexes = np.flatnonzero(draws < keep_probabilities)
            clause_bounds = np.column_stack(find_clause_spans(tokens.clause_ids[token_indexes]))
            shuffled_bounds = clause_bounds[rng.permutation(len(clause_bounds))]
            self.train_epoch(
                tokens.word_ids[token_indexes],
                shuffled_bounds,
                negative_table,
                learning_rates=(learning_rates[epoch], learning_rates[epoch + 1]),
                seed=int(rng.integers(_KERNEL_SEED_LIMIT)),
                update_inputs=update_inputs,
                update_outputs=update_outputs,
            )

    def train_epoch(
        self,
        word_ids: np.ndarray,
        clause_bounds: np.ndarray,
        negative_table: np.ndarray,
        *,
        learning_rates: tuple[float, float],
        seed: int,
        update_inputs: bool = True,
        update_outputs: bool = True,
    ) -> int:
        """Run the kernel of this architecture once. `word2vec_kernel` documents the arguments.

        Returns:
            The number of predictions.
        """
        architecture = self.config.architecture
        arguments = (
            word_ids,
            clause_bounds,
            self.input_vectors,
            self.output_vectors,
            negative_table,
            learning_rates,
            update_inputs,
            update_outputs,
            seed,
        )
        if architecture.is_skip_gram:
            is_structured = architecture is Architecture.STRUCTURED_SKIP_GRAM
            return train_skip_gram_epoch(*arguments, is_structured)
        uses_whole_clause = architecture is Architecture.CLAUSE_CBOW
        return train_cbow_epoch(*arguments, uses_whole_clause)

    def _count_trainable_words(self, tokens: TokenSequence) -> np.ndarray:
        """Count each word id, with 0 for words that are too rare or have no vector."""
        vocabulary_size = len(self.input_vectors)
        word_counts = np.bincount(tokens.word_ids, minlength=vocabulary_size)
        word_counts[vocabulary_size:] = 0
        word_counts[word_counts < self.config.min_count] = 0
        return word_counts


def build_negative_table(word_counts: np.ndarray) -> np.ndarray:
    """Return `NEGATIVE_TABLE_SIZE` word ids, in proportion to their smoothed `word_counts`."""
    cumulative_weights = np.cumsum(word_counts**CONTEXT_SMOOTHING_POWER)
    # The grid starts above 0, which would select word 0 even if its count were 0.
    grid = np.linspace(1e-3, cumulative_weights[-1], NEGATIVE_TABLE_SIZE)
    return cumulative_weights.searchsorted(grid).astype(np.int32)


def _compute_keep_probabilities(word_counts: np.ndarray, config: Word2VecConfig) -> np.ndarray:
    """Return each word's probability of surviving word2vec's subsampling. It may exceed 1."""
    threshold_ratios = config.subsampling_threshold * word_counts.sum() / word_counts.clip(1)
    probabilities = np.sqrt(threshold_ratios) + threshold_ratios
    return np.where(word_counts > 0, probabilities, 0).astype(np.float32)
