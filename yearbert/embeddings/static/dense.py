"""The embedder of the word2vec and SVD methods."""

import logging
from collections.abc import Callable

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.static.embedder import TrainableEmbedder
from yearbert.embeddings.static.fitted import FittedModel
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.embeddings.static.word_vectors import WordVectors
from yearbert.stats.linalg import l2_normalize
from yearbert.stats.regression import fit_ridge_regression
from yearbert.storage.cache import Arrays, Artifact
lazy from yearbert.embeddings.static.cooccurrence import (
    CooccurrenceMatrix,
    apply_association_measure,
    build_context_vectors,
    count_term_cooccurrences,
)

logger = logging.getLogger(__name__)

INDUCTION_RIDGE = 0.05
_WORD_VECTORS = Artifact("word-vectors", version=1)
_INDUCTION_MAP = Artifact("induction-map", version=1)

type FitFunction[Config] = Callable[[TimeSlicedCorpus, Config], list[WordVectors]]


class DenseEmbedder[Config](TrainableEmbedder[WordVectors]):
    """Caches the vectors that a function fits, and induces vectors for phrases."""

    def __init__(
        self, view: CorpusView, title: str, fit_function: FitFunction[Config], config: Config
    ) -> None:
        """Open a method without fitting it.

        Args:
            view: The text to fit to.
            title: Identifies the method in the cache and in progress messages.
            fit_function: Returns the vectors of all periods, in one coordinate system.
            config: The hyperparameters of `fit_function`.
        """
        super().__init__(view, cache_key=(title, config))
        self._title = title
        self._fit_function = fit_function
        self._config = config

    def fit_spaces(self, slices: TimeSlicedCorpus) -> list[WordVectors]:
        def fit_arrays() -> Arrays:
            is_permuted = bool(slices.view.permuted_periods)
            dates = "shuffled dates, as a control" if is_permuted else "each period"
            logger.info("Training %s on %s. This is done once.", self._title, dates)
            arrays = {}
            for index, space in enumerate(self._fit_function(slices, self._config)):
                arrays[f"{index}.word_ids"] = space.word_ids
                arrays[f"{index}.counts"] = space.counts
                arrays[f"{index}.vectors"] = space.vectors
            return arrays

        key = (self.cache_key, slices.periods)
        arrays = slices.view.get_cached_arrays(_WORD_VECTORS, key, fit_arrays)
        return [
            WordVectors(
                word_ids=arrays[f"{index}.word_ids"],
                counts=arrays[f"{index}.counts"],
                vectors=arrays[f"{index}.vectors"],
            )
            for index in range(len(slices.periods))
        ]

    def infer_vector(
        self, occurrences: Spans, model: FittedModel[WordVectors], period_index: int
    ) -> np.ndarray:
        """Apply a linear map to the PPMI-weighted sum of the term's context vectors."""
        slices = model.slices
        space = model.spaces[period_index]
        context_vectors = build_context_vectors(space)

        def fit_map() -> Arrays:
            matrix = slices.get_cooccurrences(slices.periods[period_index])
            return _fit_induction_map(matrix, space, context_vectors)

        key = (self.cache_key, slices.periods, period_index)
        induction_map = self.view.get_cached_arrays(_INDUCTION_MAP, key, fit_map)
        counts = count_term_cooccurrences(self.view.corpus, occurrences)
        scores = apply_association_measure(counts, induction_map["context_counts"], "ppmi")
        features = l2_normalize(scores @ context_vectors)[0]
        if not features.any():
            return features
        return (features - induction_map["feature_mean"]) @ induction_map["weights"]


def _fit_induction_map(
    matrix: CooccurrenceMatrix, space: WordVectors, context_vectors: np.ndarray
) -> Arrays:
    """Regress the anchor words' vectors on the weighted sums of their context vectors."""
    matrix_rows = matrix.find_rows(space.word_ids[space.anchor_rows])
    features = l2_normalize(matrix.scores[matrix_rows] @ context_vectors)  # (anchors, dimensions)
    feature_mean = features.sum(axis=0) / max(1, len(features))
    targets = space.vectors[space.anchor_rows]
    return {
        "feature_mean": feature_mean,
        "weights": fit_ridge_regression(features - feature_mean, targets, INDUCTION_RIDGE),
        "context_counts": matrix.context_counts,
    }
