"""Narrow a view to some sources, states or years."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yearbert.corpus.view import CorpusView
from yearbert.errors import YearbertError
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period, Years
lazy from yearbert.corpus.excerpts import normalize_label, read_labels

MAX_SUGGESTED_LABELS = 5


def filter_view(
    view: CorpusView, sources: Sequence[str], states: Sequence[str], years: Years | None
) -> CorpusView:
    """Return the part of `view` that matches every given filter.

    Args:
        view: The view to narrow.
        sources: Names of sources, or parts of their names. Empty selects all.
        states: Names of states. Empty selects all.
        years: A range of years. None selects all.

    Raises:
        YearbertError: A name is unknown, or no text matches.
    """
    corpus = view.corpus
    mask = np.zeros(corpus.excerpt_count, bool)
    mask[view.excerpt_indexes] = True
    if sources:
        mask &= _match_labels(view.store, "source", sources)
    if states:
        mask &= _match_labels(view.store, "state", states)
    if years is not None:
        period = Period.parse(years).clip_to_years(view.word_counts_by_year)
        mask &= period.contains_years(corpus.excerpt_years)
    filtered_view = replace(
        view,
        excerpt_mask=None if mask.all() else mask,
        filter_labels=(*view.filter_labels, *sources, *states),
    )
    if not filtered_view.word_counts_by_year:
        raise YearbertError("No text has those sources, states and years at once. Widen them.")
    return filtered_view


def _match_labels(store: StudyStore, column: str, queries: Sequence[str]) -> np.ndarray:
    """Return a mask of the excerpts whose `column` matches any of `queries`."""
    labels = read_labels(store, column)
    codes_by_name = {normalize_label(name): code for code, name in enumerate(labels.names)}
    codes_by_name.pop("", None)
    if not codes_by_name:
        raise YearbertError(
            f"This study records no {column}s. Give each document a `{column}`, and prepare again."
        )
    selected_codes = []
    for query in queries:
        normalized_query = normalize_label(query)
        names = [name for name in codes_by_name if name == normalized_query]
        # A state must match in full: "Virginia" does not select West Virginia.
        if not names and column == "source":
            names = [name for name in codes_by_name if f" {normalized_query} " in f" {name} "]
        if not names:
            close_names = difflib.get_close_matches(
                normalized_query, codes_by_name, MAX_SUGGESTED_LABELS, cutoff=0
            )
            suggestions = "; ".join(labels.names[codes_by_name[name]] for name in close_names)
            raise YearbertError(f"There is no {column} '{query}'. The nearest are: {suggestions}.")
        selected_codes += [codes_by_name[name] for name in names]
    return np.isin(labels.codes, selected_codes)
