"""Importance sampling of terms for grounding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from yearbert.modeling.prompt_encoder import LengthGroup, group_by_length

# The sampling weights are read back from the device once for each epoch of at least this length.
MIN_STEPS_PER_EPOCH = 10
MIN_SAMPLING_WEIGHT = 1e-6


class TermSampler:
    """Samples terms in proportion to their recent loss, which favours the terms that changed.

    Attributes:
        running_losses: (terms,), an exponential moving average of each term's loss.
    """

    def __init__(
        self, subword_ids: Sequence[list[int]], batch_size: int, device: torch.device
    ) -> None:
        self._groups = group_by_length(subword_ids)
        self._batch_size = batch_size
        self.running_losses = torch.ones(len(subword_ids), device=device)

    def record_losses(self, term_indexes: Tensor, losses: Tensor) -> None:
        """Update the moving averages, ignoring losses that are not finite. It is graph-safe."""
        previous_losses = self.running_losses[term_indexes]
        updated_losses = (previous_losses + losses) / 2
        self.running_losses[term_indexes] = updated_losses.where(losses.isfinite(), previous_losses)

    def iterate_batches(self, rng: np.random.Generator) -> Iterator[LengthGroup]:
        """Yield batches of `batch_size` terms of equal length, without end."""
        while True:
            weights = self.running_losses.cpu().numpy() + MIN_SAMPLING_WEIGHT
            epoch_size = max(len(weights), MIN_STEPS_PER_EPOCH * self._batch_size)
            expected_counts = (epoch_size * weights / weights.sum()).astype(float)
            batches = []
            for group in self._groups:
                batches += self._sample_group(group, expected_counts[group.term_indexes], rng)
            for batch_index in rng.permutation(len(batches)):
                yield batches[batch_index]

    def _sample_group(
        self, group: LengthGroup, expected_counts: np.ndarray, rng: np.random.Generator
    ) -> list[LengthGroup]:
        """Draw a systematic sample, whose size is randomly rounded to whole batches."""
        cumulative_counts = expected_counts.cumsum()
        total_count = cumulative_counts[-1]
        batch_count = int(total_count / self._batch_size + rng.random())
        sample_size = batch_count * self._batch_size
        quantiles = (np.arange(sample_size) + rng.random()) / max(sample_size, 1)
        sample = cumulative_counts.searchsorted(quantiles * total_count)
        return [
            LengthGroup(group.term_indexes[rows], group.subword_ids[rows])
            for rows in rng.permutation(sample).reshape(-1, self._batch_size)
        ]
