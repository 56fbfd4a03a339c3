"""How the frequency trends of similar words relate: correlations, clusters and opposing pairs."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree
lazy from sklearn.cluster import DBSCAN

NEIGHBOUR_COUNT = 3
FAST_TREND_FRACTION = 0.25  # The fraction of words that counts as rising fast, or falling fast.
MIN_CLUSTER_SIZE = 8
CLUSTER_RADIUS_RANK = 12  # DBSCAN's radius is the median distance to the point of this rank.
CLUSTER_NAME_WORDS = 3
MAX_OPPOSING_PAIRS = 200
NO_CLUSTER = -1
_ROW_BATCH_SIZE = 1000
_CORRELATION_DECIMALS = 4


class TrendCorrelations(NamedTuple):
    """Spearman correlations of a word's trend with that of its first, second and third neighbour.

    An undefined correlation is None.
    """

    slope: list[float | None]
    curvature: list[float | None]


class TrendCluster(NamedTuple):
    """A region of the map that is dense in words that all rise fast, or all fall fast.

    `slope`, `x` and `y` are the medians of its words.
    """

    cluster_id: int
    name: str
    word_count: int
    slope: float
    x: float
    y: float

    def to_json(self) -> dict[str, Any]:
        """Return one item of the atlas's `islands`."""
        return {
            "island": self.cluster_id,
            "name": self.name,
            "direction": "rising" if self.slope > 0 else "falling",
            "words": self.word_count,
            "slope": self.slope,
            "x": self.x,
            "y": self.y,
        }


def find_nearest_neighbours(vectors: np.ndarray) -> np.ndarray:
    """Return the rows, (words, `NEIGHBOUR_COUNT`), nearest to each of the unit `vectors`."""
    batches = []
    for start in range(0, len(vectors), _ROW_BATCH_SIZE):
        negated_similarities = -vectors[start : start + _ROW_BATCH_SIZE] @ vectors.T
        np.fill_diagonal(negated_similarities[:, start:], np.inf)
        ranking = np.argpartition(negated_similarities, range(NEIGHBOUR_COUNT), axis=1)
        batches.append(ranking[:, :NEIGHBOUR_COUNT].copy())  # A view would retain all of `ranking`.
    return np.concatenate(batches)


def correlate_trends(trends: pd.DataFrame, neighbour_rows: np.ndarray) -> TrendCorrelations:
    """Correlate the `slope` and `curvature` of each row with those of its `neighbour_rows`."""
    return TrendCorrelations(
        slope=[_correlate_ranks(trends["slope"], rows) for rows in neighbour_rows.T],
        curvature=[_correlate_ranks(trends["curvature"], rows) for rows in neighbour_rows.T],
    )


def _correlate_ranks(values: pd.Series, neighbour_rows: np.ndarray) -> float | None:
    ranks = values.rank()
    if ranks.std() == 0:
        return None
    correlation = ranks.corr(ranks.take(neighbour_rows).reset_index(drop=True))
    return None if np.isnan(correlation) else round(float(correlation), _CORRELATION_DECIMALS)


def assign_clusters(coordinates: np.ndarray, slopes: pd.Series) -> np.ndarray:
    """Cluster the fast-rising words by DBSCAN on the map, and then the fast-falling ones.

    Args:
        coordinates: (words, 2).
        slopes: (words,).

    Returns:
        The cluster id of each word, or `NO_CLUSTER`.
    """
    rank = min(len(coordinates), CLUSTER_RADIUS_RANK)
    distances, _ = KDTree(coordinates).query(coordinates, rank)
    radius = max(np.median(distances[:, -1]), 1e-6)

    cluster_ids = np.full(len(coordinates), NO_CLUSTER)
    for signed_slopes in (slopes, -slopes):
        threshold = max(0, signed_slopes.quantile(1 - FAST_TREND_FRACTION))
        fast_mask = (signed_slopes > threshold).to_numpy()
        if fast_mask.any():
            dbscan = DBSCAN(radius, min_samples=MIN_CLUSTER_SIZE)
            labels = dbscan.fit_predict(coordinates[fast_mask])
            first_unused_id = cluster_ids.max() + 1
            cluster_ids[fast_mask] = np.where(labels >= 0, first_unused_id + labels, NO_CLUSTER)
    return cluster_ids


def summarize_clusters(words: pd.DataFrame) -> list[TrendCluster]:
    """Describe each cluster, the largest and fastest first.

    Args:
        words: In order of frequency. Reads `word`, `island` (the cluster id), `slope`, `x` and `y`.
    """
    clusters = [
        TrendCluster(
            cluster_id=int(members["island"].iloc[0]),
            name=", ".join(members["word"].head(CLUSTER_NAME_WORDS)),
            word_count=len(members),
            slope=float(members["slope"].median()),
            x=float(members["x"].median()),
            y=float(members["y"].median()),
        )
        for _, members in words[words["island"] != NO_CLUSTER].groupby("island")
    ]
    clusters.sort(key=lambda cluster: abs(cluster.slope) * cluster.word_count**0.5)
    return clusters[::-1]


def find_opposing_pairs(
    slopes: np.ndarray, vectors: np.ndarray, neighbour_rows: np.ndarray
) -> list[tuple[int, int]]:
    """Find neighbours of which one falls fast and the other does not: candidate replacements.

    Args:
        slopes: (words,).
        vectors: (words, dimensions), of length 1.
        neighbour_rows: (words, `NEIGHBOUR_COUNT`).

    Returns:
        Pairs of the falling word's row and the other's. They are ranked by the difference of their
        slopes, weighted by similarity and reciprocal rank, and summed over both directions.
    """
    threshold = min(0, np.nanquantile(slopes, FAST_TREND_FRACTION))
    similarities = np.column_stack([np.vecdot(vectors, vectors[rows]) for rows in neighbour_rows.T])
    scores: defaultdict[tuple[int, int], float] = defaultdict(float)
    for row, neighbours in enumerate(neighbour_rows.tolist()):
        for rank, neighbour in enumerate(neighbours):
            falling, rising = sorted((row, neighbour), key=lambda index: slopes[index])
            if slopes[falling] < threshold < slopes[rising]:
                slope_difference = slopes[rising] - slopes[falling]
                scores[falling, rising] += slope_difference * similarities[row, rank] / (1 + rank)
    return sorted(scores, key=lambda pair: scores[pair], reverse=True)[:MAX_OPPOSING_PAIRS]
