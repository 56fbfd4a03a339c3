"""Training batches for masked language modelling (MLM) with a sampled softmax."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import MASK_ID, PAD_ID, YEAR_OFFSET, Corpus
from yearbert.training.batching import ExcerptGroup, bucket_by_length
from yearbert.training.config import DataConfig

MIN_NEGATIVE_COUNT = 2048
YEAR_PSEUDOCOUNT = 0.1
_YEAR_CAP_ITERATIONS = 50
# Appended to the seed, to give each purpose an independent random stream.
_EPOCH_STREAM = 1
_BATCH_STREAM = 2


@dataclass(frozen=True)
class MaskingConfig:
    """The size and the masking of one stage's batches.

    Attributes:
        batch_tokens: The approximate number of tokens in a batch.
        negative_count: The number of negatives in the sampled softmax.
        prediction_rate: The fraction of tokens to predict. None takes that of the `DataConfig`.
        noise_rate: If given, this fraction of tokens is masked at random, and the predicted
            tokens are not masked.
    """

    batch_tokens: int
    negative_count: int = MIN_NEGATIVE_COUNT
    prediction_rate: float | None = None
    noise_rate: float | None = None


class TrainingBatch(NamedTuple):
    """The arguments of `loss.compute_mlm_loss`, in order.

    Attributes:
        input_ids: (rows, length).
        output_positions: (predictions,), indexes into the flattened `input_ids`.
        labels: (predictions,), the true token at each of them.
        negative_ids: (negatives,). The first is a placeholder, whose column the label takes.
        accidental_hit_indexes: (predictions,), each label's index among the negatives, or 0.
        logit_corrections: (predictions + negatives,), for the labels and then the negatives.
    """

    input_ids: np.ndarray
    output_positions: np.ndarray
    labels: np.ndarray
    negative_ids: np.ndarray
    accidental_hit_indexes: np.ndarray
    logit_corrections: np.ndarray


@dataclass(frozen=True, eq=False)
class MlmDataset:
    """The training split of a corpus, with its sampling and masking distributions."""

    corpus: Corpus
    config: DataConfig = field(default_factory=DataConfig)

    @cached_property
    def masking_weights(self) -> np.ndarray:
        """(vocabulary,), each token's masking probability relative to the mean.

        Frequent tokens teach little, so they are masked less often.
        """
        frequencies = self.corpus.unigram_probabilities
        clipped_frequencies = np.maximum(frequencies, self.config.masking_min_frequency)
        weights = clipped_frequencies**-self.config.masking_power
        weights /= weights @ frequencies
        weights[: self.corpus.year_token_ids.stop] = 1
        return weights.astype(np.float32)

    @cached_property
    def excerpt_probabilities(self) -> np.ndarray:
        """(excerpts,), the probability of inclusion in an epoch. Large years are subsampled."""
        years = self.corpus.excerpt_years
        year_token_counts = np.bincount(years, np.diff(self.corpus.excerpt_starts))
        nonzero_counts = year_token_counts[year_token_counts > 0]
        # The cap is a multiple of the capped mean, so it is found by fixed-point iteration.
        cap = nonzero_counts.max()
        for _ in range(_YEAR_CAP_ITERATIONS):
            cap = self.config.max_year_to_mean_ratio * np.minimum(nonzero_counts, cap).mean()
        probabilities = cap / np.maximum(year_token_counts, 1)
        return np.clip(probabilities, self.config.min_excerpt_probability, 1)[years]

    @cached_property
    def epoch_token_count(self) -> int:
        """The expected number of tokens in an epoch."""
        return round(self.excerpt_probabilities @ np.diff(self.corpus.excerpt_starts))

    @cached_property
    def year_label_probabilities(self) -> np.ndarray:
        """(timeline years,), the fraction of all labels that are each year's token."""
        years = self.corpus.timeline.years
        probabilities = self.excerpt_probabilities * ~self.corpus.held_out_mask
        year_indexes = self.corpus.excerpt_years - years[0]
        excerpt_counts = np.bincount(year_indexes, probabilities, len(years)) + YEAR_PSEUDOCOUNT
        label_counts = excerpt_counts * self.config.year_masking_rate
        return label_counts / self.config.prediction_rate / self.epoch_token_count

    @cached_property
    def label_probabilities(self) -> np.ndarray:
        """(vocabulary,), the fraction of all labels that are each token."""
        probabilities = self.corpus.unigram_probabilities * self.masking_weights
        probabilities = probabilities.astype(np.float32)
        probabilities[self.corpus.year_token_ids] = self.year_label_probabilities
        return probabilities

    def iterate_batches(
        self, masking: MaskingConfig, seed: Sequence[int], first_index: int = 0, stride: int = 1
    ) -> Iterator[TrainingBatch]:
        """Yield batches without end. Each depends only on `masking`, `seed` and its index.

        Args:
            masking: The size and the masking of the batches.
            seed: The entropy for `numpy.random.default_rng`.
            first_index: The index of the first batch, for resuming.
            stride: Yield every `stride`-th batch, for data parallelism.
        """
        indexed_groups = enumerate(self._iterate_groups(masking.batch_tokens, seed))
        for batch_index, group in itertools.islice(indexed_groups, first_index, None, stride):
            rng = np.random.default_rng([*seed, _BATCH_STREAM, batch_index])
            yield self._build_batch(group, masking, rng)

    def _iterate_groups(self, batch_tokens: int, seed: Sequence[int]) -> Iterator[ExcerptGroup]:
        for epoch in itertools.count():
            rng = np.random.default_rng([*seed, _EPOCH_STREAM, epoch])
            yield from bucket_by_length(
                self.corpus,
                self._sample_epoch(rng),
                batch_tokens,
                rng,
                self.config.undated_fraction,
                fill_batches=True,
            )

    def _sample_epoch(self, rng: np.random.Generator) -> np.ndarray:
        """Return the excerpts of one epoch, shuffled."""
        excerpt_indexes = np.flatnonzero(~self.corpus.held_out_mask)
        probabilities = self.excerpt_probabilities[excerpt_indexes]
        if probabilities.min() < 1:
            # Systematic sampling, so that even a few excerpts give a sample that is not empty.
            cumulative_counts = np.floor(probabilities.cumsum() + rng.random())
            excerpt_indexes = excerpt_indexes[np.diff(cumulative_counts, prepend=-1) > 0]
        return rng.permutation(excerpt_indexes)

    def _build_batch(
        self, group: ExcerptGroup, masking: MaskingConfig, rng: np.random.Generator
    ) -> TrainingBatch:
        input_ids = group.build_input_ids(self.corpus)
        text_mask = input_ids >= self.corpus.year_token_ids.stop

        # The positions with the lowest keys are predicted: some years, and then text.
        weighted_keys = rng.random(input_ids.shape) / self.masking_weights[input_ids]
        sampling_keys = np.where(text_mask, weighted_keys, np.inf)
        predicts_year = rng.random(len(input_ids)) < self.config.year_masking_rate
        sampling_keys[predicts_year & ~group.undated_mask, YEAR_OFFSET] = 0
        prediction_rate = masking.prediction_rate or self.config.prediction_rate
        prediction_count = max(1, round(prediction_rate * input_ids.size))
        positions = _select_lowest_keys(sampling_keys.ravel(), prediction_count)
        labels = input_ids.flat[positions]

        if masking.noise_rate is None:
            input_ids.flat[positions] = MASK_ID
        else:
            input_ids[text_mask & (rng.random(input_ids.shape) < masking.noise_rate)] = MASK_ID
        negatives = self._sample_negatives(labels, masking.negative_count, rng)
        return TrainingBatch(input_ids, positions, labels, *negatives)

    def _sample_negatives(
        self, labels: np.ndarray, negative_count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Sample negatives for the sampled softmax, without replacement.

        Returns `negative_ids`, each label's index among them (0 if absent), and
        `logit_corrections`: log(masking weight / inclusion probability) for the labels and then
        the negatives. With these, the model learns neither factor as a token's frequency.
        """
        probabilities = self.label_probabilities
        vocabulary_size = len(probabilities)
        # Weighted sampling by exponential keys. The lowest key left out is the threshold.
        exponentials = rng.standard_exponential(vocabulary_size, dtype=np.float32)
        sampling_keys = np.concatenate([exponentials / probabilities, [np.inf]], dtype=np.float64)
        sample_size = min(negative_count - 1, vocabulary_size)
        order = np.argpartition(sampling_keys, sample_size)
        threshold = sampling_keys[order[sample_size]]
        negative_ids = np.append(PAD_ID, order[:sample_size])

        index_by_token = np.zeros(vocabulary_size, np.int64)
        index_by_token[negative_ids[1:]] = np.arange(1, len(negative_ids))

        token_ids = np.append(labels, negative_ids)
        inclusion_probabilities = -np.expm1(-probabilities[token_ids] * threshold)
        logit_corrections = np.log(self.masking_weights[token_ids] / inclusion_probabilities)
        return negative_ids, index_by_token[labels], logit_corrections.astype(np.float32)


def _select_lowest_keys(sampling_keys: np.ndarray, count: int) -> np.ndarray:
    """Return exactly `count` indexes of the lowest finite keys, with repeats if too few exist."""
    indexes = np.argpartition(sampling_keys, count - 1)[:count]
    return np.resize(indexes[np.isfinite(sampling_keys[indexes])], count)
