"""Feed MLM batches to the optimizer, and halve their size when the GPU runs out of memory."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch

from yearbert.training.data import MaskingConfig, MlmDataset, TrainingBatch
from yearbert.training.optimizer import LossFunction, ModelOptimizer
from yearbert.training.recovery import release_gpu_memory

logger = logging.getLogger(__name__)

MIN_BATCH_TOKENS = 512


@dataclass
class BatchFeeder:
    """A position in the stream of `MlmDataset.iterate_batches`.

    Attributes:
        batch_index: The index of the next batch.
    """

    dataset: MlmDataset
    masking: MaskingConfig
    seed: Sequence[int]
    batch_index: int = 0
    stride: int = 1

    def __post_init__(self) -> None:
        self._batches = self._iterate_batches()

    def feed_batch(self, optimizer: ModelOptimizer, compute_loss: LossFunction) -> TrainingBatch:
        """Accumulate the gradient of the next batch, and return the batch.

        Raises:
            torch.OutOfMemoryError: Even `MIN_BATCH_TOKENS` do not fit.
        """
        while True:
            batch = next(self._batches)
            try:
                optimizer.accumulate_gradients(compute_loss, batch)
                self.batch_index += self.stride
                return batch
            except torch.OutOfMemoryError:
                if self.masking.batch_tokens <= MIN_BATCH_TOKENS:
                    raise
            # This is outside the handler, whose traceback holds the failed step's tensors.
            self._halve_batch_size()
            optimizer.reset_step()
            release_gpu_memory()

    def _halve_batch_size(self) -> None:
        batch_tokens = self.masking.batch_tokens // 2
        logger.info("The GPU's memory is full, so the batch shrinks to %d tokens.", batch_tokens)
        self.masking = replace(self.masking, batch_tokens=batch_tokens)
        self._batches = self._iterate_batches()

    def _iterate_batches(self) -> Iterator[TrainingBatch]:
        return self.dataset.iterate_batches(self.masking, self.seed, self.batch_index, self.stride)
