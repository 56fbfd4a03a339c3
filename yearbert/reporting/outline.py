"""The content of a presentation, independent of its file format.

The titles and speaker notes are for a lay audience, and claim only what passed the
permutation test.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from yearbert.analysis.changes import compute_changes
from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.drift import compute_drift
from yearbert.analysis.info import compute_info
from yearbert.analysis.neighbours import compute_neighbours
from yearbert.analysis.overview import compute_overview
from yearbert.analysis.result import Result
from yearbert.embeddings.registry import METHODS
from yearbert.errors import YearbertError
from yearbert.plotting.changes import select_plotted_terms
from yearbert.plotting.neighbours import MAX_NEIGHBOURS
from yearbert.plotting.style import format_significance, quote_text, truncate_text
from yearbert.reporting.offensive_words import find_offensive_words
from yearbert.reporting.quotations import Quotation, select_quotations
from yearbert.stats.permutation import SIGNIFICANCE_LEVEL
from yearbert.text.terms import Term

logger = logging.getLogger(__name__)

MAX_TERMS = 12


class MethodStep(NamedTuple):
    """One step in the diagram of the method."""

    name: str
    description: str


@dataclass(frozen=True, kw_only=True)
class Section:
    """One slide. Its body is at most one of `result`, `quotations`, `steps` and `bullets`.

    Attributes:
        notes: The speaker notes. A report shows them as paragraphs.
        subtitle: If it is empty, a section with a `result` takes its figure's subtitle.
    """

    title: str
    notes: str
    subtitle: str = ""
    result: Result | None = None
    quotations: Sequence[Quotation] = ()
    steps: Sequence[MethodStep] = ()
    bullets: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class _CorpusDescription:
    name_and_years: str
    size: str
    gaps: str


def build_outline(
    context: AnalysisContext, terms: Sequence[Term], method_names: Sequence[str]
) -> list[Section]:
    """Run the analyses of a presentation.

    Args:
        context: The study to present.
        terms: Each gets sections on its drift, its neighbours and its quotations.
        method_names: The methods of the drift plots. The other analyses use the first.

    Returns:
        The sections in order, starting with the title. An optional section whose analysis fails
        is omitted, with a logged warning.

    Raises:
        YearbertError: There are no terms or more than `MAX_TERMS`, or a drift analysis fails.
    """
    if not 1 <= len(terms) <= MAX_TERMS:
        raise YearbertError(f"Name from 1 to {MAX_TERMS} words or phrases, not {len(terms)}.")
    corpus = _describe_corpus(context)
    primary_method = method_names[0]

    sections = [
        _build_title_section(terms, corpus),
        _build_corpus_section(context, corpus),
        _build_method_section(primary_method),
    ]
    for term in terms:
        sections += _build_term_sections(context, term, method_names)
    sections += _build_optional_section(
        "the biggest changes", lambda: _build_changes_section(context, primary_method)
    )
    sections.append(_build_limitations_section(corpus, method_names))
    return sections


def format_verdict(curve: pd.DataFrame) -> str:
    """State the outcome of the permutation test, given one method's drift rows for one term."""
    method_title = METHODS[curve["method"].iloc[0]].title
    prefix = f"{method_title}, from {curve['uses'].sum():,} uses:"
    p_value = curve["p"].max()
    if pd.isna(p_value):
        return f"{prefix} the curve could not be tested, so no change is claimed."
    p_text = format_significance("p", p_value)
    if p_value >= SIGNIFICANCE_LEVEL:
        return f"{prefix} it does not pass the control ({p_text}), so no change is claimed."
    change_point = curve["turn"].max()
    return (
        f"{prefix} the change passes the control ({p_text}), "
        f"and is sharpest about {change_point:.0f}."
    )


def _describe_corpus(context: AnalysisContext) -> _CorpusDescription:
    info = compute_info(context)
    return _CorpusDescription(
        name_and_years=f"{info.manifest.name}, {context.view.year_range}",
        size=f"{info.word_count:,} words in {info.document_count:,} documents",
        gaps=(
            f"Years without text: {len(info.missing_years)}. "
            f"Years with little: {len(info.thin_years)}."
        ),
    )


def _build_optional_section(description: str, build: Callable[[], Section]) -> list[Section]:
    """Return the section in a list, which is empty if `build` raises `YearbertError`."""
    try:
        return [build()]
    except YearbertError as error:
        logger.warning("Left out %s: %s", description, error)
        return []


def _build_title_section(terms: Sequence[Term], corpus: _CorpusDescription) -> Section:
    quoted_terms = ", ".join(quote_text(term.label) for term in terms)
    return Section(
        title=f"{quoted_terms} through time",
        subtitle=corpus.name_and_years,
        notes=f"The talk follows {quoted_terms} through {corpus.name_and_years}.",
    )


