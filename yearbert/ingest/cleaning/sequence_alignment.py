"""Find near-duplicate passages by seed-and-extend alignment with an X-drop rule, as in BLAST.

The query is the new text and the reference is earlier text. Both lie in one byte buffer, with
zeros between texts. A hash table maps each seed to the offset of its first occurrence. numba
compiles the constants below into the kernels.
"""

import numpy as np
from numba import njit

SEED_LENGTH = 20  # An alignment starts from this many identical bytes.
SEED_SAMPLING_INTERVAL = 8  # A long text indexes one seed in this many, selected by hash.
MISMATCH_PENALTY = 3  # Per skipped byte. A matching byte scores 1.
MIN_SCORE_PER_BYTE = 0.5  # So up to one byte in eight may differ.
X_DROP = 40  # Extension stops when the score has fallen this far below its maximum.
MAX_GAP_LENGTH = 8  # After a mismatch, at most this many bytes are skipped on either side...
RESYNC_LENGTH = 4  # ...to reach this many matching bytes.
MIN_SINGLE_SOURCE_FRACTION = 1 / 3  # See `_has_single_source`.
WHOLE_DOCUMENT_FRACTION = 0.85  # An alignment of this fraction duplicates the whole document.

_HASH_BASE = 0x100000001B3
_OUTGOING_BYTE_WEIGHT = pow(_HASH_BASE, SEED_LENGTH, 2**64)
_MIXING_MULTIPLIER = 0x9E3779B97F4A7C15


@njit(cache=True, nogil=True)
def find_duplicate_spans(
    buffer: np.ndarray,
    seed_table: np.ndarray,
    start: int,
    end: int,
    min_length: int,
    use_all_seeds: bool,
) -> list[tuple[int, int]]:
    """Align the query `buffer[start:end]` with the other texts, and index its seeds.

    Args:
        buffer: (bytes,), uint8.
        seed_table: (slots,), offsets into `buffer`. Their text may since have been overwritten.
        start: The offset of the query's first byte.
        end: The offset after its last byte.
        min_length: The length of the shortest alignment to report.
        use_all_seeds: Do not subsample the query's seeds.

    Returns:
        The start and end of each duplicated passage, in order and relative to `start`.
    """
    spans = [(0, 0)][:0]  # numba infers the item type of an empty list from this.
    slots = _compute_seed_slots(buffer[start:end], len(seed_table), use_all_seeds)
    seed_indexes = np.flatnonzero(slots >= 0)
    # Gather all candidates first, so that the cache misses overlap.
    reference_offsets = seed_table[slots[seed_indexes]]
    first_byte_matches = buffer[reference_offsets] == buffer[start + seed_indexes]

    previous_span_end = start
    # The latest alignment that reached the minimum score.
    query_end = 0
    reference_start = 0
    reference_end = 0
    for candidate in range(len(seed_indexes)):
        query_offset = start + seed_indexes[candidate]
        reference_offset = reference_offsets[candidate]
        if query_offset < previous_span_end:
            continue
        if (
            not first_byte_matches[candidate]
            or start <= reference_offset < end
            or not _are_seeds_equal(buffer, query_offset, reference_offset)
        ):
            seed_table[slots[seed_indexes[candidate]]] = query_offset
            continue
        if query_offset < query_end and reference_start <= reference_offset < reference_end:
            continue  # This seed would give the same alignment again.

        right_length, right_score = _extend_alignment(
            buffer, query_offset, reference_offset, 1, end - query_offset
        )
        left_length, left_score = _extend_alignment(
            buffer, query_offset - 1, reference_offset - 1, -1, query_offset - previous_span_end
        )
        length = left_length + right_length
        if length < min_length or left_score + right_score < MIN_SCORE_PER_BYTE * length:
            continue

        query_start = query_offset - left_length
        query_end = query_offset + right_length
        reference_start = reference_offset - left_length - SEED_LENGTH
        reference_end = reference_offset + right_length
        aligned_slots = slots[query_start - start : query_end - start - SEED_LENGTH + 1]
        if length >= WHOLE_DOCUMENT_FRACTION * (end - start) or _has_single_source(
            buffer, seed_table, aligned_slots, query_start, reference_start, reference_end
        ):
            spans.append((query_start - start, query_end - start))
            previous_span_end = query_end
    return spans


