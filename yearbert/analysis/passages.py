"""`passages`: the excerpts that contain a term, ranked by how typical and how legible they are."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import MAX_ROWS, AnalysisContext
from yearbert.analysis.ocr_noise import COMMON_WORD_TOKEN_FRACTION, FUNCTION_WORD_TOKEN_FRACTION
from yearbert.analysis.result import StudyResult
from yearbert.corpus.corpus import CLAUSE_BREAK, Corpus
from yearbert.corpus.spans import Spans
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import OccurrenceEmbeddings
from yearbert.errors import UnknownTerm, check_range, format_option
from yearbert.stats.linalg import l2_normalize
from yearbert.text.periods import Years
lazy from yearbert.corpus.excerpts import read_excerpts
lazy from yearbert.embeddings.static.random_indexing import RandomIndexingEncoder
lazy from yearbert.plotting.passages import plot_passages

SAMPLE_SIZE = 1000  # The occurrences that are ranked, unless more are requested.
CONTEXT_WINDOW = 25
DUPLICATE_WINDOW = 5  # Occurrences with the same tokens this far on both sides are duplicates.
MIN_COLLOCATION_FRACTION = 0.03

_NO_COLLOCATE = -1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PassagesResult(StudyResult):
    """A row per passage, most typical first: `year`, `text`, `source` and `date`.

    Attributes:
        term: The term's label.
        occurrence_count: The number of occurrences that the passages were selected from.
        pattern: The construction whose slot the term fills, if any.
    """

    term: str
    occurrence_count: int
    pattern: str | None = None

    def get_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"term": self.term, "uses": self.occurrence_count}
        if self.pattern is not None:
            settings["pattern"] = self.pattern
        return settings

    def plot(self) -> Figure:
        corpus_label = self._format_corpus_and_years()
        subtitle = f"{corpus_label}. Typical passages, of {self.occurrence_count:,} uses"
        return plot_passages(self.table, self.term, subtitle)


def compute_passages(
    context: AnalysisContext, term: str, *, years: Years | None, limit: int, around: int
) -> PassagesResult:
    """Select the most typical passages of a term. No model is needed.

    Args:
        context: The text to search.
        term: A word, phrase or construction.
        years: The years to search. None searches all.
        limit: The maximum number of passages.
        around: If positive, the column `context` has this many more excerpts on each side.

    Raises:
        UnknownTerm: The term does not occur in those years.
        YearbertError: The corpus consists of ngrams, or `limit` is out of range.
    """
    context.require_running_text("`passages`")
    [parsed_term] = context.parse_terms(term)
    check_range(format_option("limit"), limit, 1, MAX_ROWS)
    period = context.parse_period(years)

    view = context.view
    occurrences = view.find_occurrences(parsed_term)
    occurrence_years = view.corpus.find_years(occurrences.starts)
    occurrences = occurrences.take(period.contains_years(occurrence_years))
    if not occurrences.size:
        raise UnknownTerm(
            f"'{parsed_term.label}' does not occur in the chosen years, {period}. Widen them."
        )
    return PassagesResult(
        table=select_typical_passages(view, occurrences, limit, around),
        provenance=replace(context.get_provenance(), year_range=period),
        term=parsed_term.label,
        occurrence_count=occurrences.size,
    )


def select_typical_passages(
    view: CorpusView, occurrences: Spans, limit: int, around: int = 0
) -> pd.DataFrame:
    """Return the table of a `PassagesResult`, with at most one row per excerpt.

    See `compute_passages` for `limit` and `around`.
    """
    corpus = view.corpus
    _, first_indexes = np.unique(corpus.find_excerpt_indexes(occurrences.starts), return_index=True)
    encoder = RandomIndexingEncoder(view)
    sample = encoder.embed_occurrences(occurrences.take(first_indexes), max(SAMPLE_SIZE, limit))
    top_indexes = rank_by_centroid_similarity(corpus, sample)[:limit]
    excerpt_indexes = corpus.find_excerpt_indexes(sample.spans.starts[top_indexes])
    table = pd.DataFrame(
        {
            "year": excerpt.year,
            "text": excerpt.text,
            "source": excerpt.source,
            "date": excerpt.date,
            "page": excerpt.page,
            "origin": excerpt.source_location,
        }
        for excerpt in read_excerpts(view.store, excerpt_indexes)
    )
    if around:
        table["context"] = _read_surrounding_text(view, excerpt_indexes, around)
    return table


def rank_by_centroid_similarity(corpus: Corpus, sample: OccurrenceEmbeddings) -> np.ndarray:
    """Return the indexes of `sample`, from the most typical occurrence to the least.

    The score is the cosine similarity to the centroid, minus a penalty for illegible context.
    The ranking is then diversified over collocations and documents.
    """
    # (occurrences, 2 * CONTEXT_WINDOW)
    context_ids = corpus.get_context_ids(sample.spans, CONTEXT_WINDOW)
    similarities = sample.vectors @ l2_normalize(sample.vectors.mean(axis=0))
    penalties = _compute_illegibility(corpus, context_ids)
    ranking = np.argsort(penalties - similarities, kind="stable")

    adjacent_ids = _narrow_window(context_ids[ranking], 1)
    ranking = ranking[_interleave_collocations(corpus, adjacent_ids)]

    excerpt_indexes = corpus.find_excerpt_indexes(sample.spans.starts[ranking])
    repeats_document = _mark_duplicates(corpus.excerpt_documents[excerpt_indexes])
    repeats_context = _mark_duplicates(_narrow_window(context_ids[ranking], DUPLICATE_WINDOW))
    return ranking[np.argsort(repeats_document | repeats_context, kind="stable")]


def _compute_illegibility(corpus: Corpus, context_ids: np.ndarray) -> np.ndarray:
    """Sum the rates of rare words and of punctuation, which mark OCR errors, lists and tables."""
    common_word_cutoff = corpus.count_top_words(COMMON_WORD_TOKEN_FRACTION)
    rare_word_counts = (context_ids > common_word_cutoff).sum(axis=1)
    word_counts = np.maximum((context_ids >= 0).sum(axis=1), 1)
    punctuation_rates = (context_ids == CLAUSE_BREAK).mean(axis=1)
    return rare_word_counts / word_counts + punctuation_rates


def _interleave_collocations(corpus: Corpus, adjacent_ids: np.ndarray) -> np.ndarray:
    """Reorder a ranking so that every prefix has each collocation in its overall proportion.

    A fixed phrase such as "leased wire" dominates the centroid, and would fill the top ranks.

    Args:
        corpus: The corpus whose vocabulary the ids index.
        adjacent_ids: (occurrences, 2), the previous and the next word, in ranked order.
    """
    occurrence_count = len(adjacent_ids)
    word_ids, word_indexes, counts = np.unique(
        adjacent_ids, return_inverse=True, return_counts=True
    )
    function_word_cutoff = corpus.count_top_words(FUNCTION_WORD_TOKEN_FRACTION)
    counts[word_ids <= function_word_cutoff] = 0

    # An occurrence's collocate is the more frequent of its two adjacent words.
    sides = counts[word_indexes].argmax(axis=1)
    collocates = word_indexes[np.arange(occurrence_count), sides]
    is_collocation = counts[collocates] >= MIN_COLLOCATION_FRACTION * occurrence_count
    strata = pd.Series(np.where(is_collocation, collocates, _NO_COLLOCATE))

    ranks_in_stratum = strata.groupby(strata).cumcount()
    stratum_sizes = strata.map(strata.value_counts())
    quantiles = (ranks_in_stratum + 0.5) / stratum_sizes
    return quantiles.to_numpy().argsort(kind="stable")


def _narrow_window(context_ids: np.ndarray, window_size: int) -> np.ndarray:
    return context_ids[:, CONTEXT_WINDOW - window_size : CONTEXT_WINDOW + window_size]


def _mark_duplicates(keys: np.ndarray) -> np.ndarray:
    """Return a mask of the rows of `keys` that equal an earlier row."""
    _, first_indexes = np.unique(keys, axis=0, return_index=True)
    is_duplicate = np.ones(len(keys), bool)
    is_duplicate[first_indexes] = False
    return is_duplicate


def _read_surrounding_text(
    view: CorpusView, excerpt_indexes: np.ndarray, window_size: int
) -> list[str]:
    """Join each excerpt with up to `window_size` excerpts of its document on each side."""
    document_ids = view.corpus.excerpt_documents
    offsets = np.arange(-window_size, window_size + 1)
    # (excerpts, 2 * window_size + 1)
    windows = (excerpt_indexes[:, None] + offsets).clip(0, view.corpus.excerpt_count - 1)
    same_document = document_ids[windows] == document_ids[excerpt_indexes, None]
    groups = [np.unique(window[mask]) for window, mask in zip(windows, same_document, strict=True)]
    excerpts = iter(read_excerpts(view.store, np.concatenate(groups)))
    return [" ".join(next(excerpts).text for _ in group) for group in groups]
