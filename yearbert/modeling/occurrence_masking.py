"""Encode occurrences in their excerpts, with the term masked and without the year token."""

from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import MASK_ID, YEAR_OFFSET, Corpus
from yearbert.corpus.spans import Spans
from yearbert.modeling.architectures import MaskedLM
from yearbert.modeling.batching import encode_sequences
from yearbert.modeling.device import DeviceConfig

MIN_TOKENS_PER_MASK = 6  # More masks in one sequence would hide too much of their context.


class _SequenceAssignment(NamedTuple):
    """Which input sequence holds each occurrence's mask. A sequence is a copy of an excerpt.

    Attributes:
        order: (occurrences,), their indexes sorted by sequence and then by position.
        sequence_indexes: (occurrences,), the sequence of each, in that order.
        excerpt_indexes: (sequences,), the excerpt that each sequence copies.
    """

    order: np.ndarray
    sequence_indexes: np.ndarray
    excerpt_indexes: np.ndarray


def encode_masked_occurrences(
    model: MaskedLM, device_config: DeviceConfig, corpus: Corpus, occurrences: Spans
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each occurrence by one [MASK], and return the last hidden state there.

    The occurrences of an excerpt share input sequences. One that overlaps an earlier occurrence in
    its sequence, as "York" does in "New York", is skipped.

    Returns:
        The hidden states, (encoded, hidden_size), and the index in `occurrences` of each.

    Raises:
        NonFiniteOutputError: A hidden state is not finite, even on the fallback path.
    """
    if not occurrences.size:
        return np.empty((0, model.config.hidden_size), np.float32), np.empty(0, np.int64)
    assignment = _assign_to_sequences(corpus, occurrences)
    occurrences = occurrences.take(assignment.order)

    excerpts = corpus.get_excerpt_spans(assignment.excerpt_indexes)
    token_ids = corpus.token_ids[excerpts.list_positions()]
    sequence_ends = excerpts.lengths.cumsum()
    sequences = Spans(sequence_ends - excerpts.lengths, sequence_ends)

    offsets = (sequences.starts - excerpts.starts)[assignment.sequence_indexes]
    mask_spans = Spans(occurrences.starts + offsets, occurrences.ends + offsets)
    previous_ends = np.maximum.accumulate(np.append(0, mask_spans.ends[:-1]))
    is_disjoint = mask_spans.starts >= previous_ends

    inputs = _insert_masks(token_ids, sequences, mask_spans.take(is_disjoint))
    return encode_sequences(model, device_config, *inputs), assignment.order[is_disjoint]


def _assign_to_sequences(corpus: Corpus, occurrences: Spans) -> _SequenceAssignment:
    """Distribute each excerpt's occurrences round-robin over the fewest copies of it."""
    by_position = np.argsort(occurrences.starts, kind="stable")
    excerpt_indexes, first_indexes, inverse, occurrence_counts = np.unique(
        corpus.find_excerpt_indexes(occurrences.starts[by_position]),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    excerpt_lengths = corpus.get_excerpt_spans(excerpt_indexes).lengths
    max_mask_counts = np.maximum(1, excerpt_lengths // MIN_TOKENS_PER_MASK)
    copy_counts = -(-occurrence_counts // max_mask_counts)  # Ceiling division.
    first_sequences = copy_counts.cumsum() - copy_counts

    ranks_in_excerpt = np.arange(occurrences.size) - first_indexes[inverse]
    sequence_indexes = first_sequences[inverse] + ranks_in_excerpt % copy_counts[inverse]
    by_sequence = np.argsort(sequence_indexes, kind="stable")
    return _SequenceAssignment(
        order=by_position[by_sequence],
        sequence_indexes=sequence_indexes[by_sequence],
        excerpt_indexes=np.repeat(excerpt_indexes, copy_counts),
    )


def _insert_masks(
    token_ids: np.ndarray, sequences: Spans, mask_spans: Spans
) -> tuple[np.ndarray, Spans, np.ndarray]:
    """Collapse each of `mask_spans` to one [MASK], and remove each sequence's year token.

    Returns:
        The new token ids, the spans of the sequences in them, and the position of each [MASK].
    """
    keep_mask = np.ones(len(token_ids), dtype=bool)
    # The year token would leak into the embedding and appear as drift.
    keep_mask[sequences.starts + YEAR_OFFSET] = False
    keep_mask[mask_spans.list_positions()] = False
    keep_mask[mask_spans.starts] = True
    new_positions = np.append(0, keep_mask.cumsum())

    mask_positions = new_positions[mask_spans.starts]
    new_token_ids = token_ids[keep_mask]
    new_token_ids[mask_positions] = MASK_ID
    new_sequences = Spans(new_positions[sequences.starts], new_positions[sequences.ends])
    return new_token_ids, new_sequences, mask_positions
