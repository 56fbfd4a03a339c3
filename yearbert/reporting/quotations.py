"""Select the passages that a presentation quotes: typical ones, and preferably inoffensive."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.frequency import compute_frequency
from yearbert.analysis.passages import compute_passages
from yearbert.plotting.passages import format_quotation
from yearbert.reporting.offensive_words import find_offensive_words, score_offensiveness
from yearbert.text.periods import Period, split_by_occurrences
from yearbert.text.terms import Term

QUOTATIONS_PER_PERIOD = 2

_PERIOD_COUNT = 4  # Only the first and the last are quoted.
_CANDIDATE_COUNT = 1000
# A passage can describe violence without a listed word, but its context then usually has one.
_CONTEXT_EXCERPTS_PER_SIDE = 2
_MAX_QUOTATION_WIDTH = 140

type _PassageRow = Mapping[Any, Any]


@dataclass(frozen=True, kw_only=True)
class Quotation:
    """A passage that a presentation quotes.

    Attributes:
        term: The label of the term that it illustrates.
        date: The document's date, or else its year.
        source: Empty if the corpus names none.
        text: The passage, cropped around the term.
        offensive_words: The slurs and violent words in `text`. There are any only if no less
            offensive passage was available.
    """

    term: str
    date: str
    source: str
    text: str
    offensive_words: list[str]

    def to_json(self) -> dict[str, Any]:
        """Return an item of the `quotations` list of `slides --json`."""
        return {
            "term": self.term,
            "date": self.date,
            "source": self.source,
            "text": self.text,
            "harsh": self.offensive_words,
        }


def select_quotations(context: AnalysisContext, term: Term) -> list[Quotation]:
    """Return quotations from the earliest and the latest period of `term`, in order of date.

    Raises:
        YearbertError: The corpus has no running text.
    """
    curve = compute_frequency(context, [term.label], slice_years=None).curves
    assert curve is not None  # It is None only for the whole vocabulary.
    years = curve["year"].to_numpy()
    periods = split_by_occurrences(years, curve["uses"].to_numpy(), _PERIOD_COUNT)
    quoted_periods = dict.fromkeys([periods[0], periods[-1]])
    return [
        _create_quotation(passage, term)
        for period in quoted_periods
        for passage in _select_passages(context, term, period)
    ]


def _select_passages(context: AnalysisContext, term: Term, period: Period) -> list[_PassageRow]:
    """Return the least offensive passages of `period`. Ties go to the most typical."""

    def score_passage(passage: _PassageRow) -> tuple[int, int]:
        text_score = score_offensiveness(passage["text"], term)
        context_score = score_offensiveness(passage["context"], term)
        return text_score, context_score

    result = compute_passages(
        context, term.label, years=period, limit=_CANDIDATE_COUNT, around=_CONTEXT_EXCERPTS_PER_SIDE
    )
    candidates: list[_PassageRow] = list(result.table.to_dict("records"))
    passages = sorted(candidates, key=score_passage)[:QUOTATIONS_PER_PERIOD]
    return sorted(passages, key=lambda passage: (passage["year"], passage["date"]))


def _create_quotation(passage: _PassageRow, term: Term) -> Quotation:
    text = format_quotation(passage["text"], term.label, _MAX_QUOTATION_WIDTH, max_lines=1)
    return Quotation(
        term=term.label,
        date=passage["date"] or str(passage["year"]),
        source=passage["source"],
        text=text,
        offensive_words=find_offensive_words(text, term),
    )
