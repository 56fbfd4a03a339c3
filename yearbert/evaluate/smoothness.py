"""`evaluate smoothness`: do a method's distances follow those of raw co-occurrence counts?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.result import StudyResult
from yearbert.analysis.vocabulary import count_words_by_period, select_frequent_words, to_terms
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder
from yearbert.embeddings.registry import METHODS, parse_method_names
from yearbert.errors import YearbertError
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.stats.sampling import sample_systematic
from yearbert.text.periods import Period
from yearbert.text.terms import Term
lazy from yearbert.plotting.smoothness import plot_smoothness

REFERENCE_METHOD = "ppmi-raw"  # Unweighted co-occurrence counts.
MIN_OCCURRENCES_PER_PERIOD = 30
CANDIDATE_WORD_COUNT = 3000
SAMPLED_WORD_COUNT = 500
MIN_WORD_COUNT = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SmoothnessResult(StudyResult):
    """A row per method: its `smoothness`, and the number of `words` that it could embed."""

    method_names: tuple[str, ...]

    def get_settings(self) -> dict[str, Any]:
        return {"methods": list(self.method_names)}

    def plot(self) -> Figure:
        return plot_smoothness(self.table, self._format_corpus_and_years())


def evaluate_smoothness(
    context: AnalysisContext, *, methods: str | Sequence[str] | None
) -> SmoothnessResult:
    """Score `methods` between the two halves of the text. None selects all that can run.

    Raises:
        YearbertError: A method is unknown or cannot run, or too few words are frequent.
    """
    method_names = parse_method_names(methods) if methods else _list_available_methods(context.view)
    embedders = context.get_embedders(method_names)
    return SmoothnessResult(
        table=score_smoothness(context.view, embedders, context.parse_two_periods(None)),
        provenance=context.get_provenance(method_names),
        method_names=tuple(method_names),
    )


def score_smoothness(
    view: CorpusView, embedders: Mapping[str, Embedder], periods: Sequence[Period]
) -> pd.DataFrame:
    """Correlate each method's distances between two `periods` with the reference method's.

    Returns:
        A row per method, with Spearman's correlation over a sample of frequent words.

    Raises:
        YearbertError: Fewer than `MIN_WORD_COUNT` words are frequent in both periods.
    """
    terms = _sample_frequent_words(view, periods)
    reference_embedder = METHODS[REFERENCE_METHOD].create_embedder(view)
    reference_distances = _compute_distances(reference_embedder, terms, periods)
    rows = []
    for method_name, embedder in embedders.items():
        distances = _compute_distances(embedder, terms, periods)
        smoothness = distances.corr(reference_distances, "spearman")
        rows.append({"method": method_name, "smoothness": smoothness, "words": distances.count()})
    return pd.DataFrame(rows)


def _list_available_methods(view: CorpusView) -> list[str]:
    method_names = parse_method_names("all" if view.store.find_model() else "static")
    if view.corpus.ngrams:
        return [name for name in method_names if not METHODS[name].needs_running_text]
    return method_names


def _sample_frequent_words(view: CorpusView, periods: Sequence[Period]) -> list[Term]:
    min_counts = count_words_by_period(view, periods).min(axis=0)
    candidate_ids = select_frequent_words(
        view.corpus, min_counts, MIN_OCCURRENCES_PER_PERIOD, CANDIDATE_WORD_COUNT
    )
    if len(candidate_ids) < MIN_WORD_COUNT:
        raise YearbertError(
            f"Too few words occur {MIN_OCCURRENCES_PER_PERIOD} times in both halves: "
            f"{len(candidate_ids)}, and {MIN_WORD_COUNT} are needed. Add text."
        )
    return to_terms(view.corpus, sample_systematic(candidate_ids, SAMPLED_WORD_COUNT))


def _compute_distances(
    embedder: Embedder, terms: Sequence[Term], periods: Sequence[Period]
) -> pd.Series:
    embeddings = embedder.get_subsampled_embedder().embed_by_period(terms, periods)
    return pd.Series([float(compute_cosine_distance(*word.by_period)) for word in embeddings])
