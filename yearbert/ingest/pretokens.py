"""Spool text to disk as pretoken ids, so that each distinct pretoken is tokenized only once.

A pretoken is a word or a punctuation mark. Its id is valid within one shard of the spool.
"""

import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yearbert.errors import YearbertError
from yearbert.text.words import pretokenize

MAX_CORPUS_PRETOKENS = 1_000_000_000  # Keeps token positions within 32 bits.
MAX_VOCABULARY_SIZE = 1_500_000  # Rarer words are tokenized, but not indexed.
PRETOKEN_BATCH_SIZE = 2_000_000
# The first ids of every shard. No pretoken contains a space, so no text can spell these.
PLACEHOLDERS = (" cls", " year", " sep")

_PREFIX_BYTES = array("i", [0, 1]).tobytes()
_SUFFIX_BYTES = array("i", [2]).tobytes()
_MAX_CACHED_STRINGS = 500_000


class Shard(NamedTuple):
    """A dictionary of pretokens on disk, and the batches of whole excerpts that refer to it."""

    dictionary_path: Path
    batch_paths: list[Path]

    def read_dictionary(self) -> list[str]:
        """Return the pretokens in the order of their ids."""
        return self.dictionary_path.read_bytes().decode().split("\n")

    def consume_batches(self) -> Iterator[np.ndarray]:
        """Yield the pretoken ids of each non-empty batch, and delete its file."""
        for path in self.batch_paths:
            pretoken_ids = np.fromfile(path, np.int32)
            path.unlink()
            if len(pretoken_ids):
                yield pretoken_ids


class _PretokenCache(dict[str, bytes]):
    """Maps a space-delimited string such as `York,` to its packed pretoken ids."""

    def __init__(self, pretoken_to_id: defaultdict[str, int]) -> None:
        self._get_id = pretoken_to_id.__getitem__

    def __missing__(self, string: str) -> bytes:
        if len(self) == _MAX_CACHED_STRINGS:
            self.clear()
        packed_ids = array("i", map(self._get_id, pretokenize(string))).tobytes()
        self[string] = packed_ids
        return packed_ids


class PretokenSpool:
    """Stores excerpts in bounded memory. A dictionary that grows too large starts a new shard.

    Attributes:
        shards: The finished shards, in order.
    """

    def __init__(self, temporary_directory: Path) -> None:
        self.shards: list[Shard] = []
        self._directory = temporary_directory
        self._corpus_counts: Counter[str] = Counter()
        self._corpus_length = 0
        self._batch = array("i")
        self._start_shard()

    def add_excerpt(self, excerpt: str) -> None:
        """Append `excerpt` with its placeholders.

        Raises:
            YearbertError: The corpus exceeds `MAX_CORPUS_PRETOKENS`.
        """
        packed_ids = map(self._cache.__getitem__, excerpt.split())
        self._batch.frombytes(b"".join([_PREFIX_BYTES, *packed_ids, _SUFFIX_BYTES]))
        if len(self._batch) > PRETOKEN_BATCH_SIZE:
            self._flush_batch()
            if len(self._pretoken_to_id) > MAX_VOCABULARY_SIZE:
                self._finish_shard()

    def finish_counting(self) -> tuple[list[str], np.ndarray]:
        """Flush the spool. Returns the distinct pretokens by descending count, and the counts."""
        self._flush_batch()
        self._finish_shard()
        counts = self._corpus_counts
        self._corpus_counts = Counter()
        pretokens = [pretoken for pretoken in counts if pretoken not in PLACEHOLDERS]
        pretokens.sort(key=counts.__getitem__, reverse=True)
        return pretokens, np.array([counts[pretoken] for pretoken in pretokens])

    def _start_shard(self) -> None:
        self._shard = Shard(self._directory / f"dictionary-{len(self.shards)}", batch_paths=[])
        self._shard_counts = np.zeros(0, np.int64)
        next_ids = itertools.count(len(PLACEHOLDERS))
        placeholder_ids = {placeholder: index for index, placeholder in enumerate(PLACEHOLDERS)}
        self._pretoken_to_id = defaultdict(next_ids.__next__, placeholder_ids)
        self._cache = _PretokenCache(self._pretoken_to_id)

    def _flush_batch(self) -> None:
        pretoken_ids = np.frombuffer(self._batch, np.int32)
        self._batch = array("i")
        self._corpus_length += len(pretoken_ids)
        if self._corpus_length > MAX_CORPUS_PRETOKENS:
            raise YearbertError(
                f"A study holds at most {MAX_CORPUS_PRETOKENS:,} words. Prepare a sample."
            )
        path = self._directory / f"batch-{len(self.shards)}-{len(self._shard.batch_paths)}"
        path.write_bytes(pretoken_ids.data)
        self._shard.batch_paths.append(path)
        counts = np.bincount(pretoken_ids, minlength=len(self._pretoken_to_id))
        counts[: len(self._shard_counts)] += self._shard_counts
        self._shard_counts = counts

    def _finish_shard(self) -> None:
        self._shard.dictionary_path.write_bytes("\n".join(self._pretoken_to_id).encode())
        self.shards.append(self._shard)
        counts = self._corpus_counts
        for pretoken, count in zip(self._pretoken_to_id, self._shard_counts.tolist(), strict=True):
            counts[pretoken] += count
        self._start_shard()
        if len(counts) > MAX_VOCABULARY_SIZE:
            frequent = sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_VOCABULARY_SIZE]
            self._corpus_counts = Counter({pretoken: counts[pretoken] for pretoken in frequent})
