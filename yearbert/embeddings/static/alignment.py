"""Align separately trained vector spaces by generalized orthogonal Procrustes."""

from collections.abc import Sequence

import numpy as np

from yearbert.embeddings.static.word_vectors import WordVectors
from yearbert.stats.linalg import fit_procrustes

ITERATION_COUNT = 4


def align_word_vectors(spaces: Sequence[WordVectors]) -> list[WordVectors]:
    """Rotate `spaces` into one coordinate system, which is fitted to their anchor words."""
    rotations = fit_generalized_procrustes(
        [space.vectors[space.anchor_rows] for space in spaces],
        [space.word_ids[space.anchor_rows] for space in spaces],
    )
    return [
        space.with_vectors(space.vectors @ rotation)
        for space, rotation in zip(spaces, rotations, strict=True)
    ]


def fit_generalized_procrustes(
    matrices: Sequence[np.ndarray], word_ids: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Rotate each matrix in turn towards the sum of the others, so that none is the reference.

    Args:
        matrices: Each is (words, dimensions). Their vocabularies may differ.
        word_ids: For each matrix, the word of each row.

    Returns:
        An orthogonal (dimensions, dimensions) matrix for each of `matrices`.
    """
    vocabulary_size = max(ids.max(initial=0) for ids in word_ids) + 1
    dimension_count = matrices[0].shape[1]
    rotated_sum = np.zeros((vocabulary_size, dimension_count), np.float32)
    rotations = [np.zeros((dimension_count, dimension_count), np.float32) for _ in matrices]
    for _ in range(ITERATION_COUNT):
        for index, (matrix, ids) in enumerate(zip(matrices, word_ids, strict=True)):
            rotated_sum[ids] -= matrix @ rotations[index]
            rotations[index] = fit_procrustes(matrix.T @ rotated_sum[ids])
            rotated_sum[ids] += matrix @ rotations[index]
    return rotations
