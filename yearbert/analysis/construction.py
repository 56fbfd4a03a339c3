"""`construction`: the words that fill a pattern's slot in each period, and their diversity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import MAX_ROWS, AnalysisContext
from yearbert.analysis.result import StudyResult, to_records
from yearbert.analysis.tagging import TaggedMatches, filter_by_tags
from yearbert.corpus.corpus import Corpus
from yearbert.corpus.patterns import Pattern
from yearbert.corpus.view import CorpusView
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.text.periods import Period, find_period_indexes
from yearbert.text.terms import Term
lazy from yearbert.analysis.filler_map import map_fillers
lazy from yearbert.analysis.passages import PassagesResult, select_typical_passages
lazy from yearbert.analysis.productivity import (
    DIVERSITY_MEASURES,
    FillerOccurrences,
    measure_productivity,
)
lazy from yearbert.plotting.construction import plot_fillers, plot_growth, plot_tree

MIN_PERIOD_OCCURRENCES = 10  # A period with fewer has no diversity measures.
FIGURE_CAPTIONS = {  # By the value of the option `view`.
    "map": (
        "Similar words lie close. Size: share of uses. Contours: density of different fillers."
    ),
    "tree": "The commonest fillers, joined by the likeness of their contexts.",
    "growth": "Expected in samples of equal size. p: against shuffled dates.",
}


class DiversityTrend(NamedTuple):
    """The trend of one diversity measure. `Productivity` defines `rise` and `p_value`."""

    construction: str
    measure: str
    rise: float
    p_value: float

    def to_json(self) -> dict[str, Any]:
        """Return one item of the result's `trends`."""
        return {
            "construction": self.construction,
            "measure": self.measure,
            "rise": self.rise,
            "p": self.p_value,
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ConstructionResult(StudyResult):
    """A row per construction, period and `filler`: its `uses`, and its coordinates if it is mapped.

    Attributes:
        patterns: The labels of the constructions.
        view: The figure to plot, a key of `FIGURE_CAPTIONS`.
        layout: The projection that gave `x` and `y`.
        periods: A row per construction and period: the `types`, `hapaxes` and `spread` that are
            expected in a `sample` of equal size.
        linkage_matrix: The Ward linkage of the mapped fillers, in order of `leaf`.
        tagged_fraction: The fraction of candidate matches whose parts of speech were checked.
    """

    patterns: list[str]
    view: str
    layout: str
    periods: pd.DataFrame
    trends: list[DiversityTrend]
    linkage_matrix: np.ndarray
    tagged_fraction: float

    @property
    def notes(self) -> list[str]:
        if self.tagged_fraction < 1:
            return [f"An even sample of {self.tagged_fraction:.0%} of the matches was tagged."]
        return []

    def to_json(self) -> dict[str, Any]:
        return {
            "trends": self._serialize_trends(),
            "periods": to_records(self.periods),
            "fillers": to_records(self.table),
        }

    def get_settings(self) -> dict[str, Any]:
        return {
            "patterns": self.patterns,
            "view": self.view,
            "layout": self.layout,
            "trends": self._serialize_trends(),
            "tagged_share": self.tagged_fraction,
        }

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        return {"periods": self.periods}

    def plot(self) -> Figure:
        subtitle = self._format_corpus_and_years()
        footnote = self._format_footnote(FIGURE_CAPTIONS[self.view])
        if self.view == "tree":
            return plot_tree(self.table, self.linkage_matrix, subtitle, footnote)
        if self.view == "growth":
            trends = pd.DataFrame(self._serialize_trends())
            return plot_growth(self.periods, trends, subtitle, footnote)
        return plot_fillers(self.table, subtitle, footnote)

    def _serialize_trends(self) -> list[dict[str, Any]]:
        return [trend.to_json() for trend in self.trends]


def compute_construction(
    context: AnalysisContext,
    pattern: str,
    *,
    versus: str | None,
    periods: int,
    layout: str,
    view: str,
    exact: bool,
    tagger: str,
) -> ConstructionResult:
    """Count, map and measure the fillers of one or two constructions.

    Args:
        context: The text to search.
        pattern: A pattern with one slot.
        versus: A second pattern, which shares the map and the sample size.
        periods: The number of periods of equal text.
        layout: See `project_to_2d`.
        view: The figure, a key of `FIGURE_CAPTIONS`.
        exact: Let a determiner fill the slot, instead of the head of its noun phrase.
        tagger: The spaCy model, for a pattern with tags in a corpus without them.

    Raises:
        UnknownTerm: A pattern has no match.
        YearbertError: An argument is invalid, or the corpus consists of ngrams.
    """
    context.require_running_text("`construction`")
    view = view.lower()
    if view not in FIGURE_CAPTIONS:
        choices = ", ".join(FIGURE_CAPTIONS)
        raise YearbertError(f"There is no view '{view}'. Choose from: {choices}.")
    period_list = context.split_into_periods(periods)
    patterns = [Pattern.parse(text) for text in (pattern, versus) if text is not None]
    matches = {
        parsed.label: _find_matches(context.view, parsed, exact, tagger) for parsed in patterns
    }

    corpus = context.view.corpus
    slot_starts = {label: tagged.matches.slot_starts for label, tagged in matches.items()}
    word_ids = np.unique(corpus.word_ids[np.concatenate(list(slot_starts.values()))])
    occurrences = {
        label: _index_occurrences(corpus, starts, word_ids, period_list)
        for label, starts in slot_starts.items()
    }
    filler_indexes = [fillers.filler_indexes for fillers in occurrences.values()]
    filler_map = map_fillers(corpus, word_ids, filler_indexes, layout)
    filler_words = [corpus.vocabulary[word_id] for word_id in word_ids]
    diversity_table, trends = _measure_diversity(occurrences, period_list, filler_map.vectors)
    return ConstructionResult(
        table=_count_fillers(occurrences, period_list, filler_words, filler_map.points),
        provenance=context.get_provenance(),
        patterns=list(matches),
        view=view,
        layout=layout,
        periods=diversity_table,
        trends=trends,
        linkage_matrix=filler_map.linkage_matrix,
        tagged_fraction=min(tagged.tagged_fraction for tagged in matches.values()),
    )


def compute_filler_passages(
    context: AnalysisContext, pattern: str, filler: str, *, limit: int, exact: bool, tagger: str
) -> PassagesResult:
    """Select up to `limit` typical passages in which the word `filler` fills the slot.

    See `compute_construction` for the other arguments.

    Raises:
        YearbertError: `filler` never fills the slot, or an argument is invalid.
    """
    context.require_running_text("`construction`")
    check_range(format_option("limit"), limit, 1, MAX_ROWS)
    corpus = context.view.corpus
    term = Term.parse(filler)
    matches = _find_matches(context.view, Pattern.parse(pattern), exact, tagger).matches
    filler_mask = corpus.word_ids[matches.slot_starts] == corpus.word_to_id.get(term.text, -1)
    if not filler_mask.any():
        raise YearbertError(f"'{term.label}' never fills the slot of '{pattern}'.")
    occurrences = corpus.get_word_spans(matches.slot_starts[filler_mask])
    return PassagesResult(
        table=select_typical_passages(context.view, occurrences, limit),
        provenance=context.get_provenance(),
        term=term.label,
        occurrence_count=occurrences.size,
        pattern=pattern,
    )


def _find_matches(view: CorpusView, pattern: Pattern, exact: bool, tagger: str) -> TaggedMatches:
    """Return the matches that have the pattern's tags, and no digit in their filler."""
    pattern.require_one_slot()
    corpus = view.corpus
    matches = view.search_pattern(pattern, exact)
    word_ids, filler_indexes = np.unique(corpus.word_ids[matches.slot_starts], return_inverse=True)
    words = [corpus.vocabulary[word_id] for word_id in word_ids]
    digit_mask = np.array([any(map(str.isdigit, word)) for word in words], bool)
    tagged = filter_by_tags(view, pattern, matches.take(~digit_mask[filler_indexes]), tagger)
    if not len(tagged.matches.slot_starts):
        raise pattern.create_no_match_error()
    return tagged


def _index_occurrences(
    corpus: Corpus, slot_starts: np.ndarray, word_ids: np.ndarray, periods: Sequence[Period]
) -> FillerOccurrences:
    return FillerOccurrences(
        filler_indexes=word_ids.searchsorted(corpus.word_ids[slot_starts]),
        document_ids=corpus.find_documents(slot_starts),
        period_indexes=find_period_indexes(periods, corpus.find_years(slot_starts)),
    )


def _build_period_table(label: str, periods: Sequence[Period]) -> pd.DataFrame:
    return pd.DataFrame([{"construction": label, **period.to_columns()} for period in periods])


def _count_fillers(
    occurrences: Mapping[str, FillerOccurrences],
    periods: Sequence[Period],
    filler_words: Sequence[str],
    points: pd.DataFrame,
) -> pd.DataFrame:
    """Return the table of a `ConstructionResult`, with each period's frequent fillers first."""
    tables = []
    for label, fillers in occurrences.items():
        pairs = pd.DataFrame({"period": fillers.period_indexes, "index": fillers.filler_indexes})
        counts = pairs.value_counts().reset_index(name="uses").set_index("period")
        counts["filler"] = [filler_words[index] for index in counts["index"]]
        counts = counts.join(points, on="index").drop(columns="index")
        tables.append(_build_period_table(label, periods).join(counts, how="inner"))
    return pd.concat(tables, ignore_index=True)


def _measure_diversity(
    occurrences: Mapping[str, FillerOccurrences], periods: Sequence[Period], vectors: np.ndarray
) -> tuple[pd.DataFrame, list[DiversityTrend]]:
    """Return the `periods` and the `trends` of a `ConstructionResult`."""
    period_counts = {
        label: np.bincount(fillers.period_indexes, minlength=len(periods))
        for label, fillers in occurrences.items()
    }
    # One sample size makes the constructions comparable too.
    all_counts = np.concatenate(list(period_counts.values()))
    max_sample_size = int(all_counts[_find_measurable_periods(all_counts)].min())

    tables = []
    trends = []
    for label, fillers in occurrences.items():
        measurable_periods = _find_measurable_periods(period_counts[label])
        productivity = measure_productivity(
            fillers.select_periods(measurable_periods), vectors, max_sample_size
        )
        diversity = pd.DataFrame(productivity.diversity, measurable_periods, DIVERSITY_MEASURES)
        table = _build_period_table(label, periods)
        table = table.assign(uses=period_counts[label], sample=productivity.sample_size)
        tables.append(table.join(diversity))
        for measure, rise, p_value in zip(
            DIVERSITY_MEASURES, productivity.rises, productivity.p_values, strict=True
        ):
            if not np.isnan(p_value):
                trends.append(DiversityTrend(label, measure, float(rise), float(p_value)))
    return pd.concat(tables, ignore_index=True), trends


def _find_measurable_periods(counts: np.ndarray) -> np.ndarray:
    """Return the indexes with `MIN_PERIOD_OCCURRENCES`, or else those of the highest count."""
    return np.flatnonzero(counts >= min(MIN_PERIOD_OCCURRENCES, counts.max()))
