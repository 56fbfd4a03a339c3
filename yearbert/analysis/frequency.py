"""`frequency`: occurrences per million words over time, with logistic trends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.frequency_trends import (
    MIN_TREND_OCCURRENCES,
    PER_MILLION,
    FrequencyTrends,
    YearSlices,
)
from yearbert.analysis.result import StudyResult
from yearbert.analysis.vocabulary import count_words_by_period, select_frequent_words
from yearbert.errors import YearbertError
from yearbert.text.terms import Term
lazy from yearbert.plotting.frequency import plot_fits, plot_frequency

VOCABULARY_WORD_COUNT = 10_000
_CURVES_CAPTION = (
    "Dots: observed, larger with more text. Solid: logistic fit. Dotted: its plain trend."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FrequencyResult(StudyResult):
    """A row per term: `slope` and `curvature` in log odds and years, and each fit's pseudo-R².

    Attributes:
        slice_years: The length of a time slice.
        curves: A row per named term and slice: the observed `per_million`, and the fitted `line`
            and `curve`. None if no terms were named.
    """

    slice_years: int
    curves: pd.DataFrame | None = None

    def get_settings(self) -> dict[str, Any]:
        return {"slice_years": self.slice_years}

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        return {} if self.curves is None else {"curves": self.curves}

    def plot(self) -> Figure:
        corpus_label = self._format_corpus_and_years()
        if self.curves is None:
            return plot_fits(self.table, f"{corpus_label}. {len(self.table):,} words")
        return plot_frequency(self.curves, corpus_label, _CURVES_CAPTION)


def compute_frequency(
    context: AnalysisContext, terms: Sequence[str], *, slice_years: int | None
) -> FrequencyResult:
    """Count terms in each time slice, and fit their trends.

    Args:
        context: The text to count in.
        terms: Words, phrases or constructions. Empty selects the most frequent words.
        slice_years: The length of a slice. None selects years for named terms, and else decades.

    Raises:
        UnknownTerm: A term does not occur.
        YearbertError: There are not two slices, or no word is frequent enough to fit.
    """
    parsed_terms = context.parse_terms(terms)
    if not parsed_terms:
        return _fit_vocabulary(context, YearSlices.from_view(context.view, slice_years))
    slices = YearSlices.from_view(context.view, 1 if slice_years is None else slice_years)
    return _fit_terms(context, parsed_terms, slices)


def _fit_terms(context: AnalysisContext, terms: list[Term], slices: YearSlices) -> FrequencyResult:
    view = context.view
    counts = [
        view.corpus.count_by_period(view.find_occurrences(term), slices.periods) for term in terms
    ]
    trends = slices.fit_trends(np.array(counts))
    table = trends.to_table()
    table.insert(0, "term", [term.label for term in terms])
    return FrequencyResult(
        table=table,
        provenance=context.get_provenance(),
        slice_years=slices.slice_years,
        curves=_build_curves(terms, trends, slices),
    )


def _build_curves(terms: list[Term], trends: FrequencyTrends, slices: YearSlices) -> pd.DataFrame:
    slice_table = pd.DataFrame([period.to_columns() for period in slices.periods])
    slice_table["words"] = slices.word_counts.astype(int)
    curves = [
        slice_table.assign(
            term=term.label,
            uses=trends.occurrence_counts[index],
            per_million=slices.compute_per_million(trends.occurrence_counts[index]),
            line=PER_MILLION * trends.linear.probabilities[index],
            curve=PER_MILLION * trends.quadratic.probabilities[index],
        )
        for index, term in enumerate(terms)
    ]
    return pd.concat(curves, ignore_index=True)


def _fit_vocabulary(context: AnalysisContext, slices: YearSlices) -> FrequencyResult:
    corpus = context.view.corpus
    counts = count_words_by_period(context.view, slices.periods)  # (slices, words)
    word_ids = select_frequent_words(
        corpus, counts.sum(axis=0), MIN_TREND_OCCURRENCES, VOCABULARY_WORD_COUNT
    )
    if not len(word_ids):
        raise YearbertError(
            f"No word occurs {MIN_TREND_OCCURRENCES} times. Name the terms, or add text."
        )
    table = slices.fit_trends(counts[:, word_ids].T).to_table()
    table.insert(0, "term", [corpus.vocabulary[word_id] for word_id in word_ids])
    return FrequencyResult(
        table=table, provenance=context.get_provenance(), slice_years=slices.slice_years
    )
