"""Batched inference on sequences of different lengths."""

from collections.abc import Iterator

import numpy as np
import torch

from yearbert.corpus.spans import Spans
from yearbert.modeling.architectures import MaskedLM, get_max_sequence_length
from yearbert.modeling.device import DeviceConfig
from yearbert.modeling.forward import compute_hidden_states

CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 32768
# Preparing the kernels for a new shape costs more time and memory than a little padding does.
SHAPE_MULTIPLE = 8  # Of the length and the size of a batch.
OUTPUT_COUNT_MULTIPLE = 32
_PADDING_POSITION = -1


def encode_sequences(
    model: MaskedLM,
    device_config: DeviceConfig,
    token_ids: np.ndarray,
    sequences: Spans,
    output_positions: np.ndarray,
) -> np.ndarray:
    """Return the last hidden state at `output_positions`, (outputs, hidden_size), as float32.

    Args:
        model: The encoder, on the device of `device_config`.
        device_config: The precision and the kernels to use.
        token_ids: All sequences, concatenated.
        sequences: The span of each in `token_ids`. One that is too long for `model` is split.
        output_positions: Distinct indexes into `token_ids`, each inside one of `sequences`.

    Raises:
        NonFiniteOutputError: A hidden state is not finite, even on the fallback path.
    """
    hidden_states = np.empty((len(output_positions), model.config.hidden_size), np.float32)
    # `_PADDING_POSITION` indexes the appended padding token.
    token_ids = np.append(token_ids.astype(np.int64), model.config.pad_token_id)
    output_row_by_position = np.full(len(token_ids), -1)
    output_row_by_position[output_positions] = np.arange(len(output_positions))

    def encode_batch(positions: np.ndarray) -> None:
        output_rows = output_row_by_position[positions].ravel()  # (batch * length,)
        indexes = np.flatnonzero(output_rows >= 0)
        if not len(indexes):
            return
        indexes = np.resize(indexes, _round_up(len(indexes), OUTPUT_COUNT_MULTIPLE))
        input_ids = torch.as_tensor(token_ids[positions], device=model.device)
        batch_positions = torch.as_tensor(indexes, device=model.device)
        hidden_states[output_rows[indexes]] = device_config.run_inference(
            lambda: compute_hidden_states(model, input_ids, batch_positions, has_padding=True)
        )

    max_length = get_max_sequence_length(model) // SHAPE_MULTIPLE * SHAPE_MULTIPLE
    batch_tokens = CPU_BATCH_TOKENS if device_config.is_cpu else GPU_BATCH_TOKENS
    batches = bucket_by_length(_split_long_sequences(sequences, max_length), batch_tokens)
    device_config.map_batches(encode_batch, batches)
    return hidden_states


def bucket_by_length(sequences: Spans, batch_tokens: int) -> Iterator[np.ndarray]:
    """Group `sequences` into batches of about `batch_tokens`, with few distinct shapes.

    Yields:
        Token positions, (batch, length), with -1 for padding. Sequences are repeated to fill a
        batch to a multiple of `SHAPE_MULTIPLE`.
    """
    padded_lengths = _round_up(sequences.lengths, SHAPE_MULTIPLE)
    for length in np.unique(padded_lengths):
        bucket = np.flatnonzero(padded_lengths == length)
        batch_size = _round_up(max(1, batch_tokens // length), SHAPE_MULTIPLE)
        for start in range(0, len(bucket), batch_size):
            indexes = bucket[start : start + batch_size]
            batch = sequences.take(np.resize(indexes, _round_up(len(indexes), SHAPE_MULTIPLE)))
            positions = batch.starts[:, None] + np.arange(length)
            yield np.where(positions < batch.ends[:, None], positions, _PADDING_POSITION)


def _split_long_sequences(sequences: Spans, max_length: int) -> Spans:
    chunk_counts = _round_up(sequences.lengths, max_length) // max_length
    if (chunk_counts <= 1).all():
        return sequences
    starts = np.concatenate(
        [np.arange(start, end, max_length) for start, end in zip(*sequences, strict=True)]
    )
    return Spans(starts, np.minimum(starts + max_length, sequences.ends.repeat(chunk_counts)))


def _round_up[N: (int, np.ndarray)](number: N, multiple: int) -> N:
    return -(-number // multiple) * multiple
