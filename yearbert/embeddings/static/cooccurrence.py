"""Word-context co-occurrence matrices, and their weighting by an association measure.

Context word `i` has two columns: `2 * i` for the left of the target word, and `2 * i + 1` for its
right. A context word at distance d counts 1 / d.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from yearbert.corpus.corpus import CLAUSE_BREAK, Corpus
from yearbert.corpus.spans import Spans
from yearbert.embeddings.static.tokens import TokenSequence
from yearbert.embeddings.static.word_vectors import PeriodVectors, WordVectors
from yearbert.stats.association import ASSOCIATION_MEASURES, smooth_context_counts

WINDOW_SIZE = 5
CONTEXT_VOCABULARY_SIZE = 5000  # Only the most frequent words are contexts.
LEFT_SIDE = 0
RIGHT_SIDE = 1
SIDE_COUNT = 2
COLUMN_COUNT = SIDE_COUNT * CONTEXT_VOCABULARY_SIZE
_TOKEN_BATCH_SIZE = 4_000_000
_WINDOW_SUBWORD_TOKENS = 3 * WINDOW_SIZE  # Nearly always spans `WINDOW_SIZE` whole words.


@dataclass(frozen=True, eq=False)
class CooccurrenceMatrix(PeriodVectors):
    """The association scores of one period.

    Attributes:
        scores: (words, columns), with L2-normalized rows.
        context_counts: (`COLUMN_COUNT`,), the unweighted total of each column.
    """

    scores: sparse.csr_array
    context_counts: np.ndarray

    @property
    def dimension_count(self) -> int:
        return self.scores.shape[1]

    def get_vector(self, row: int) -> np.ndarray:
        # Reading the CSR arrays is many times faster than scipy's row indexing.
        start, end = self.scores.indptr[row : row + 2]
        columns = self.scores.indices[start:end]
        return np.bincount(columns, self.scores.data[start:end], self.dimension_count)


def get_columns(context_ids: np.ndarray, side: int) -> np.ndarray:
    """Return the column of each of `context_ids` on `LEFT_SIDE` or `RIGHT_SIDE`."""
    return SIDE_COUNT * context_ids + side


def count_cooccurrences(tokens: TokenSequence, vocabulary_size: int) -> sparse.csr_array:
    """Return the counts, (vocabulary_size, `COLUMN_COUNT`), of all words in `tokens`."""
    counts = sparse.csr_array((vocabulary_size, COLUMN_COUNT), dtype=np.float32)
    for start in range(0, len(tokens.word_ids), _TOKEN_BATCH_SIZE):
        for distance in range(1, WINDOW_SIZE + 1):
            left_ids, right_ids, weights = _find_word_pairs(tokens, start, distance)
            directions = ((right_ids, left_ids, LEFT_SIDE), (left_ids, right_ids, RIGHT_SIDE))
            for target_ids, context_ids, side in directions:
                keep_mask = target_ids < vocabulary_size
                keep_mask &= context_ids < CONTEXT_VOCABULARY_SIZE
                keep_mask &= weights > 0
                coordinates = (target_ids[keep_mask], get_columns(context_ids[keep_mask], side))
                counts += sparse.csr_array((weights[keep_mask], coordinates), shape=counts.shape)
    return counts


def _find_word_pairs(
    tokens: TokenSequence, start: int, distance: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the left id, right id and weight of each same-clause pair in the batch at `start`."""
    batch = slice(start, start + _TOKEN_BATCH_SIZE + distance)
    word_ids = tokens.word_ids[batch]
    clause_ids = tokens.clause_ids[batch]
    left_indexes = np.flatnonzero(clause_ids[distance:] == clause_ids[:-distance])
    weights = np.full(len(left_indexes), 1 / distance, np.float32)
    if tokens.weights is not None:
        weights *= tokens.weights[start + left_indexes]
    return word_ids[left_indexes], word_ids[left_indexes + distance], weights


def count_term_cooccurrences(corpus: Corpus, occurrences: Spans) -> sparse.csr_array:
    """Return the counts, (1, `COLUMN_COUNT`), around the `occurrences` of a word or phrase."""
    left_ids, right_ids = np.hsplit(corpus.get_context_ids(occurrences, _WINDOW_SUBWORD_TOKENS), 2)
    match_counts = corpus.get_match_counts(occurrences.starts)[:, None]
    counts = np.zeros(COLUMN_COUNT)
    # `context_ids` is (occurrences, tokens), nearest token first.
    for side, context_ids in ((LEFT_SIDE, left_ids[:, ::-1]), (RIGHT_SIDE, right_ids)):
        word_mask = context_ids >= 0
        distances = word_mask.cumsum(axis=1)
        keep_mask = word_mask & (context_ids < CONTEXT_VOCABULARY_SIZE)
        keep_mask &= distances <= WINDOW_SIZE
        keep_mask &= (context_ids == CLAUSE_BREAK).cumsum(axis=1) == 0
        weights = match_counts / distances.clip(1)
        columns = get_columns(context_ids[keep_mask], side)
        counts += np.bincount(columns, weights[keep_mask], COLUMN_COUNT)
    return sparse.csr_array(counts[None].astype(np.float32))


def apply_association_measure(
    counts: sparse.csr_array, context_counts: np.ndarray, measure_name: str
) -> sparse.csr_array:
    """Convert co-occurrence counts to association scores, and L2-normalize each row.

    Args:
        counts: (words, columns). These may be only some rows of the period's matrix.
        context_counts: (columns,), the total of each column over all words.
        measure_name: A key of `ASSOCIATION_MEASURES`.
    """
    measure = ASSOCIATION_MEASURES[measure_name]
    total_count = float(context_counts.sum())
    if measure.smooths_contexts and total_count:
        context_counts = smooth_context_counts(context_counts)

    # These arrays have one item for each stored entry of `counts`.
    row_count = counts.shape[0]
    rows = np.arange(row_count).repeat(np.diff(counts.indptr))
    observed_counts = counts.data.astype(np.float64)
    row_totals = np.bincount(rows, observed_counts, row_count)[rows]
    column_totals = context_counts[counts.indices].clip(1e-9)
    values = measure.compute_scores(observed_counts, row_totals, column_totals, total_count or 1)
    row_norms = np.sqrt(np.bincount(rows, values**2, row_count)).clip(1e-12)[rows]

    scores = counts.copy()
    scores.data = (values / row_norms).astype(np.float32)
    scores.eliminate_zeros()
    return scores


def build_context_vectors(space: WordVectors) -> np.ndarray:
    """Return the vector of each column's word, or zeros: (`COLUMN_COUNT`, dimensions)."""
    context_mask = space.word_ids < CONTEXT_VOCABULARY_SIZE
    vectors = np.zeros((CONTEXT_VOCABULARY_SIZE, space.dimension_count), np.float32)
    vectors[space.word_ids[context_mask]] = space.vectors[context_mask]
    return vectors.repeat(SIDE_COUNT, axis=0)
