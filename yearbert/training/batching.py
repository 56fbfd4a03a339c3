"""Group excerpts of similar length into rectangular batches that need no padding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yearbert.corpus.corpus import CLS_ID, SEP_ID, YEAR_OFFSET, Corpus

# Kernels are set up once for each shape, so rows are trimmed to a few lengths. From each of these
# lengths on, a row's length is a multiple of the given number.
LENGTH_MULTIPLES = {16: 8, 128: 32}


class ExcerptGroup(NamedTuple):
    """The excerpts of one batch.

    Attributes:
        starts: (rows,), the first position of each excerpt.
        offsets: (rows,), the number of tokens to trim from its start.
        undated_mask: (rows,), true for rows without the year token.
        length: The length of every row.
    """

    starts: np.ndarray
    offsets: np.ndarray
    undated_mask: np.ndarray
    length: int

    def build_input_ids(self, corpus: Corpus) -> np.ndarray:
        """Return (rows, length) token ids, each row as `[CLS] year? text [SEP]`."""
        positions = (self.starts + self.offsets)[:, None] + np.arange(self.length)
        input_ids = corpus.token_ids[positions]
        input_ids[:, 0] = CLS_ID
        input_ids[:, -1] = SEP_ID
        dated_mask = ~self.undated_mask
        year_positions = self.starts[dated_mask] + YEAR_OFFSET
        input_ids[dated_mask, YEAR_OFFSET] = corpus.token_ids[year_positions]
        return input_ids.astype(np.int64)


def bucket_by_length(
    corpus: Corpus,
    excerpt_indexes: np.ndarray,
    batch_tokens: int,
    rng: np.random.Generator,
    undated_fraction: float = 0.0,
    fill_batches: bool = False,
) -> Iterator[ExcerptGroup]:
    """Bucket excerpts by length, and yield the batches in random order.

    Args:
        corpus: The corpus that the excerpts are from.
        excerpt_indexes: The excerpts, already shuffled.
        batch_tokens: The approximate number of tokens in a batch.
        rng: Draws the undated rows, the trimming and the order.
        undated_fraction: The probability that a row loses its year token.
        fill_batches: Fill a bucket's last batch with repeats or drop it, at random, so that all
            its batches have one shape.
    """
    spans = corpus.get_excerpt_spans(excerpt_indexes)
    undated_mask = rng.random(spans.size) < undated_fraction
    full_lengths = spans.lengths - undated_mask
    lengths = _round_down_lengths(full_lengths)
    # Each row is trimmed at its start or at its end, at random.
    offsets = undated_mask + rng.integers(0, 2, spans.size) * (full_lengths - lengths)

    batches = []
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        bucket = np.flatnonzero(lengths == length)
        row_count = max(1, batch_tokens // length)
        if fill_batches:
            batch_count = int(len(bucket) / row_count + rng.random())
            bucket = np.resize(bucket, batch_count * row_count)
        batches += [bucket[start : start + row_count] for start in range(0, len(bucket), row_count)]

    for batch_index in rng.permutation(len(batches)):
        rows = batches[batch_index]
        yield ExcerptGroup(spans.starts[rows], offsets[rows], undated_mask[rows], lengths[rows[0]])


def _round_down_lengths(lengths: np.ndarray) -> np.ndarray:
    multiples = np.ones_like(lengths)
    for min_length, multiple in LENGTH_MULTIPLES.items():
        multiples[lengths >= min_length] = multiple
    return lengths // multiples * multiples
