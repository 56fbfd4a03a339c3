"""Cosine geometry, orthogonal Procrustes and the discriminant projection."""

import numpy as np


def l2_normalize(vectors: np.ndarray) -> np.ndarray:
    """Scale `vectors` to length 1 along the last axis. Zero vectors stay zero."""
    vectors = vectors.astype(np.result_type(vectors, np.float32), copy=False)
    norms = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return vectors / np.maximum(norms, 1e-12)


def compute_cosine_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return 1 - cosine similarity along the last axis. The other axes broadcast."""
    similarity = np.vecdot(l2_normalize(first), l2_normalize(second))
    return np.clip(1 - similarity, 0, 2)


def compute_weighted_mean(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the L2-normalized weighted mean, ignoring NaN rows.

    Args:
        vectors: (..., rows, dimensions).
        weights: (rows,).
    """
    return l2_normalize(weights @ np.nan_to_num(vectors))


def fit_procrustes(cross_covariance: np.ndarray) -> np.ndarray:
    """Return the orthogonal map R that minimizes |source @ R - target|.

    Args:
        cross_covariance: `source.T @ target`, (source dimensions, target dimensions).
    """
    left_vectors, _, right_vectors = np.linalg.svd(cross_covariance, full_matrices=False)
    return left_vectors @ right_vectors


def fit_discriminant_projection(
    between_scatter: np.ndarray, within_scatter: np.ndarray, dimension_count: int
) -> np.ndarray:
    """Return the directions with the highest ratio of between-class to within-class scatter.

    Args:
        between_scatter: (width, width).
        within_scatter: (width, width), already regularized.
        dimension_count: The number of directions to keep.

    Returns:
        A (width, dimension_count) projection that whitens `within_scatter`.
    """
    variances, axes = np.linalg.eigh(within_scatter)
    whitening = axes / np.sqrt(variances.clip(1e-9))
    whitened_scatter = whitening.T @ between_scatter @ whitening
    leading_axes = np.linalg.eigh(whitened_scatter).eigenvectors[:, -dimension_count:]
    return whitening @ leading_axes
