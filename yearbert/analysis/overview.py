"""`info -o`: each year's word count by source, and its in-vocabulary rate."""

from dataclasses import dataclass

import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.info import (
    MAIN_SOURCE_COUNT,
    compute_in_vocabulary_rates,
    count_words_by_main_source,
)
from yearbert.analysis.result import StudyResult
lazy from yearbert.plotting.overview import plot_overview
lazy from yearbert.plotting.style import OTHER_SOURCES_LABEL

MIN_NAMED_SOURCE_FRACTION = 0.01  # Of all words.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OverviewResult(StudyResult):
    """A row per `year` and main `source`: its `words`, and the year's `legible` fraction."""

    def plot(self) -> Figure:
        caption = "Legible: the share of words that recur in the corpus. Misprints rarely do."
        return plot_overview(self.table, self._format_corpus_and_years(), caption)


def compute_overview(context: AnalysisContext) -> OverviewResult:
    """Count each year's words for each of the largest sources, and for all others together."""
    view = context.view
    source_word_counts = count_words_by_main_source(view)
    in_vocabulary_rates = compute_in_vocabulary_rates(view)

    totals = {source: sum(counts.values()) for source, counts in source_word_counts.items()}
    min_total = MIN_NAMED_SOURCE_FRACTION * sum(view.word_counts_by_year.values())
    large_sources = [source for source, total in totals.items() if total >= min_total]
    named_sources = sorted(large_sources, key=lambda source: -totals[source])[:MAIN_SOURCE_COUNT]

    rows = []
    for year, year_total in view.word_counts_by_year.items():
        word_counts = {source: source_word_counts[source].get(year, 0) for source in named_sources}
        word_counts[OTHER_SOURCES_LABEL] = year_total - sum(word_counts.values())
        for source, word_count in word_counts.items():
            if word_count:
                rows.append((year, source, word_count, in_vocabulary_rates.get(year)))
    table = pd.DataFrame(rows, columns=["year", "source", "words", "legible"])
    return OverviewResult(table=table, provenance=context.get_provenance())
