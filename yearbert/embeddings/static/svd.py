"""The dense methods that factorize PPMI matrices. Each returns the vectors of every period."""

import numpy as np
lazy from scipy import sparse
lazy from sklearn.utils.extmath import randomized_svd

from yearbert.embeddings.static.alignment import align_word_vectors
from yearbert.embeddings.static.config import SecondOrderConfig, SvdConfig
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.embeddings.static.word_vectors import WordVectors
from yearbert.stats.linalg import fit_discriminant_projection, l2_normalize
from yearbert.text.periods import Period
lazy from yearbert.embeddings.static.cooccurrence import CooccurrenceMatrix, build_context_vectors


def fit_independent_svd(slices: TimeSlicedCorpus, config: SvdConfig) -> list[WordVectors]:
    """Fit a truncated SVD to each period, and align the results by Procrustes."""

    def fit_period(period: Period) -> WordVectors:
        matrix = slices.get_cooccurrences(period)
        rows = _sample_rows(matrix, config, config.max_nonzeros)
        return _project_rows(matrix, _fit_basis(rows, config))

    return align_word_vectors(slices.map_periods(fit_period))


def fit_stacked_svd(slices: TimeSlicedCorpus, config: SvdConfig) -> list[WordVectors]:
    """Fit one truncated SVD to the stacked rows of all periods, which then need no alignment."""
    nonzeros_per_period = config.max_nonzeros // len(slices.periods)
    rows_by_period = slices.map_periods(
        lambda period: _sample_rows(slices.get_cooccurrences(period), config, nonzeros_per_period)
    )
    basis = _fit_basis(sparse.vstack(rows_by_period, format="csr"), config)
    return slices.map_periods(lambda period: _project_rows(slices.get_cooccurrences(period), basis))


def fit_second_order_svd(slices: TimeSlicedCorpus, config: SecondOrderConfig) -> list[WordVectors]:
    """Concatenate each word's SVD vector with the PPMI-weighted sum of its contexts' vectors.

    A discriminant projection then keeps the directions that are most stable over time.
    """
    first_order_spaces = dict(
        zip(slices.periods, fit_stacked_svd(slices, config.first_order), strict=True)
    )

    def append_second_order(period: Period) -> WordVectors:
        first_order = first_order_spaces.pop(period)  # Frees each space after its use.
        context_vectors = build_context_vectors(first_order)
        second_order = _project_rows(slices.get_cooccurrences(period), context_vectors)
        halves = [first_order.vectors, config.second_order_weight * second_order.vectors]
        return first_order.with_vectors(np.hstack(halves))

    spaces = slices.map_periods(append_second_order)
    projection = _fit_stable_projection(spaces, config)
    return [
        space.with_vectors(space.vectors @ projection).center_and_normalize() for space in spaces
    ]


def _sample_rows(
    matrix: CooccurrenceMatrix, config: SvdConfig, max_nonzeros: int
) -> sparse.csr_array:
    """Return a systematic sample of the frequent words' rows."""
    rows = matrix.scores
    frequent_rows = np.flatnonzero(matrix.counts >= config.min_count)
    if len(frequent_rows) >= config.min_word_count:
        rows = rows[frequent_rows]
    stride = 1 + rows.nnz // max_nonzeros
    return rows[::stride]


def _fit_basis(rows: sparse.csr_array, config: SvdConfig) -> np.ndarray:
    """Return the leading right singular vectors, zero-padded to (columns, dimensions)."""
    basis = np.zeros((rows.shape[1], config.dimension_count), np.float32)
    if rows.nnz:
        rank = min(config.dimension_count, rows.shape[0])
        _, _, right_vectors = randomized_svd(
            rows, rank, n_iter=config.power_iterations, random_state=0
        )
        basis[:, :rank] = right_vectors.T
    return basis


def _project_rows(matrix: CooccurrenceMatrix, basis: np.ndarray) -> WordVectors:
    return matrix.with_vectors(matrix.scores @ basis).center_and_normalize()


def _fit_stable_projection(spaces: list[WordVectors], config: SecondOrderConfig) -> np.ndarray:
    """Fit a discriminant projection with words as the classes and periods as their samples."""
    width = spaces[0].dimension_count
    within_scatter = np.zeros((width, width))
    between_scatter = np.zeros((width, width))
    max_shared_count = 0
    # Each period is paired with the one that is half of the corpus later.
    lag = max(1, len(spaces) // 2)
    for early_space, late_space in zip(spaces, spaces[lag:], strict=False):
        shared_ids = np.intersect1d(
            early_space.word_ids[early_space.counts >= config.min_count],
            late_space.word_ids[late_space.counts >= config.min_count],
        )
        early = l2_normalize(early_space.vectors[early_space.find_rows(shared_ids)])
        late = l2_normalize(late_space.vectors[late_space.find_rows(shared_ids)])
        within_scatter += (late - early).T @ (late - early)
        between_scatter += (late + early).T @ (late + early)
        max_shared_count = max(max_shared_count, len(shared_ids))

    if max_shared_count < config.min_word_count:
        return np.eye(width, dtype=np.float32)
    within_scatter += config.ridge * np.trace(within_scatter) / width * np.eye(width)
    projection = fit_discriminant_projection(
        between_scatter, within_scatter, config.dimension_count
    )
    return projection.astype(np.float32)
