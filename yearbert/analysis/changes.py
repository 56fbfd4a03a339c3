"""`changes`: rank terms by their change between two periods, net of the significance threshold."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure
lazy from scipy.stats import false_discovery_control

from yearbert.analysis.confounding import find_confounding_source
from yearbert.analysis.context import AnalysisContext, PathLike
from yearbert.analysis.ocr_noise import select_clean_words
from yearbert.analysis.result import StudyResult
from yearbert.analysis.significance import (
    SignificanceConfig,
    SignificanceTest,
    compute_period_distance,
)
from yearbert.analysis.sources import MISSING_SOURCE_LABEL
from yearbert.analysis.term_lists import read_terms
from yearbert.analysis.vocabulary import filter_proper_nouns, to_terms
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder, TermEmbeddings
from yearbert.embeddings.registry import METHODS, parse_method_name
from yearbert.errors import YearbertError, check_range
from yearbert.storage.cache import Artifact
from yearbert.text.periods import Period, Years
from yearbert.text.terms import Term
lazy from yearbert.corpus.excerpts import Labels, read_labels
lazy from yearbert.plotting.changes import plot_changes

CONFIG = SignificanceConfig(permutation_count=199)

MIN_RANKED_OCCURRENCES = 30  # In each period, for a word to be ranked without being listed.
MAX_RANKED_WORDS = 5000
MAX_LISTED_TERMS = 50_000
MAX_FULLY_SAMPLED_TERMS = 200  # A longer list is embedded from a subsample of occurrences.
MIN_DISTINCT_PERMUTATIONS = 100

_CHANGES_TABLE = Artifact("changes", version=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChangesResult(StudyResult):
    """A row per term, largest `score` first, with `p`, `q` and the flag `source_change`.

    The score is `distance - threshold`, and `q` is the Benjamini-Hochberg adjustment of `p`.

    Attributes:
        method: The name of the method.
        periods: The earlier and the later period.
        document_counts: The number of documents in each period.
    """

    method: str
    periods: list[Period]
    document_counts: list[int]

    @property
    def title(self) -> str:
        """The figure's title, which says so if no term is significant."""
        if self._is_null_result():
            return "The largest moves are within chance"
        return "What changed most"

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        method = METHODS[self.method]
        if not method.measures_change:
            notes.append("The original recipe does not measure change, so it gets no p.")
        elif method.is_imported:
            notes.append("Imported vectors cannot be trained on shuffled dates, so they get no p.")
        elif self._has_few_permutations():
            count_before, count_after = self.document_counts
            notes.append(
                f"The periods have only {count_before} and {count_after} documents to shuffle, so "
                "p proves little. Prepare the text as articles or chapters."
            )
        if self._is_null_result():
            notes.append(
                f"No term has q < {CONFIG.level}, so treat these as leads, and not as findings."
            )
        return notes

    def get_settings(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "between": [str(period) for period in self.periods],
            "documents": self.document_counts,
        }

    def plot(self) -> Figure:
        before, after = self.periods
        method_title = METHODS[self.method].title
        subtitle = f"{self._format_corpus_name()}, {before} against {after}. {method_title}"
        footnote = self._format_footnote(
            "Grey: what shuffled dates and ordinary words\u2019 drift account for.",
            "q: the share of false alarms to expect among terms with as strong a case.",
        )
        return plot_changes(self.table, self.title, subtitle, footnote)

    def _is_null_result(self) -> bool:
        """Whether some term was tested, and none is significant after the correction."""
        return bool(self.table["q"].min() >= CONFIG.level)

    def _has_few_permutations(self) -> bool:
        # The cap keeps the binomial coefficient cheap, and cannot take it below the minimum.
        subset_size = min(*self.document_counts, MIN_DISTINCT_PERMUTATIONS)
        return math.comb(sum(self.document_counts), subset_size) < MIN_DISTINCT_PERMUTATIONS


def compute_changes(
    context: AnalysisContext,
    between: tuple[Years, Years] | None,
    *,
    terms: Iterable[str] | PathLike | None,
    method: str,
) -> ChangesResult:
    """Rank terms by their change between two periods. The table is cached.

    Args:
        context: The text to analyse.
        between: Two disjoint ranges of years. None selects the halves of the text.
        terms: The terms, or a file with one per line. None ranks the frequent words, without
            proper nouns and OCR noise. A listed term that is too rare gets a row with no score.
        method: The name of one method.

    Raises:
        YearbertError: The periods overlap, the list is unreadable, empty or too long, no word is
            frequent in both periods, or the method is unknown or unavailable.
    """
    method_name = parse_method_name(method)
    periods = context.parse_two_periods(between)
    listed_terms = None if terms is None else _parse_term_list(terms)

    def compute_table() -> pd.DataFrame:
        return rank_changes(context.get_embedder(method_name), periods, listed_terms, CONFIG)

    key = (periods, listed_terms, CONFIG)
    return ChangesResult(
        table=context.get_cached_table(_CHANGES_TABLE, [method_name], key, compute_table),
        provenance=context.get_provenance([method_name]),
        method=method_name,
        periods=periods,
        document_counts=[_count_documents(context.view, period) for period in periods],
    )


