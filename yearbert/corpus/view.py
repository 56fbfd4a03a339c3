"""An immutable view of a study's corpus. Analyses search, count and cache through it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from yearbert.corpus.corpus import Corpus
from yearbert.corpus.io import load_corpus
from yearbert.corpus.patterns import Pattern, PatternMatches, search_pattern
from yearbert.corpus.search import search_phrase, suggest_spellings
from yearbert.corpus.spans import Spans
from yearbert.errors import UnknownTerm
from yearbert.stats.permutation import permute_document_periods
from yearbert.storage.cache import Arrays, Artifact, get_cached_arrays
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term

_WORD_COUNTS = Artifact("word-counts-by-year", version=1)


@dataclass(frozen=True, eq=False)
class CorpusView:
    """All of a study's excerpts, or a subset. `corpus.filters` builds the subsets.

    Attributes:
        store: The study's directory.
        corpus: The arrays of the whole corpus.
        excerpt_mask: (excerpts,), true for the excerpts in the view. None selects all.
        filter_labels: The sources and states that the user selected.
        permuted_periods: The periods among which dates were permuted, in a view for a null model.
    """

    store: StudyStore
    corpus: Corpus
    excerpt_mask: np.ndarray | None = None
    filter_labels: tuple[str, ...] = ()
    permuted_periods: tuple[Period, ...] = ()

    @classmethod
    def open(cls, store: StudyStore) -> "CorpusView":
        """Verify and load the whole corpus of `store`."""
        return cls(store, load_corpus(store.verify_corpus()))

    @property
    def is_filtered(self) -> bool:
        return self.excerpt_mask is not None

    @cached_property
    def excerpt_indexes(self) -> np.ndarray:
        """The excerpts in the view, in corpus order."""
        if self.excerpt_mask is None:
            return np.arange(self.corpus.excerpt_count)
        return np.flatnonzero(self.excerpt_mask)

    @cached_property
    def word_counts_by_year(self) -> dict[int, int]:
        """The word count of each year that has text: the denominator of every rate."""

        def count_words() -> Arrays:
            return {"counts": self.sum_by_year(self.corpus.excerpt_word_counts)}

        counts = self.get_cached_arrays(_WORD_COUNTS, None, count_words)["counts"]
        years = np.flatnonzero(counts).tolist()
        if self.corpus.ngrams is None:
            return {year: int(counts[year]) for year in years}
        # The ngrams of a year are a sample of its text, whose size was stored with them.
        stored_counts = self.store.corpus_manifest.word_counts_by_year
        return {
            int(year): count
            for year, count in stored_counts.items()
            if not self.is_filtered or int(year) in years
        }

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words that occur in the view, most frequent first."""
        corpus = self.corpus
        if self.excerpt_mask is None:
            return corpus.vocabulary
        token_mask = np.repeat(self.excerpt_mask, np.diff(corpus.excerpt_starts))
        counts = np.bincount(corpus.word_ids[token_mask & (corpus.word_ids >= 0)])
        word_ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return [corpus.vocabulary[word_id] for word_id in word_ids.tolist()]

    @property
    def year_range(self) -> Period:
        """The first and last year that have text."""
        return Period(min(self.word_counts_by_year), max(self.word_counts_by_year))

    def sum_by_year(self, excerpt_values: np.ndarray) -> np.ndarray:
        """Sum `excerpt_values`, (excerpts,), over the view. The year indexes the result."""
        years = self.corpus.excerpt_years[self.excerpt_indexes]
        return np.bincount(years, excerpt_values[self.excerpt_indexes])

    def find_excerpts(self, period: Period) -> np.ndarray:
        """Return the indexes of the view's excerpts in `period`."""
        in_period = period.contains_years(self.corpus.excerpt_years)
        if self.excerpt_mask is not None:
            in_period &= self.excerpt_mask
        return np.flatnonzero(in_period)

    def search_term(self, term: Term) -> Spans:
        """Return the occurrences of `term` in the view. There may be none."""
        if term.is_construction:
            pattern = Pattern.parse(term.label)
            pattern.require_no_tags()
            matches = self.search_pattern(pattern)
            last_words = self.corpus.get_word_spans(matches.last_word_starts)
            return Spans(matches.first_word_starts, last_words.ends)
        occurrences = search_phrase(self.corpus, term.words)
        if self.excerpt_mask is None:
            return occurrences
        excerpt_indexes = self.corpus.find_excerpt_indexes(occurrences.starts)
        return occurrences.take(self.excerpt_mask[excerpt_indexes])

    def search_pattern(self, pattern: Pattern, exact: bool = False) -> PatternMatches:
        """Return the matches of `pattern` in the view. See `patterns.search_pattern`."""
        matches = search_pattern(self.corpus, pattern, exact)
        if self.excerpt_mask is None:
            return matches
        excerpt_indexes = self.corpus.find_excerpt_indexes(matches.first_word_starts)
        return matches.take(self.excerpt_mask[excerpt_indexes])

    def find_occurrences(self, term: Term) -> Spans:
        """Return the occurrences of `term` in the view.

        Raises:
            UnknownTerm: There are none. The message suggests close spellings.
        """
        occurrences = self.search_term(term)
        if not occurrences.size:
            raise self._create_unknown_term_error(term)
        return occurrences

    def permute_dates(self, periods: Sequence[Period]) -> "CorpusView":
        """Return a view in which the documents of `periods` are reassigned among them at random.

        Each period keeps its amount of text, as nearly as whole documents allow.
        """
        corpus = self.corpus
        excerpt_indexes = np.concatenate([self.find_excerpts(period) for period in periods])
        lengths = corpus.get_excerpt_spans(excerpt_indexes).lengths
        document_ids = corpus.excerpt_documents[excerpt_indexes]
        _, document_indexes = np.unique(document_ids, return_inverse=True)
        period_indexes = find_period_indexes(periods, corpus.excerpt_years[excerpt_indexes])
        document_periods = permute_document_periods(
            document_sizes=np.bincount(document_indexes, lengths),
            period_sizes=np.bincount(period_indexes, lengths),
        )
        first_years = np.array([period.first for period in periods])
        permuted_years = corpus.excerpt_years.copy()
        permuted_years[excerpt_indexes] = first_years[document_periods][document_indexes]
        permuted_corpus = replace(corpus, excerpt_years=permuted_years)
        return replace(self, corpus=permuted_corpus, permuted_periods=tuple(periods))

    def get_cached_arrays(
        self, artifact: Artifact, key: object, compute: Callable[[], Arrays]
    ) -> Arrays:
        """Like `storage.cache.get_cached_arrays`, with this view's `digest` added to `key`."""
        return get_cached_arrays(self.store.cache_directory, artifact, (self.digest, key), compute)

    @cached_property
    def digest(self) -> str:
        """Identifies the view's text, metadata and dates."""
        digest = hashlib.sha256(repr((self.store.corpus_identity, self.permuted_periods)).encode())
        if self.excerpt_mask is not None:
            digest.update(np.packbits(self.excerpt_mask).data)
        return digest.hexdigest()

    def _create_unknown_term_error(self, term: Term) -> UnknownTerm:
        if term.is_construction:
            return Pattern.parse(term.label).create_no_match_error()
        if search_phrase(self.corpus, term.words).size:
            return UnknownTerm(
                f"'{term.label}' does not occur in the chosen sources, states or years. Widen them."
            )
        problem = f"'{term.label}' does not occur in this corpus."
        if all(word in self.corpus.word_to_id for word in term.words):
            return UnknownTerm(f"{problem} Its words do, but never in this order: try fewer.")
        suggestions = suggest_spellings(self.corpus, term.words)
        if suggestions:
            return UnknownTerm(f"{problem} Close spellings: {', '.join(suggestions)}.")
        return UnknownTerm(f"{problem} Nor does any close spelling: try another word.")
