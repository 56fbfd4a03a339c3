"""The two strategies for selecting and encoding a term's occurrences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.repeats import find_repeated_contexts
from yearbert.corpus.spans import Spans
from yearbert.embeddings.base import OccurrenceEmbeddings
from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
from yearbert.stats.sampling import compute_sampling_keys, sample_stratified
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term


@dataclass(frozen=True, kw_only=True)
class SamplingConfig:
    """The sample sizes of `StratifiedSampler`.

    Attributes:
        max_occurrences: Per term.
        max_total_occurrences: Per request. A long list of terms divides it equally.
        min_occurrences: Per term, however long the list is.
    """

    max_occurrences: int = 3000
    max_total_occurrences: int = 60_000
    min_occurrences: int = 300


@dataclass(frozen=True, kw_only=True)
class SubsamplingConfig:
    """The sample sizes of `StoredFirstSampler`. The first two are divided among the periods.

    Attributes:
        max_stored_occurrences: Per term.
        min_occurrences: Per term. The model runs only to reach this count.
        min_period_occurrences: Per period, however many periods there are.
        min_curve_occurrences: Replaces both minimums for a single period, such as a whole curve.
        oversampling_factor: The candidates per required occurrence, since many may be repeated.
    """

    max_stored_occurrences: int = 600
    min_occurrences: int = 60
    min_period_occurrences: int = 10
    min_curve_occurrences: int = 150
    oversampling_factor: int = 8


class DatedOccurrences(NamedTuple):
    """A term's occurrences, with the excerpt and the year of each."""

    spans: Spans
    excerpt_indexes: np.ndarray
    years: np.ndarray

    @classmethod
    def from_spans(cls, corpus: Corpus, spans: Spans) -> Self:
        """Look up the excerpt and the year of each of `spans`."""
        excerpt_indexes = corpus.find_excerpt_indexes(spans.starts)
        return cls(spans, excerpt_indexes, corpus.excerpt_years[excerpt_indexes])

    def take(self, selection: np.ndarray) -> Self:
        """Select occurrences by an array of indexes or a boolean mask."""
        spans = self.spans.take(selection)
        return type(self)(spans, self.excerpt_indexes[selection], self.years[selection])


class OccurrenceSampler(Protocol):
    """Selects the occurrences that represent a term, and encodes them."""

    @property
    def config(self) -> SamplingConfig | SubsamplingConfig: ...

    def sample_occurrences(
        self, occurrences: DatedOccurrences, periods: Sequence[Period], term_count: int
    ) -> Spans:
        """Sample one term's `occurrences` in `periods`, for a request of `term_count` terms."""

    def embed_samples(self, samples: Sequence[Spans]) -> Iterator[OccurrenceEmbeddings]:
        """Encode the sample of each term of a request."""


@dataclass(frozen=True)
class StratifiedSampler:
    """The precise strategy: a large sample, stratified by time, all encoded by the model."""

    encoder: OccurrenceEncoder
    config: SamplingConfig

    def sample_occurrences(
        self, occurrences: DatedOccurrences, periods: Sequence[Period], term_count: int
    ) -> Spans:
        config = self.config
        budget = config.max_total_occurrences // term_count
        max_count = min(max(budget, config.min_occurrences), config.max_occurrences)
        in_periods = find_period_indexes(periods, occurrences.years) >= 0
        return self.sample_by_time_bin(occurrences.take(in_periods), max_count)

    def sample_by_time_bin(self, occurrences: DatedOccurrences, max_count: int) -> Spans:
        """Sample up to `max_count` occurrences, including all of those in sparse time bins."""
        bin_indexes = self.encoder.view.corpus.timeline.find_bin_indexes(occurrences.years)
        stratum_sizes = np.bincount(bin_indexes)[bin_indexes]
        sampling_keys = compute_sampling_keys(occurrences.excerpt_indexes)
        return occurrences.spans.take(sample_stratified(stratum_sizes, sampling_keys, max_count))

    def embed_samples(self, samples: Sequence[Spans]) -> Iterator[OccurrenceEmbeddings]:
        # Terms that share an input sequence mask each other's context. A short list is encoded
        # term by term, so that no result depends on the other terms of the request.
        if len(samples) * self.config.max_occurrences <= self.config.max_total_occurrences:
            groups: Sequence[Sequence[Spans]] = [[sample] for sample in samples]
        else:
            groups = [samples]
        for group in groups:
            yield from map(OccurrenceEmbeddings, group, self.encoder.encode_samples(group))