def _build_corpus_section(context: AnalysisContext, corpus: _CorpusDescription) -> Section:
    subtitle = f"{corpus.name_and_years}: {corpus.size}"
    notes = (
        f"{subtitle}. {corpus.gaps} Bars give each year's words by source. Where the sources "
        "change, a new paper can look like a new meaning."
    )
    return Section(
        title="The corpus", subtitle=subtitle, notes=notes, result=compute_overview(context)
    )


def _build_method_section(method_name: str) -> Section:
    if METHODS[method_name].needs_model:
        training = "A small language model learns to fill in blanks, and is told each year"
    else:
        training = "For each period, words that keep like company get like positions"
    steps = [
        MethodStep("Cut", "Dated text is cut into short passages"),
        MethodStep("Learn", training),
        MethodStep("Measure", "A word\u2019s position moves when its use moves"),
        MethodStep("Check", "The same is done with shuffled dates, to see what chance gives"),
    ]
    sentences = [f"{step.description}." for step in steps]
    sentences.append("Distance is cosine distance: 0 means alike.")
    return Section(title="How the change is measured", notes=" ".join(sentences), steps=steps)


def _build_term_sections(
    context: AnalysisContext, term: Term, method_names: Sequence[str]
) -> list[Section]:
    logger.info("Measuring '%s'.", term.label)
    sections = [_build_drift_section(context, term, method_names)]
    sections += _build_optional_section(
        f"the neighbours of '{term.label}'",
        lambda: _build_neighbours_section(context, term, method_names[0]),
    )
    sections += _build_optional_section(
        f"quotations of '{term.label}'", lambda: _build_quotations_section(context, term)
    )
    return sections


def _build_drift_section(
    context: AnalysisContext, term: Term, method_names: Sequence[str]
) -> Section:
    result = compute_drift(context, [term.label], methods=method_names, reference=None, versus=None)
    quoted_term = quote_text(term.label)
    caption = (
        f"Each line is the distance of {quoted_term} from its use over all years. The band is what "
        "shuffled dates give, and the strip below counts its uses."
    )
    verdicts = [format_verdict(curve) for _, curve in result.table.groupby("method", sort=False)]
    notes = "\n".join([caption, *verdicts, *result.notes])
    return Section(title=f"Drift of {quoted_term}", notes=notes, result=result)


def _build_neighbours_section(context: AnalysisContext, term: Term, method_name: str) -> Section:
    result = compute_neighbours(
        context, term.label, method=method_name, periods=None, limit=MAX_NEIGHBOURS
    )
    offensive_words = find_offensive_words(" ".join(result.table["neighbour"]), term)
    if offensive_words:
        word_list = ", ".join(sorted(set(offensive_words)))
        logger.warning("The neighbours of '%s' include: %s.", term.label, word_list)

    quoted_term = quote_text(term.label)
    title = f"Neighbours of {quoted_term}"
    if result.table["year"].nunique() > 1:
        title += ", then and now"
    notes = (
        f"The words that were used most like {quoted_term} in each period. The lists "
        "illustrate, and are not tested: they differ from period to period by chance too."
    )
    return Section(title=title, notes=notes, result=result)


def _build_quotations_section(context: AnalysisContext, term: Term) -> Section:
    quoted_term = quote_text(term.label)
    notes = (
        f"Typical passages from the earliest and the latest uses of {quoted_term}. Those without "
        "slurs or violence were preferred. They are examples, and no proof of a change."
    )
    quotations = select_quotations(context, term)
    return Section(title=f"{quoted_term} in use", notes=notes, quotations=quotations)


def _build_changes_section(context: AnalysisContext, method_name: str) -> Section:
    logger.info("Ranking the vocabulary.")
    result = compute_changes(context, between=None, terms=None, method=method_name)
    plotted_rows = select_plotted_terms(result.table)
    significant_rows = plotted_rows[plotted_rows["q"] < SIGNIFICANCE_LEVEL]
    significant_terms = ", ".join(significant_rows["term"]) or "none"
    notes = [
        "Bars give each word's distance between the two halves. Grey is what chance accounts for.",
        f"These pass the control, allowing for the number of words tested: {significant_terms}.",
        "No change is claimed for any other.",
    ]
    confounded_terms = significant_rows.loc[significant_rows["source_change"], "term"]
    if not confounded_terms.empty:
        notes.append(f"A change of source explains these: {', '.join(confounded_terms)}.")
    return Section(title=result.title, notes="\n".join([*notes, *result.notes]), result=result)


def _build_limitations_section(corpus: _CorpusDescription, method_names: Sequence[str]) -> Section:
    method_titles = ", ".join(METHODS[name].title for name in method_names)
    return Section(
        title="Limits and sources",
        notes="These limits hold for every figure. Quotations keep the text's misprints.",
        bullets=[
            "The figures measure use. A new topic or genre can pass for a new meaning.",
            "Only a change that beats shuffled dates and ordinary words is claimed.",
            f"{corpus.gaps} Gaps are left open.",
            f"Text: {truncate_text(corpus.name_and_years, 60)}, {corpus.size}.",
            f"Made with yearbert. Methods: {method_titles}.",
        ],
    )
