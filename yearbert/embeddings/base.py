"""The protocol that every embedding method implements, and the types that it returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.text.periods import Period
from yearbert.text.terms import Term

# Part of the cache key of everything that is computed from embeddings. Increment it with any change
# of code that alters the output of a method.
EMBEDDING_VERSION = 1
MIN_OCCURRENCES = 10  # An embedding of fewer occurrences is noise.

# What an embedding was computed from. These values appear in the `basis` column of results.
type EmbeddingKind = Literal["string", "passages", "static"]


class OccurrenceEmbeddings(NamedTuple):
    """A sample of one term's occurrences, with a unit vector for each."""

    spans: Spans
    vectors: np.ndarray  # (occurrences, dimensions)


class PermutationSamples(NamedTuple):
    """A term's embeddings on the true dates, and with the dates permuted among documents."""

    observed: np.ndarray  # (periods, dimensions)
    permuted: np.ndarray  # (permutations, periods, dimensions)


def _sample_no_null(permutation_count: int) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class TermEmbeddings:
    """One term, as one method embeds it.

    Attributes:
        by_period: (periods, dimensions). A period with too few occurrences is NaN.
        undated: (dimensions,), the term over all the periods.
        occurrence_counts: (periods,).
        embedding_kind: Whether the vectors come from prompts, occurrences or a static model.
        sample_null: Given a permutation count, samples the null distribution of `by_period`. It
            returns None if the method has no null for this term.
        is_testable: Whether a change in the null's `observed` implies a change in `by_period`.
        occurrences: The occurrences that were encoded for the term, if any were.
    """

    by_period: np.ndarray
    undated: np.ndarray
    occurrence_counts: np.ndarray
    embedding_kind: EmbeddingKind
    sample_null: Callable[[int], PermutationSamples | None] = _sample_no_null
    is_testable: bool = True
    occurrences: OccurrenceEmbeddings | None = None

    @property
    def valid_mask(self) -> np.ndarray:
        """(periods,), true where the term has an embedding."""
        return ~np.isnan(self.by_period[:, 0])


class OccurrenceEmbedder(Protocol):
    """Embeds single occurrences."""

    def embed_occurrences(self, occurrences: Spans, max_count: int) -> OccurrenceEmbeddings:
        """Embed up to `max_count` of one term's `occurrences`."""

    def embed_subsamples(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[OccurrenceEmbeddings]:
        """Embed a small sample of each term's occurrences in each of `periods`."""


class Embedder(Protocol):
    """A method of embedding terms over time. Every analysis is written against this protocol."""

    @property
    def view(self) -> CorpusView:
        """The text that is embedded."""

    @property
    def cache_key(self) -> object:
        """Its `repr` changes with everything that the embeddings depend on, except the view."""

    @property
    def occurrence_embedder(self) -> OccurrenceEmbedder:
        """Embeds single occurrences, as nearly as possible in this method's way."""

    def get_finest_periods(self) -> list[Period]:
        """Return the shortest periods that this method resolves: single years for a model."""

    def embed_by_period(
        self, terms: Sequence[Term], periods: Sequence[Period]
    ) -> Iterator[TermEmbeddings]:
        """Embed each term separately in each of `periods`, which are sorted and disjoint."""

    def embed_curves(self, terms: Sequence[Term]) -> Iterator[TermEmbeddings]:
        """Embed each term in each of `get_finest_periods()`. Single years are smoothed."""

    def prefit_null(self, periods: Sequence[Period]) -> None:
        """Fit any models that `sample_null` needs for `periods`, in parallel with the true ones.

        This only saves time: without it, they are fitted on first use.
        """

    def get_subsampled_embedder(self) -> "Embedder":
        """Return this method with fewer occurrences per term, for use on thousands of terms."""

    def get_shared_space_embedder(self, terms: Sequence[Term]) -> "Embedder":
        """Return this method, or the nearest one that embeds all of `terms` in one space."""

    def get_vocabulary_embedder(self) -> "Embedder":
        """Return this method, or the nearest one that embeds every term in one space."""
