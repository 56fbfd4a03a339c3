"""Polysemy as the inverse of a word's local clustering coefficient in the PPMI graph."""

import numpy as np

from yearbert.embeddings.static.cooccurrence import (
    LEFT_SIDE,
    RIGHT_SIDE,
    CooccurrenceMatrix,
    get_columns,
)

GRAPH_VOCABULARY_SIZE = 3000


def compute_polysemy(ppmi: CooccurrenceMatrix, word_ids: np.ndarray) -> np.ndarray:
    """Score each word: high if its context words rarely co-occur with each other.

    Args:
        ppmi: The matrix of one period.
        word_ids: The words to score, all below `CONTEXT_VOCABULARY_SIZE`.

    Returns:
        (words,), at least 1, or NaN for a word that is in no triangle.
    """
    node_ids = np.union1d(word_ids, ppmi.word_ids[ppmi.word_ids < GRAPH_VOCABULARY_SIZE])
    adjacency = _build_adjacency_matrix(ppmi, node_ids)
    edges = adjacency[node_ids.searchsorted(word_ids)]  # (words, nodes)
    degrees = edges.sum(axis=1)
    # Both count ordered pairs of a word's neighbours.
    pair_counts = degrees * (degrees - 1)
    linked_pair_counts = ((edges @ adjacency) * edges).sum(axis=1)
    return np.where(linked_pair_counts > 0, pair_counts / linked_pair_counts.clip(1), np.nan)


def _build_adjacency_matrix(ppmi: CooccurrenceMatrix, node_ids: np.ndarray) -> np.ndarray:
    """Link two words if either has a positive PMI with the other, on either side."""
    rows = ppmi.find_rows(node_ids)
    node_scores = ppmi.scores[rows]
    left_scores = node_scores[:, get_columns(node_ids, LEFT_SIDE)]
    right_scores = node_scores[:, get_columns(node_ids, RIGHT_SIDE)]
    edge_mask = (left_scores + right_scores).toarray() > 0
    edge_mask[rows < 0] = False
    adjacency = (edge_mask | edge_mask.T).astype(np.float32)
    np.fill_diagonal(adjacency, 0)
    return adjacency
