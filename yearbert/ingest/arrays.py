"""Write arrays incrementally, so that a corpus need not fit in memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array_header_1_0

POSTINGS_BUCKET_SIZE = 1 << 24  # About this many postings are sorted in memory at a time.
_POSITION_BITS = 32  # A sort key is a word id in the high bits and a position in the low bits.


@contextmanager
def open_array_writer(path: Path, dtype: type) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a one-dimensional array to the `.npy` file at `path`."""
    item_type = np.dtype(dtype)
    header = {"descr": item_type.str, "fortran_order": False, "shape": (0,)}
    with path.open("wb") as file:
        write_array_header_1_0(file, header)
        data_offset = file.tell()

        def append_array(values: np.ndarray) -> None:
            file.write(np.ascontiguousarray(values, item_type).data)

        yield append_array
        # The header is padded to the same size for any length, so it can be overwritten.
        length = (file.tell() - data_offset) // item_type.itemsize
        file.seek(0)
        write_array_header_1_0(file, header | {"shape": (length,)})


class PostingsWriter:
    """Builds the inverted index by an external bucket sort, with a file per range of word ids.

    Args:
        temporary_directory: Holds the buckets.
        estimated_word_counts: (words,), used only to balance the buckets.

    Attributes:
        word_counts: (words,), the number of postings that were added for each word.
    """

    def __init__(self, temporary_directory: Path, estimated_word_counts: np.ndarray) -> None:
        self.word_counts = np.zeros(len(estimated_word_counts), np.int64)
        bucket_indexes = (estimated_word_counts.cumsum() - 1) // POSTINGS_BUCKET_SIZE
        _, first_word_ids = np.unique(bucket_indexes, return_index=True)
        self._boundary_keys = first_word_ids[1:].astype(np.int64) << _POSITION_BITS
        self._bucket_paths = [
            temporary_directory / f"postings-{word_id}" for word_id in first_word_ids
        ]

    def add_batch(self, word_ids: np.ndarray, offset: int) -> None:
        """Index a slice of `Corpus.word_ids` that starts at the position `offset`."""
        word_starts = np.flatnonzero(word_ids >= 0)
        indexed_ids = word_ids[word_starts]
        self.word_counts += np.bincount(indexed_ids, minlength=len(self.word_counts))
        keys = np.sort(indexed_ids.astype(np.int64) << _POSITION_BITS | (word_starts + offset))
        buckets = np.split(keys, keys.searchsorted(self._boundary_keys))
        for path, bucket in zip(self._bucket_paths, buckets, strict=True):
            with path.open("ab") as file:
                file.write(bucket.data)

    def save(self, path: Path) -> None:
        """Write `Corpus.postings` to `path`, and delete the buckets."""
        with open_array_writer(path, np.uint32) as append_postings:
            for bucket_path in self._bucket_paths:
                keys = np.fromfile(bucket_path, np.int64)
                keys.sort()
                append_postings(keys.astype(np.uint32))  # The cast drops the word id.
                bucket_path.unlink()
