"""Detect occurrences whose context duplicates another's, as in advertisements and formulas."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.spans import Spans

SHINGLE_SIZE = 4  # In words. Short enough to survive OCR errors.
_CONTEXT_TOKENS = 3 * SHINGLE_SIZE
_HASH_MULTIPLIERS = np.random.default_rng(0).integers(2**62, size=SHINGLE_SIZE)


def find_repeated_contexts(corpus: Corpus, occurrences: Spans) -> np.ndarray:
    """Return a mask of the `occurrences` that share a context shingle with an earlier one.

    A shingle is `SHINGLE_SIZE` consecutive context words at a given offset from the term.
    """
    left_ids, right_ids = np.hsplit(corpus.get_context_ids(occurrences, _CONTEXT_TOKENS), 2)
    left_words = _take_first_words(left_ids[:, ::-1])[:, ::-1]
    right_words = _take_first_words(right_ids)
    context_words = np.hstack([left_words, right_words])
    # (occurrences, offsets, SHINGLE_SIZE)
    shingles = sliding_window_view(context_words, SHINGLE_SIZE, axis=1)
    rows, offsets = np.nonzero((shingles >= 0).all(axis=2))
    hashes = shingles[rows, offsets] @ _HASH_MULTIPLIERS + offsets
    _, first_indexes, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    first_rows = rows[first_indexes][inverse]
    return np.bincount(rows[first_rows < rows], minlength=occurrences.size) > 0


def _take_first_words(context_ids: np.ndarray) -> np.ndarray:
    """Return the first `SHINGLE_SIZE` words of each row, padded with boundary codes."""
    words_first = np.argsort(context_ids < 0, axis=1, kind="stable")
    return np.take_along_axis(context_ids, words_first[:, :SHINGLE_SIZE], axis=1)
