"""`sources`: the distribution of a term's occurrences over sources, period by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.result import StudyResult
from yearbert.corpus.view import CorpusView
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term
lazy from yearbert.corpus.excerpts import read_labels
lazy from yearbert.plotting.sources import plot_sources

MISSING_SOURCE_LABEL = "(no source)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SourcesResult(StudyResult):
    """A row per period and `source`: the term's count there, `uses`, and its fraction, `share`."""

    term: str

    def get_settings(self) -> dict[str, Any]:
        return {"term": self.term}

    def plot(self) -> Figure:
        return plot_sources(self.table, self.term, self._format_corpus_and_years())


def compute_sources(context: AnalysisContext, term: str, *, periods: int) -> SourcesResult:
    """Count a term's occurrences by source, in up to `periods` periods of about equal text.

    Raises:
        UnknownTerm: The term does not occur in the text.
        YearbertError: The corpus consists of ngrams, or `periods` is out of range.
    """
    context.require_running_text("`sources`")
    [parsed_term] = context.parse_terms(term)
    table = _count_by_source(context.view, parsed_term, context.split_into_periods(periods))
    return SourcesResult(table=table, provenance=context.get_provenance(), term=parsed_term.label)


def _count_by_source(view: CorpusView, term: Term, periods: Sequence[Period]) -> pd.DataFrame:
    sources = read_labels(view.store, "source")
    excerpt_indexes = view.corpus.find_excerpt_indexes(view.find_occurrences(term).starts)
    source_codes = sources.codes[excerpt_indexes]
    period_indexes = find_period_indexes(periods, view.corpus.excerpt_years[excerpt_indexes])
    rows = []
    for period_index, period in enumerate(periods):
        counts = np.bincount(source_codes[period_indexes == period_index])
        ranked_codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        rows += [
            {
                **period.to_columns(),
                "source": sources.names[code] or MISSING_SOURCE_LABEL,
                "uses": counts[code],
                "share": counts[code] / counts.sum(),
            }
            for code in ranked_codes
        ]
    return pd.DataFrame(rows)