@njit(cache=True)
def _has_single_source(
    buffer: np.ndarray,
    seed_table: np.ndarray,
    slots: np.ndarray,
    query_start: int,
    reference_start: int,
    reference_end: int,
) -> bool:
    """Whether enough of the query's previously seen seeds first occurred in the reference.

    That holds for a reprint. In formulaic text, each phrase first occurred somewhere else.
    """
    margin = 0.0
    for index in range(len(slots)):
        if slots[index] < 0:
            continue
        query_offset = query_start + index
        first_offset = seed_table[slots[index]]
        if first_offset != query_offset and _are_seeds_equal(buffer, query_offset, first_offset):
            margin -= MIN_SINGLE_SOURCE_FRACTION
            if reference_start <= first_offset < reference_end:
                margin += 1
    return margin >= 0


@njit(cache=True)
def _compute_seed_slots(text: np.ndarray, slot_count: int, use_all_seeds: bool) -> np.ndarray:
    """Return the table slot of the seed that starts at each byte, or -1 if it is not sampled."""
    slots = np.full(len(text), -1, np.int32)
    rolling_hash = np.uint64(0)  # A Rabin-Karp hash of the seed that ends at `index`.
    for index in range(len(text)):
        rolling_hash = rolling_hash * np.uint64(_HASH_BASE) + np.uint64(text[index])
        if index >= SEED_LENGTH:
            rolling_hash -= np.uint64(_OUTGOING_BYTE_WEIGHT) * np.uint64(text[index - SEED_LENGTH])
        seed_start = index - SEED_LENGTH + 1
        # Xorshift and multiply. Separate bits then select the sample and the slot.
        mixed = (rolling_hash ^ (rolling_hash >> np.uint64(29))) * np.uint64(_MIXING_MULTIPLIER)
        is_sampled = (mixed >> np.uint64(24)) % np.uint64(SEED_SAMPLING_INTERVAL) == 0
        if seed_start >= 0 and (use_all_seeds or is_sampled):
            slots[seed_start] = ((mixed >> np.uint64(32)) * np.uint64(slot_count)) >> np.uint64(32)
    return slots


@njit(cache=True)
def _are_seeds_equal(buffer: np.ndarray, query_offset: int, reference_offset: int) -> bool:
    differing_bits = 0
    for index in range(SEED_LENGTH):
        differing_bits |= buffer[reference_offset + index] ^ buffer[query_offset + index]
    return differing_bits == 0


@njit(cache=True)
def _extend_alignment(
    buffer: np.ndarray, query_offset: int, reference_offset: int, direction: int, max_length: int
) -> tuple[int, int]:
    """Extend greedily in `direction`, 1 or -1. Returns the query length and its maximal score."""
    query_length = 0
    reference_length = 0
    score = 0
    best_length = 0
    best_score = 0
    # For each gap length, the `RESYNC_LENGTH` bytes after that gap, packed into one integer.
    query_windows = np.empty(MAX_GAP_LENGTH + 1, np.uint32)
    reference_windows = np.empty(MAX_GAP_LENGTH + 1, np.uint32)
    while query_length < max_length and score > best_score - X_DROP:
        query_index = query_offset + direction * query_length
        reference_index = reference_offset + direction * reference_length
        if buffer[reference_index] == 0:
            break
        if buffer[query_index] == buffer[reference_index]:
            query_length += 1
            reference_length += 1
            score += 1
            if score > best_score:
                best_score = score
                best_length = query_length
        else:
            _pack_windows(buffer, query_index, direction, query_windows)
            _pack_windows(buffer, reference_index, direction, reference_windows)
            query_gap, reference_gap = _find_shortest_gaps(query_windows, reference_windows)
            query_length += query_gap
            reference_length += reference_gap
            score -= MISMATCH_PENALTY * max(query_gap, reference_gap)
    return best_length, best_score


@njit(cache=True)
def _pack_windows(buffer: np.ndarray, offset: int, direction: int, windows: np.ndarray) -> None:
    packed_bytes = 0
    for index in range(MAX_GAP_LENGTH + RESYNC_LENGTH):
        packed_bytes = packed_bytes << 8 | buffer[offset + direction * index]
        gap_length = index - RESYNC_LENGTH + 1
        if gap_length >= 0:
            windows[gap_length] = packed_bytes  # The cast to uint32 keeps the last four bytes.


@njit(cache=True)
def _find_shortest_gaps(
    query_windows: np.ndarray, reference_windows: np.ndarray
) -> tuple[int, int]:
    """Return the fewest bytes to skip in the query and the reference for them to match again."""
    for longer_gap in range(1, MAX_GAP_LENGTH + 1):
        for shorter_gap in range(longer_gap, -1, -1):
            if query_windows[longer_gap] == reference_windows[shorter_gap]:
                return longer_gap, shorter_gap
            if query_windows[shorter_gap] == reference_windows[longer_gap]:
                return shorter_gap, longer_gap
    return RESYNC_LENGTH, RESYNC_LENGTH
