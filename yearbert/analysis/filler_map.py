"""Embed a construction's fillers in one PPMI-SVD space, then cluster and project them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from yearbert.analysis.projection import project_to_2d
from yearbert.corpus.corpus import Corpus
from yearbert.embeddings.static.cooccurrence import (
    CONTEXT_VOCABULARY_SIZE,
    apply_association_measure,
)
from yearbert.stats.linalg import l2_normalize

MAX_EMBEDDED_FILLERS = 1500
MAX_MAPPED_FILLERS = 250
MIN_FILLER_OCCURRENCES = 5  # In the whole corpus, inside the construction or not.
MAX_SAMPLED_OCCURRENCES = 400
CONTEXT_WINDOW = 6
DIMENSION_COUNT = 50
CLUSTER_COUNT = 5
# Stop words are the most frequent words, up to these fractions of the text and of the contexts.
STOPWORD_TOKEN_FRACTION = 0.45
MAX_STOPWORD_TYPE_FRACTION = 0.1
# A filler is probably OCR noise if it has one byte, or two and is not among the frequent words.
MAX_TWO_LETTER_WORD_RANK = 150


class FillerMap(NamedTuple):
    """The fillers of all constructions, in one space for all periods.

    Attributes:
        vectors: (fillers, dimensions), of length 1, or 0 for a filler that is not embedded.
        points: `x`, `y`, `leaf` and `cluster` of each mapped filler, indexed by filler.
        linkage_matrix: The Ward linkage of the mapped fillers, in order of `leaf`.
    """

    vectors: np.ndarray
    points: pd.DataFrame
    linkage_matrix: np.ndarray


def map_fillers(
    corpus: Corpus, word_ids: np.ndarray, filler_indexes: Iterable[np.ndarray], layout: str
) -> FillerMap:
    """Embed the most frequent fillers, and map the most frequent of those.

    Args:
        corpus: The text that supplies their contexts.
        word_ids: (fillers,), the distinct words that fill any of the constructions.
        filler_indexes: For each construction, the index into `word_ids` of each occurrence.
        layout: See `project_to_2d`.
    """
    # Relative frequencies give each construction the same weight in the ranking.
    frequencies = [
        np.bincount(indexes, minlength=len(word_ids)) / len(indexes) for indexes in filler_indexes
    ]
    ranking = np.argsort(-np.sum(frequencies, axis=0), kind="stable")
    frequent_mask = corpus.word_counts[word_ids[ranking]] >= MIN_FILLER_OCCURRENCES
    embedded = ranking[frequent_mask][:MAX_EMBEDDED_FILLERS]
    vectors = np.zeros((len(word_ids), DIMENSION_COUNT), np.float32)
    vectors[embedded] = _embed_words(corpus, word_ids[embedded])

    noise_mask = np.array([_is_ocr_fragment(corpus, word_id) for word_id in word_ids], bool)
    mappable_mask = vectors.any(axis=1) & ~noise_mask
    mapped = embedded[mappable_mask[embedded]][:MAX_MAPPED_FILLERS]
    points = pd.DataFrame(project_to_2d(vectors[mapped], layout), mapped, ["x", "y"])
    points["leaf"] = range(len(mapped))
    if len(mapped) < 2:
        return FillerMap(vectors, points.assign(cluster=1), linkage_matrix=np.empty((0, 4)))
    linkage_matrix = linkage(vectors[mapped], "ward")
    points["cluster"] = fcluster(linkage_matrix, CLUSTER_COUNT, "maxclust")
    return FillerMap(vectors, points, linkage_matrix)


def _is_ocr_fragment(corpus: Corpus, word_id: int) -> bool:
    # Bytes rather than characters, so that a single Han character is a word.
    byte_count = len(corpus.vocabulary[word_id].encode())
    return byte_count == 1 or (byte_count == 2 and word_id >= MAX_TWO_LETTER_WORD_RANK)


def _embed_words(corpus: Corpus, word_ids: np.ndarray) -> np.ndarray:
    """Return unit vectors from the words' PPMI with nearby content words, reduced by SVD."""
    vectors = np.zeros((len(word_ids), DIMENSION_COUNT), np.float32)
    if not len(word_ids):
        return vectors
    context_counts = corpus.word_counts[:CONTEXT_VOCABULARY_SIZE].astype(float)
    last_stopword_id = min(
        corpus.count_top_words(STOPWORD_TOKEN_FRACTION),
        int(MAX_STOPWORD_TYPE_FRACTION * len(context_counts)),
    )
    context_counts[: last_stopword_id + 1] = 0

    rows, word_starts = _sample_occurrences(corpus, word_ids)
    context_ids = corpus.get_context_ids(corpus.get_word_spans(word_starts), CONTEXT_WINDOW)
    content_mask = (context_ids > last_stopword_id) & (context_ids < len(context_counts))
    occurrence_indexes, _ = np.nonzero(content_mask)
    coordinates = (rows[occurrence_indexes], context_ids[content_mask])
    counts = sparse.csr_array(
        (np.ones(len(occurrence_indexes), np.float32), coordinates),
        shape=(len(word_ids), len(context_counts)),
    )
    ppmi = apply_association_measure(counts, context_counts, "ppmi")

    # The basis is fitted to the fillers that can be mapped, which come first.
    svd = np.linalg.svd(ppmi[:MAX_MAPPED_FILLERS].toarray(), full_matrices=False)
    basis = svd.Vh[:DIMENSION_COUNT]
    vectors[:, : len(basis)] = l2_normalize(ppmi @ basis.T)
    return vectors


def _sample_occurrences(corpus: Corpus, word_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sample each word's postings at equal intervals.

    Returns:
        For each sampled occurrence, the index of its word in `word_ids`, and its position.
    """
    word_counts = corpus.word_counts[word_ids]
    sample_sizes = np.minimum(word_counts, MAX_SAMPLED_OCCURRENCES)
    rows = np.arange(len(word_ids)).repeat(sample_sizes)
    sample_starts = sample_sizes.cumsum() - sample_sizes
    quantiles = (np.arange(len(rows)) - sample_starts[rows]) / sample_sizes[rows]
    posting_offsets = (quantiles * word_counts[rows]).astype(int)
    posting_indexes = corpus.posting_starts[word_ids][rows] + posting_offsets
    return rows, corpus.postings[posting_indexes].astype(np.int64)
