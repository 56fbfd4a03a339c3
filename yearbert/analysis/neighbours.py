"""`neighbours`: a term's nearest words by cosine similarity, period by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import MAX_ROWS, AnalysisContext
from yearbert.analysis.ocr_noise import select_clean_words
from yearbert.analysis.result import StudyResult
from yearbert.analysis.vocabulary import to_terms
from yearbert.embeddings.base import MIN_OCCURRENCES, Embedder, EmbeddingKind, TermEmbeddings
from yearbert.embeddings.registry import METHODS, parse_method_name
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.stats.linalg import l2_normalize
from yearbert.storage.cache import Arrays, Artifact
from yearbert.text.periods import Period
from yearbert.text.terms import Term
lazy from yearbert.plotting.neighbours import plot_neighbours

DEFAULT_PERIOD_COUNT = 5
MAX_REUSED_PERIODS = 6  # A static method's finest periods are the default, if they are this few.
MIN_CANDIDATE_OCCURRENCES = 40
MAX_CANDIDATES = 4000

EMBEDDING_KIND_ATTRIBUTE = "embedding_kind"  # In a table's `attrs`, which are cached with it.

_NEIGHBOURS_TABLE = Artifact("neighbours", version=1)
_CANDIDATE_EMBEDDINGS = Artifact("neighbour-candidates", version=1)


class Neighbourhood(NamedTuple):
    """A term and the candidates for its neighbours, embedded in one space.

    Attributes:
        term_embeddings: The term in each period.
        candidates: The view's frequent words, without OCR noise.
        candidate_vectors: (candidates, periods, dimensions), of length 1 or NaN.
        similarities: (periods, candidates). NaN for the term itself, and without an embedding.
    """

    term_embeddings: TermEmbeddings
    candidates: list[Term]
    candidate_vectors: np.ndarray
    similarities: np.ndarray


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NeighbourhoodResult(StudyResult):
    """The base class of the results that are computed from a `Neighbourhood`.

    Attributes:
        term: The term's label.
        method: The name of the method that was requested.
        embedding_kind: What the embeddings were computed from. A method that prefers prompts
            uses occurrences here, because not every candidate is grounded.
    """

    term: str
    method: str
    embedding_kind: EmbeddingKind

    def get_settings(self) -> dict[str, Any]:
        return {"method": self.method, "term": self.term, "basis": self.embedding_kind}

    def _format_subtitle(self) -> str:
        return f"{self._format_corpus_and_years()}. {METHODS[self.method].title}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NeighboursResult(NeighbourhoodResult):
    """A row per period and `neighbour`, nearest first, with its `similarity`.

    A period in which the term has too few occurrences has no rows.
    """

    def plot(self) -> Figure:
        footnote = self._format_footnote(
            "Bars: cosine similarity. Italic: only in the earlier half. Bold: only in the later."
        )
        return plot_neighbours(self.table, self.term, self._format_subtitle(), footnote)


def compute_neighbours(
    context: AnalysisContext, term: str, *, method: str, periods: int | None, limit: int
) -> NeighboursResult:
    """Find a term's nearest words in each period. The table is cached.

    Args:
        context: The text to analyse.
        term: A word, phrase or construction.
        method: The name of one method.
        periods: The number of periods. See `select_periods` for the default.
        limit: The number of neighbours per period.

    Raises:
        UnknownTerm: The term does not occur in the text.
        YearbertError: The term is too rare, a count is out of range, or the method is unknown
            or unavailable.
    """
    method_name = parse_method_name(method)
    [parsed_term] = context.parse_terms(term)
    check_range(format_option("limit"), limit, 1, MAX_ROWS)
    selected_periods = select_periods(context, method_name, periods)

    def compute_table() -> pd.DataFrame:
        embedder = context.get_embedder(method_name)
        neighbourhood = embed_neighbourhood(embedder, parsed_term, selected_periods)
        return _list_nearest_neighbours(neighbourhood, selected_periods, limit)

    key = (parsed_term, selected_periods, limit)
    table = context.get_cached_table(_NEIGHBOURS_TABLE, [method_name], key, compute_table)
    return NeighboursResult(
        table=table,
        provenance=context.get_provenance([method_name]),
        term=parsed_term.label,
        method=method_name,
        embedding_kind=table.attrs.pop(EMBEDDING_KIND_ATTRIBUTE),
    )


def select_periods(
    context: AnalysisContext, method_name: str, period_count: int | None
) -> list[Period]:
    """Split the text into `period_count` periods of about equal size.

    If `period_count` is None, a static method keeps its finest periods if they are few, since
    their models are probably cached. Otherwise it is `DEFAULT_PERIOD_COUNT`.
    """
    if period_count is not None:
        return context.split_into_periods(period_count)
    if not METHODS[method_name].needs_model:
        finest_periods = context.get_embedder(method_name).get_finest_periods()
        if 0 < len(finest_periods) <= MAX_REUSED_PERIODS:
            return finest_periods
    return context.split_into_periods(DEFAULT_PERIOD_COUNT)


def embed_neighbourhood(embedder: Embedder, term: Term, periods: Sequence[Period]) -> Neighbourhood:
    """Embed a term and all candidate neighbours in each of `periods`.

    Raises:
        YearbertError: The term is too rare in every period, or there is no other frequent word.
    """
    embedder = embedder.get_vocabulary_embedder()
    [term_embeddings] = embedder.embed_by_period([term], periods)
    candidates = _select_candidates(embedder, periods) if term_embeddings.valid_mask.any() else []
    if not set(candidates) - {term}:
        raise YearbertError(
            f"There are too few uses to find the neighbours of '{term.label}': a word needs "
            f"{MIN_OCCURRENCES} in a period. Try fewer {format_option('periods')}, or a commoner "
            "term."
        )
    candidate_vectors = _embed_candidates(embedder, candidates, periods)
    similarities = np.vecdot(candidate_vectors, l2_normalize(term_embeddings.by_period)).T
    similarities[:, [candidate == term for candidate in candidates]] = np.nan
    return Neighbourhood(term_embeddings, candidates, candidate_vectors, similarities)


def _select_candidates(embedder: Embedder, periods: Sequence[Period]) -> list[Term]:
    view = embedder.view
    all_years = Period(periods[0].first, periods[-1].last)
    word_ids = select_clean_words(view, [all_years], MIN_CANDIDATE_OCCURRENCES, MAX_CANDIDATES)
    return to_terms(view.corpus, word_ids)


def _embed_candidates(
    embedder: Embedder, candidates: Sequence[Term], periods: Sequence[Period]
) -> np.ndarray:
    """Return unit vectors, (candidates, periods, dimensions). They are cached in float16."""

    def compute_vectors() -> Arrays:
        all_embeddings = embedder.get_subsampled_embedder().embed_by_period(candidates, periods)
        vectors = np.array([embeddings.by_period for embeddings in all_embeddings], np.float32)
        return {"vectors": l2_normalize(vectors).astype(np.float16)}

    key = (embedder.cache_key, list(periods), [candidate.text for candidate in candidates])
    arrays = embedder.view.get_cached_arrays(_CANDIDATE_EMBEDDINGS, key, compute_vectors)
    return arrays["vectors"].astype(np.float32)


def _list_nearest_neighbours(
    neighbourhood: Neighbourhood, periods: Sequence[Period], limit: int
) -> pd.DataFrame:
    term_embeddings = neighbourhood.term_embeddings
    rows = []
    for period_index, period in enumerate(periods):
        similarities = neighbourhood.similarities[period_index]
        nearest_indexes = np.argsort(-similarities, kind="stable")[:limit]  # NaN sorts last.
        rows += [
            {
                **period.to_columns(),
                "neighbour": neighbourhood.candidates[index].label,
                "similarity": round(float(similarities[index]), 6),
                "uses": term_embeddings.occurrence_counts[period_index],
            }
            for index in nearest_indexes.tolist()
            if not np.isnan(similarities[index])
        ]
    table = pd.DataFrame(
        rows, columns=[*periods[0].to_columns(), "neighbour", "similarity", "uses"]
    )
    table.attrs[EMBEDDING_KIND_ATTRIBUTE] = term_embeddings.embedding_kind
    return table
