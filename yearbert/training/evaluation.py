"""The held-out loss: cross-entropy over the whole vocabulary, in nats per masked token."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from yearbert.corpus.corpus import MASK_ID, YEAR_OFFSET, Corpus
from yearbert.modeling.architectures import MaskedLM, compute_logits
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.forward import compute_hidden_states
from yearbert.training.batching import bucket_by_length
from yearbert.training.divergence import require_finite

# These are not configurable, so that the losses of all models of a corpus are comparable.
HELD_OUT_SEED = 0
HELD_OUT_MASKING_RATE = 0.15
HELD_OUT_EXCERPT_COUNT = 1024
HELD_OUT_BATCH_TOKENS = 2048


class MaskedBatch(NamedTuple):
    """Rows with masks, and the tokens that were masked.

    Attributes:
        input_ids: (rows, length).
        output_positions: (masks,), indexes into the flattened `input_ids`.
        labels: (masks,).
    """

    input_ids: np.ndarray
    output_positions: np.ndarray
    labels: np.ndarray

    def remove_year(self) -> "MaskedBatch":
        """Return this batch of dated rows without their year tokens."""
        row_indexes = self.output_positions // self.input_ids.shape[1]
        shifted_positions = self.output_positions - row_indexes - 1
        input_ids = np.delete(self.input_ids, YEAR_OFFSET, axis=1)
        return MaskedBatch(input_ids, shifted_positions, self.labels)


class HeldOutLosses(NamedTuple):
    """A model's loss with and without the year prefix."""

    dated: float
    undated: float


def build_held_out_batches(corpus: Corpus) -> list[MaskedBatch]:
    """Return the same dated excerpts with the same masks, for every model of `corpus`."""
    rng = np.random.default_rng(HELD_OUT_SEED)
    excerpt_indexes = rng.permutation(np.flatnonzero(corpus.held_out_mask))[:HELD_OUT_EXCERPT_COUNT]
    batches = []
    for group in bucket_by_length(corpus, excerpt_indexes, HELD_OUT_BATCH_TOKENS, rng):
        input_ids = group.build_input_ids(corpus)
        text_positions = rng.permutation(np.flatnonzero(input_ids >= corpus.year_token_ids.stop))
        mask_count = max(1, round(HELD_OUT_MASKING_RATE * len(text_positions)))
        output_positions = text_positions[:mask_count]
        labels = input_ids.flat[output_positions]
        input_ids.flat[output_positions] = MASK_ID
        batches.append(MaskedBatch(input_ids, output_positions, labels))
    return batches


def compute_masked_logits(model: MaskedLM, batch: MaskedBatch) -> Tensor:
    """Return the logits at the batch's masks, (masks, vocabulary)."""
    input_ids = torch.as_tensor(batch.input_ids, device=model.device)
    output_positions = torch.as_tensor(batch.output_positions, device=model.device)
    return compute_logits(model, compute_hidden_states(model, input_ids, output_positions))


def compute_held_out_loss(
    model: MaskedLM, batches: Sequence[MaskedBatch], device_config: DeviceConfig
) -> float:
    """Put `model` in eval mode, and return its loss on `batches`. The loss may be NaN."""
    model.eval()
    with device_config.autocast():
        return _compute_cross_entropy(batches, lambda batch: compute_masked_logits(model, batch))


def evaluate_model(
    model: MaskedLM, batches: Sequence[MaskedBatch], device_config: DeviceConfig
) -> HeldOutLosses:
    """Return the dated and the undated loss of `model`.

    Raises:
        DivergenceError: Either is not finite.
    """
    undated_batches = [batch.remove_year() for batch in batches]
    losses = HeldOutLosses(
        dated=compute_held_out_loss(model, batches, device_config),
        undated=compute_held_out_loss(model, undated_batches, device_config),
    )
    require_finite("held_out_loss", losses)
    return losses


def compute_unigram_logits(corpus: Corpus) -> Tensor:
    """Return the log frequency of each token in the training split, (vocabulary,)."""
    return torch.from_numpy(np.log(corpus.unigram_probabilities)).float()


def compute_unigram_loss(corpus: Corpus, batches: Sequence[MaskedBatch]) -> float:
    """Return the loss of predicting every masked token by frequency alone."""
    logits = compute_unigram_logits(corpus)
    return _compute_cross_entropy(batches, lambda batch: logits.expand(len(batch.labels), -1))


@torch.no_grad()
def _compute_cross_entropy(
    batches: Sequence[MaskedBatch], predict_logits: Callable[[MaskedBatch], Tensor]
) -> float:
    total_loss = 0.0
    for batch in batches:
        logits = predict_logits(batch).float()
        labels = torch.as_tensor(batch.labels, device=logits.device)
        total_loss += float(F.cross_entropy(logits, labels, reduction="sum"))
    label_count = sum(len(batch.labels) for batch in batches)
    return total_loss / max(1, label_count)
