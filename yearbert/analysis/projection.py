"""Project unit vectors to two dimensions, by t-SNE, metric MDS or PCA."""

import numpy as np
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE, smacof

from yearbert.errors import YearbertError

LAYOUTS = ("tsne", "mds", "pca")

MIN_PROJECTED_POINTS = 3
MIN_TSNE_POINTS = 20  # Fewer points are projected by MDS.
MAX_PERPLEXITY = 30
TSNE_ITERATIONS = 500
TSNE_INITIAL_STD = 1e-4  # The scale of scikit-learn's PCA initialization.


def project_to_2d(vectors: np.ndarray, layout: str) -> np.ndarray:
    """Project `vectors` deterministically.

    Args:
        vectors: (points, dimensions), of length 1.
        layout: One of `LAYOUTS`. Letter case and hyphens are ignored.

    Returns:
        (points, 2), with each axis scaled to the range from 0 to 1.

    Raises:
        YearbertError: `layout` is unknown.
    """
    layout = layout.lower().replace("-", "")
    if layout not in LAYOUTS:
        raise YearbertError(f"There is no layout '{layout}'. Choose from: {', '.join(LAYOUTS)}.")
    if len(vectors) < MIN_PROJECTED_POINTS or not np.ptp(vectors, axis=0).any():
        # There are no principal components, so space the points on a horizontal line.
        return np.linspace((0.2, 0.5), (0.8, 0.5), len(vectors))

    coordinates = PCA(n_components=2, random_state=0).fit_transform(vectors)
    if layout == "tsne" and len(vectors) >= MIN_TSNE_POINTS:
        coordinates = _run_tsne(vectors, coordinates)
    elif layout != "pca":
        coordinates = _run_mds(vectors, coordinates)
    return (coordinates - coordinates.min(axis=0)) / np.ptp(coordinates, axis=0).clip(1e-9)


def _run_tsne(vectors: np.ndarray, initial_coordinates: np.ndarray) -> np.ndarray:
    tsne = TSNE(
        perplexity=min(MAX_PERPLEXITY, len(vectors) ** 0.5),
        max_iter=TSNE_ITERATIONS,
        init=TSNE_INITIAL_STD * initial_coordinates / initial_coordinates[:, 0].std(),
        random_state=0,
    )
    return tsne.fit_transform(vectors)


def _run_mds(vectors: np.ndarray, initial_coordinates: np.ndarray) -> np.ndarray:
    distances = (1 - vectors @ vectors.T).clip(0).astype(float)
    # SMACOF requires exact symmetry and a zero diagonal, which rounding breaks.
    symmetric_distances = distances + distances.T
    np.fill_diagonal(symmetric_distances, 0)
    coordinates, _ = smacof(symmetric_distances, init=initial_coordinates, n_init=1)
    return coordinates
