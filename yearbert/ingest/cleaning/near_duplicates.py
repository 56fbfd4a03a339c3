"""Remove advertisements and reprints: passages that nearly equal text of an earlier document."""

import re

import numpy as np

from yearbert.corpus.documents import EXCERPT_BREAK
from yearbert.ingest.cleaning.config import CleaningConfig
from yearbert.ingest.cleaning.sequence_alignment import (
    MAX_GAP_LENGTH,
    SEED_LENGTH,
    SEED_SAMPLING_INTERVAL,
    WHOLE_DOCUMENT_FRACTION,
    find_duplicate_spans,
)

MIN_SUBSAMPLED_BYTES = 400  # A shorter text indexes all of its seeds.
# To reach a sentence boundary, a removed passage grows or shrinks by at most this many bytes.
MAX_GROWTH_BYTES = 30
MAX_SHRINKAGE_BYTES = 8

_PADDING = bytes(SEED_LENGTH + MAX_GAP_LENGTH)  # No comparison reads past these zeros.
_BUFFER_SLACK_BYTES = 4096
_MIN_SLOT_COUNT = 1 << 20
_SLOTS_PER_SEED = 2
_SENTENCE_END = re.compile(b"[.!?] |" + "\u3002".encode())


class NearDuplicateFilter:
    """Keeps the latest text in a ring buffer, and removes passages that it has seen.

    Args:
        estimated_bytes: The approximate size of all the text that will be filtered.
        config: The cleaning parameters.
    """

    def __init__(self, estimated_bytes: int, config: CleaningConfig) -> None:
        self._config = config
        buffer_size = min(estimated_bytes, config.duplicate_buffer_bytes) + _BUFFER_SLACK_BYTES
        slot_count = max(_MIN_SLOT_COUNT, _SLOTS_PER_SEED * buffer_size // SEED_SAMPLING_INTERVAL)
        self._buffer = np.zeros(buffer_size, np.uint8)
        self._seed_table = np.zeros(slot_count, np.int32)
        self._write_offset = 0

    def remove_duplicates(self, text: str) -> str:
        """Index `text`, and return it with an `EXCERPT_BREAK` for each duplicated passage."""
        data = text.encode()
        if len(data) < self._config.min_document_bytes:
            return text
        duplicate_spans = self._index_and_align(data.lower())
        if not duplicate_spans:
            return text
        starts = [0, *(_snap_span_end(data, end) for _, end in duplicate_spans)]
        ends = [*(_snap_span_start(data, start) for start, _ in duplicate_spans), len(data)]
        remainders = [data[start:end] for start, end in zip(starts, ends, strict=True)]
        return EXCERPT_BREAK.join(
            remainder.decode(errors="ignore")
            for remainder in remainders
            if len(remainder) >= self._config.min_remainder_bytes
        )

    def _index_and_align(self, data: bytes) -> list[tuple[int, int]]:
        padded = np.frombuffer(_PADDING + data + _PADDING, np.uint8)
        if len(padded) > len(self._buffer):
            return []
        if self._write_offset + len(padded) > len(self._buffer):
            self._write_offset = 0
        self._buffer[self._write_offset : self._write_offset + len(padded)] = padded
        start = self._write_offset + len(_PADDING)
        end = start + len(data)
        self._write_offset = end  # Consecutive texts share their padding.
        min_length = min(self._config.min_duplicate_bytes, int(WHOLE_DOCUMENT_FRACTION * len(data)))
        use_all_seeds = len(data) < MIN_SUBSAMPLED_BYTES
        return find_duplicate_spans(
            self._buffer, self._seed_table, start, end, min_length, use_all_seeds
        )


def _snap_span_start(data: bytes, start: int) -> int:
    """Move `start` to a nearby sentence boundary, or else to a word boundary."""
    min_start = max(0, start - MAX_GROWTH_BYTES)
    sentence_ends = list(_SENTENCE_END.finditer(data, min_start, start + MAX_SHRINKAGE_BYTES))
    if sentence_ends:
        return sentence_ends[-1].end()
    space_index = data.rfind(b" ", min_start, start + 1)
    return space_index if space_index >= 0 else start


def _snap_span_end(data: bytes, end: int) -> int:
    """Move `end` to a nearby sentence boundary, or else to a word boundary."""
    max_end = end + MAX_GROWTH_BYTES
    sentence_end = _SENTENCE_END.search(data, end - MAX_SHRINKAGE_BYTES, max_end)
    if sentence_end:
        return sentence_end.end()
    return max(end, data.find(b" ", end - 1, max_end))