@dataclass(frozen=True)
class StoredFirstSampler:
    """The fast strategy: the vectors that training stored, and a few more for rare terms."""

    encoder: OccurrenceEncoder
    config: SubsamplingConfig

    def sample_occurrences(
        self, occurrences: DatedOccurrences, periods: Sequence[Period], term_count: int
    ) -> Spans:
        config = self.config
        max_stored_count = config.max_stored_occurrences // len(periods)
        min_count = config.min_curve_occurrences
        if len(periods) > 1:
            min_count = max(config.min_period_occurrences, config.min_occurrences // len(periods))

        order = compute_sampling_keys(occurrences.excerpt_indexes).argsort(kind="stable")
        spans = occurrences.spans.take(order)
        years = occurrences.years[order]
        is_stored = self.encoder.embedding_store.find_rows(spans) >= 0
        selected_indexes = [
            self._sample_period(
                spans, period.contains_years(years), is_stored, min_count, max_stored_count
            )
            for period in periods
        ]
        return spans.take(np.concatenate(selected_indexes))

    def embed_samples(self, samples: Sequence[Spans]) -> Iterator[OccurrenceEmbeddings]:
        return map(OccurrenceEmbeddings, samples, self.encoder.load_or_encode_samples(samples))

    def _sample_period(
        self,
        spans: Spans,
        in_period: np.ndarray,
        is_stored: np.ndarray,
        min_count: int,
        max_stored_count: int,
    ) -> np.ndarray:
        """Return indexes into `spans`: stored ones, then others, and repeated contexts last."""
        stored_indexes = np.flatnonzero(in_period & is_stored)
        other_indexes = np.flatnonzero(in_period & ~is_stored)
        candidates = np.append(
            stored_indexes[: max(max_stored_count, min_count)],
            other_indexes[: self.config.oversampling_factor * min_count],
        )
        is_repeated = find_repeated_contexts(self.encoder.view.corpus, spans.take(candidates))
        distinct_stored_count = int((is_stored[candidates] & ~is_repeated).sum())
        sample_size = max(min_count, distinct_stored_count)
        return candidates[np.argsort(is_repeated, kind="stable")[:sample_size]]


class ContextualOccurrenceEmbedder:
    """Implements `OccurrenceEmbedder` with a study's model, by both strategies."""

    def __init__(self, encoder: OccurrenceEncoder) -> None:
        self.encoder = encoder
        self.stratified_sampler = StratifiedSampler(encoder, SamplingConfig())
        self.stored_first_sampler = StoredFirstSampler(encoder, SubsamplingConfig())

    def embed_occurrences(self, occurrences: Spans, max_count: int) -> OccurrenceEmbeddings:
        dated = DatedOccurrences.from_spans(self.encoder.view.corpus, occurrences)
        sample = self.stratified_sampler.sample_by_time_bin(dated, max_count)
        return next(self.stratified_sampler.embed_samples([sample]))

    def embed_subsamples(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[OccurrenceEmbeddings]:
        view = self.encoder.view
        samples = []
        for term in terms:
            dated = DatedOccurrences.from_spans(view.corpus, view.find_occurrences(term))
            samples.append(self.stored_first_sampler.sample_occurrences(dated, periods, len(terms)))
        return self.stored_first_sampler.embed_samples(samples)