def rank_changes(
    embedder: Embedder,
    periods: Sequence[Period],
    terms: Sequence[Term] | None,
    config: SignificanceConfig,
) -> pd.DataFrame:
    """Return the table of a `ChangesResult`. If `terms` is None, rank the vocabulary."""
    view = embedder.view
    scorer = _ChangeScorer(embedder, periods, config)
    if terms is None or len(terms) > MAX_FULLY_SAMPLED_TERMS:
        embedder = embedder.get_subsampled_embedder()
    if terms is None:
        terms = _select_vocabulary(view, periods)

    rows = {term: _ChangeRow(term.label) for term in terms}
    attested_terms = [term for term in terms if view.search_term(term).size]
    embedder.prefit_null(periods)
    all_embeddings = embedder.embed_by_period(attested_terms, periods)
    for term, embeddings in zip(attested_terms, all_embeddings, strict=True):
        rows[term] = scorer.score_term(term, embeddings)

    table = pd.DataFrame(rows.values()).astype({"basis": "str", "source": "str"})
    is_tested = table["p"].notna()
    table.loc[is_tested, "q"] = false_discovery_control(table.loc[is_tested, "p"])
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


class _ChangeRow(NamedTuple):
    """One row of the table. The field names are its column names."""

    term: str
    score: float = np.nan
    p: float = np.nan
    q: float = np.nan
    distance: float = np.nan
    threshold: float = np.nan
    uses_before: int = 0
    uses_after: int = 0
    basis: str | None = None
    source_change: bool = False
    source: str | None = None


class _ChangeScorer:
    """Scores and tests one term at a time, and checks significant changes for confounding."""

    def __init__(
        self, embedder: Embedder, periods: Sequence[Period], config: SignificanceConfig
    ) -> None:
        self._embedder = embedder
        self._periods = periods
        self._config = config
        self._test = SignificanceTest.from_two_periods(embedder, periods, config)

    def score_term(self, term: Term, embeddings: TermEmbeddings) -> _ChangeRow:
        """Return the term's row, without `q`, which depends on all the terms."""
        count_before, count_after = embeddings.occurrence_counts.tolist()
        row = _ChangeRow(term.label, uses_before=count_before, uses_after=count_after)
        if not embeddings.valid_mask.all():
            return row

        threshold = 0.0
        p_value = np.nan
        result = self._test.test_embeddings(
            embeddings, embeddings.sample_null(self._config.permutation_count)
        )
        if result is not None:
            threshold = result.threshold
            p_value = result.p_value
            if embeddings.embedding_kind == "string":
                # Grounding smoothed the sampling noise out of a prompt's distance already.
                threshold -= result.null_mean

        is_significant = p_value < self._config.level
        source = self._find_confounder(term, embeddings) if is_significant else None
        distance = float(
            compute_period_distance(embeddings.by_period, embeddings.occurrence_counts)
        )
        return row._replace(
            score=distance - threshold,
            p=p_value,
            distance=distance,
            threshold=threshold,
            basis=embeddings.embedding_kind,
            source_change=source is not None,
            source=source,
        )

    @cached_property
    def _sources(self) -> Labels:
        return read_labels(self._embedder.view.store, "source")

    def _find_confounder(self, term: Term, embeddings: TermEmbeddings) -> str | None:
        """Return the name of the source that explains the term's change, if one does."""
        if len(self._sources.names) == 1:
            return None
        sample = embeddings.occurrences
        if sample is None:
            [sample] = self._embedder.occurrence_embedder.embed_subsamples([term], self._periods)
        corpus = self._embedder.view.corpus
        excerpt_indexes = corpus.find_excerpt_indexes(sample.spans.starts)
        is_later_period = self._periods[1].contains_years(corpus.excerpt_years[excerpt_indexes])
        source_codes = self._sources.codes[excerpt_indexes]
        code = find_confounding_source(sample.vectors, is_later_period, source_codes)
        if code is None:
            return None
        return self._sources.names[code] or MISSING_SOURCE_LABEL


def _parse_term_list(terms: Iterable[str] | PathLike) -> list[Term]:
    queries = read_terms(Path(terms)) if isinstance(terms, str | os.PathLike) else terms
    parsed_terms = list(dict.fromkeys(Term.parse(query) for query in queries))
    check_range("The number of terms", len(parsed_terms), 1, MAX_LISTED_TERMS)
    return parsed_terms


def _select_vocabulary(view: CorpusView, periods: Sequence[Period]) -> list[Term]:
    word_ids = select_clean_words(view, periods, MIN_RANKED_OCCURRENCES, MAX_RANKED_WORDS)
    if len(word_ids):
        word_ids = filter_proper_nouns(view, word_ids, periods)
    if not len(word_ids):
        raise YearbertError(
            f"No word occurs {MIN_RANKED_OCCURRENCES} times in both {periods[0]} and {periods[1]}. "
            "Compare longer periods."
        )
    return to_terms(view.corpus, word_ids)


def _count_documents(view: CorpusView, period: Period) -> int:
    return len(np.unique(view.corpus.excerpt_documents[view.find_excerpts(period)]))
