"""The `Embedder` that the static methods share: periods, phrases and the null distribution."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import (
    EMBEDDING_VERSION,
    MIN_OCCURRENCES,
    PermutationSamples,
    TermEmbeddings,
)
from yearbert.embeddings.static.fitted import FittedModel, WordEmbeddings
from yearbert.embeddings.static.null import FrequencyMatchedNull
from yearbert.embeddings.static.random_indexing import RandomIndexingEncoder
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus, map_in_threads
from yearbert.embeddings.static.word_vectors import PeriodVectors
from yearbert.errors import YearbertError
from yearbert.stats.linalg import compute_weighted_mean, l2_normalize
from yearbert.stats.sampling import sample_systematic
from yearbert.text.periods import Period, find_period_indexes, split_into_periods
from yearbert.text.terms import Term

TARGET_WORDS_PER_PERIOD = 330_000
MIN_PERIODS = 2
MAX_PERIODS = 10
MAX_INFERENCE_OCCURRENCES = 20_000

type Periods = tuple[Period, ...]


class StaticEmbedder(ABC):
    """An `Embedder` that looks terms up in a table, with all of them in one space."""

    def __init__(self, view: CorpusView, cache_key: object) -> None:
        self.view = view
        self.cache_key = (EMBEDDING_VERSION, cache_key)
        self.occurrence_embedder = RandomIndexingEncoder(view)

    @abstractmethod
    def get_finest_periods(self) -> list[Period]:
        """Return the shortest periods that this method resolves."""

    @abstractmethod
    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[TermEmbeddings]:
        """Embed each term in each of `periods`."""

    @abstractmethod
    def prefit_null(self, periods: Sequence[Period]) -> None:
        """Fit any models that `sample_null` needs for `periods`."""

    def embed_curves(self, terms: Sequence[Term]) -> Iterator[TermEmbeddings]:
        return self.embed_by_period(terms, self.get_finest_periods())

    def get_subsampled_embedder(self) -> Self:
        return self

    def get_shared_space_embedder(self, terms: Sequence[Term]) -> Self:
        return self

    def get_vocabulary_embedder(self) -> Self:
        return self


class TrainableEmbedder[Space: PeriodVectors](StaticEmbedder):
    """A static method that is fitted to the view, once for each list of periods."""

    def __init__(self, view: CorpusView, cache_key: object) -> None:
        """Raise `YearbertError` if the corpus consists of unigrams."""
        ngrams = view.corpus.ngrams
        if ngrams and ngrams.orders.max() < 2:
            raise YearbertError(
                "Single words have no contexts, so this study gives only `frequency`. "
                "Prepare 2-grams or longer ones."
            )
        super().__init__(view, cache_key)
        self._models: dict[Periods, FittedModel[Space]] = {}
        self._permuted_models: dict[Periods, FittedModel[Space]] = {}
        self._nulls: dict[Periods, FrequencyMatchedNull | None] = {}

    @abstractmethod
    def fit_spaces(self, slices: TimeSlicedCorpus) -> Sequence[Space]:
        """Fit the word vectors of each period, or load them from the cache."""

    @abstractmethod
    def infer_vector(
        self, occurrences: Spans, model: FittedModel[Space], period_index: int
    ) -> np.ndarray:
        """Embed a term that has no row, from its `occurrences` in one period of `model`.

        Returns:
            A vector of any norm, or zeros if the occurrences have no usable context.
        """

    def get_finest_periods(self) -> list[Period]:
        word_counts = self.view.word_counts_by_year
        period_count = round(sum(word_counts.values()) / TARGET_WORDS_PER_PERIOD)
        return split_into_periods(word_counts, min(max(period_count, MIN_PERIODS), MAX_PERIODS))

    def prefit_null(self, periods: Sequence[Period]) -> None:
        # Incremental training uses one thread, which leaves another free for the second model.
        getters = [self._get_model, self._get_permuted_model]
        map_in_threads(lambda get_model: get_model(tuple(periods)), getters)

    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[TermEmbeddings]:
        periods = tuple(periods)
        model = self._get_model(periods)
        for term in terms:
            word_id = self.view.corpus.word_to_id.get(term.text)
            embeddings = model.embed_word(word_id)
            if not embeddings.counts.all():
                self._fill_missing_periods(embeddings, term, model)
            yield TermEmbeddings(
                by_period=embeddings.vectors,
                undated=compute_weighted_mean(embeddings.vectors, embeddings.counts),
                occurrence_counts=embeddings.counts,
                embedding_kind="static",
                sample_null=partial(self._sample_null, word_id, embeddings, periods),
            )

    def _fill_missing_periods(
        self, embeddings: WordEmbeddings, term: Term, model: FittedModel[Space]
    ) -> None:
        """Complete `embeddings` in place, in the periods where `term` is a phrase or too rare."""
        corpus = self.view.corpus
        periods = model.slices.periods
        occurrences = self.view.find_occurrences(term)
        period_counts = corpus.count_by_period(occurrences, periods)
        period_indexes = find_period_indexes(periods, corpus.find_years(occurrences.starts))
        for period_index in np.flatnonzero(embeddings.counts == 0).tolist():
            embeddings.counts[period_index] = period_counts[period_index]
            if period_counts[period_index] < MIN_OCCURRENCES:
                continue
            occurrence_indexes = np.flatnonzero(period_indexes == period_index)
            sample = sample_systematic(occurrence_indexes, MAX_INFERENCE_OCCURRENCES)
            vector = self.infer_vector(occurrences.take(sample), model, period_index)
            if vector.any():
                embeddings.vectors[period_index] = l2_normalize(vector)

    def _sample_null(
        self,
        word_id: int | None,
        observed: WordEmbeddings,
        periods: Periods,
        permutation_count: int,
    ) -> PermutationSamples | None:
        if observed.valid_mask.sum() < 2:
            return None
        permuted_model = self._get_permuted_model(periods)
        if periods not in self._nulls:
            self._nulls[periods] = FrequencyMatchedNull.from_model(permuted_model)
        null = self._nulls[periods]
        if null is None:
            return None
        samples = null.sample_null(observed, permuted_model.embed_word(word_id), permutation_count)
        return PermutationSamples(observed.vectors, samples)

    def _get_model(self, periods: Periods) -> FittedModel[Space]:
        if periods not in self._models:
            self._models[periods] = self._fit_model(self.view, periods)
        return self._models[periods]

    def _get_permuted_model(self, periods: Periods) -> FittedModel[Space]:
        if periods not in self._permuted_models:
            permuted_view = self.view.permute_dates(periods)
            self._permuted_models[periods] = self._fit_model(permuted_view, periods)
        return self._permuted_models[periods]

    def _fit_model(self, view: CorpusView, periods: Periods) -> FittedModel[Space]:
        slices = TimeSlicedCorpus(view, periods)
        return FittedModel(slices, self.fit_spaces(slices))
