"""The method `passages`: a term is the mean contextual embedding of its masked occurrences.

For each term: find its occurrences, sample and encode them (`occurrence_sampling`), and pool the
vectors by period or into a curve (`occurrence_pooling`).
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import (
    EMBEDDING_VERSION,
    OccurrenceEmbeddings,
    PermutationSamples,
    TermEmbeddings,
)
from yearbert.embeddings.occurrence_pooling import (
    OccurrencePooling,
    PeriodMeanPooling,
    YearlyCurvePooling,
)
from yearbert.embeddings.occurrence_sampling import (
    ContextualOccurrenceEmbedder,
    DatedOccurrences,
    OccurrenceSampler,
)
from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
from yearbert.stats.linalg import compute_weighted_mean
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term

MIN_CURVE_YEARS = 3  # Two years are compared by their means, without smoothing.


@dataclass(frozen=True, kw_only=True)
class ContextualTermEmbeddings(TermEmbeddings):
    """Adds `yearly_counts`, the term's occurrence count in each of `Timeline.years`."""

    yearly_counts: np.ndarray


class ContextualEmbedder:
    """Implements `Embedder` with the occurrence vectors of a study's model.

    Raises:
        YearbertError: The study has no model, or a stale or damaged one.
    """

    def __init__(self, view: CorpusView) -> None:
        self.view = view
        self.encoder = OccurrenceEncoder(view)
        self.occurrence_embedder = ContextualOccurrenceEmbedder(self.encoder)
        self._sampler: OccurrenceSampler = self.occurrence_embedder.stratified_sampler

    @property
    def cache_key(self) -> object:
        return EMBEDDING_VERSION, self.encoder.manifest, self._sampler.config

    def get_finest_periods(self) -> list[Period]:
        first_year, last_year = self.view.year_range
        return [Period(year, year) for year in range(first_year, last_year + 1)]

    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[ContextualTermEmbeddings]:
        return self._embed_terms(terms, PeriodMeanPooling(self.view.corpus, periods))

    def embed_curves(self, terms: Sequence[Term]) -> Iterator[ContextualTermEmbeddings]:
        years = self.get_finest_periods()
        pooling_class = YearlyCurvePooling if len(years) >= MIN_CURVE_YEARS else PeriodMeanPooling
        return self._embed_terms(terms, pooling_class(self.view.corpus, years))

    def prefit_null(self, periods: Sequence[Period]) -> None:
        """Do nothing: the null distribution permutes the dates of the same vectors."""

    def get_subsampled_embedder(self) -> Self:
        embedder = copy.copy(self)
        embedder._sampler = self.occurrence_embedder.stored_first_sampler
        return embedder

    def get_shared_space_embedder(self, terms: Sequence[Term]) -> Self:
        return self

    def get_vocabulary_embedder(self) -> Self:
        return self

    def _embed_terms(
        self, terms: Sequence[Term], pooling: OccurrencePooling
    ) -> Iterator[ContextualTermEmbeddings]:
        corpus = self.view.corpus
        samples = []
        yearly_counts = []
        for term in terms:
            occurrences = DatedOccurrences.from_spans(corpus, self.view.find_occurrences(term))
            samples.append(
                self._sampler.sample_occurrences(occurrences, pooling.sampling_periods, len(terms))
            )
            year_indexes = occurrences.years - corpus.timeline.years[0]
            yearly_counts.append(np.bincount(year_indexes, minlength=len(corpus.timeline.years)))

        for sample, counts in zip(self._sampler.embed_samples(samples), yearly_counts, strict=True):
            yield self._build_term_embeddings(pooling, sample, counts)

    def _build_term_embeddings(
        self, pooling: OccurrencePooling, sample: OccurrenceEmbeddings, yearly_counts: np.ndarray
    ) -> ContextualTermEmbeddings:
        occurrence_counts = self._sum_by_period(yearly_counts, pooling.periods)
        has_support = pooling.find_supported_periods(occurrence_counts)
        [by_period] = _pool_if_supported(pooling, sample, has_support, permutation_count=0)
        # The undated embedding includes the periods that are too sparse to report.
        undated = compute_weighted_mean(by_period, occurrence_counts)
        by_period[~has_support] = np.nan
        return ContextualTermEmbeddings(
            by_period=by_period,
            undated=undated,
            occurrence_counts=occurrence_counts,
            embedding_kind="passages",
            sample_null=partial(_sample_null, pooling, sample, has_support),
            occurrences=sample,
            yearly_counts=yearly_counts,
        )

    def _sum_by_period(self, yearly_counts: np.ndarray, periods: Sequence[Period]) -> np.ndarray:
        period_indexes = find_period_indexes(periods, self.view.corpus.timeline.years)
        in_periods = period_indexes >= 0
        sums = np.bincount(period_indexes[in_periods], yearly_counts[in_periods], len(periods))
        return sums.astype(np.int64)


def _sample_null(
    pooling: OccurrencePooling,
    sample: OccurrenceEmbeddings,
    has_support: np.ndarray,
    permutation_count: int,
) -> PermutationSamples:
    pooled = _pool_if_supported(pooling, sample, has_support, permutation_count)
    pooled[:, ~has_support] = np.nan
    return PermutationSamples(observed=pooled[0], permuted=pooled[1:])


def _pool_if_supported(
    pooling: OccurrencePooling,
    sample: OccurrenceEmbeddings,
    has_support: np.ndarray,
    permutation_count: int,
) -> np.ndarray:
    """Return `pooling.pool_occurrences`, or NaN of that shape if no period has support."""
    if has_support.any():
        return pooling.pool_occurrences(sample, permutation_count)
    shape = (1 + permutation_count, len(pooling.periods), sample.vectors.shape[1])
    return np.full(shape, np.nan)
