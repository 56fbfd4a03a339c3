"""`senses`: word sense induction by k-means on a term's occurrence embeddings."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure
lazy from sklearn.cluster import KMeans
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.metrics import silhouette_score

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.passages import rank_by_centroid_similarity
from yearbert.analysis.result import StudyResult
from yearbert.corpus.corpus import Corpus
from yearbert.corpus.documents import Document
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import MIN_OCCURRENCES, Embedder, OccurrenceEmbeddings
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.storage.cache import Artifact
from yearbert.text.periods import Period, find_period_indexes, split_by_occurrences
from yearbert.text.terms import Term
lazy from yearbert.corpus.excerpts import read_excerpts
lazy from yearbert.plotting.senses import plot_senses

METHOD_NAME = "passages"

MIN_SENSES = 2
MAX_SENSES = 5
MIN_TERM_OCCURRENCES = 3 * MIN_OCCURRENCES
SAMPLE_SIZE = 2000
KMEANS_RESTARTS = 5

# The default periods follow the term's occurrences.
MIN_PERIODS = 2
MAX_DEFAULT_PERIODS = 8
OCCURRENCES_PER_PERIOD = 25

KEYWORD_COUNT = 3
KEYWORD_WINDOW = 6
STOPWORD_TOKEN_FRACTION = 0.45
MIN_ASCII_KEYWORD_LENGTH = 3
MIN_NON_ASCII_KEYWORD_BYTES = 4  # In UTF-8: two Cyrillic letters, or two Han characters.

_SENSES_TABLE = Artifact("senses", version=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SensesResult(StudyResult):
    """A row per `sense` and period: its keywords as `name`, its `share`, and an `example`.

    Senses are numbered by their mean year. `share` is NaN in a period with too few occurrences.
    """

    term: str

    def get_settings(self) -> dict[str, Any]:
        return {"term": self.term}

    def plot(self) -> Figure:
        footnote = self._format_footnote(
            "A sense is a cluster of like passages, named by the words that set it apart."
        )
        return plot_senses(self.table, self.term, self._format_corpus_and_years(), footnote)


def compute_senses(
    context: AnalysisContext, term: str, *, count: int | None, periods: int | None
) -> SensesResult:
    """Cluster a term's occurrences, and estimate each cluster's fraction by period. Cached.

    Args:
        context: The text to analyse.
        term: A word, phrase or construction.
        count: The number of senses. None selects it by the silhouette score.
        periods: The number of periods of about equal text. None splits by the term's occurrences.

    Raises:
        UnknownTerm: The term does not occur in the text.
        YearbertError: The term is too rare, a count is out of range, or there is no model.
    """
    context.require_running_text("`senses`")
    [parsed_term] = context.parse_terms(term)
    if periods is None:
        selected_periods = _select_default_periods(context.view, parsed_term)
    else:
        selected_periods = context.split_into_periods(periods)
    if count is not None:
        check_range(format_option("count"), count, MIN_SENSES, MAX_SENSES)

    def compute_table() -> pd.DataFrame:
        embedder = context.get_embedder(METHOD_NAME)
        return _induce_senses(embedder, parsed_term, selected_periods, count)

    key = (parsed_term, selected_periods, count)
    return SensesResult(
        table=context.get_cached_table(_SENSES_TABLE, [METHOD_NAME], key, compute_table),
        provenance=context.get_provenance([METHOD_NAME]),
        term=parsed_term.label,
    )


def _select_default_periods(view: CorpusView, term: Term) -> list[Period]:
    """Split by the term's occurrences, since periods of equal text may miss a rare term."""
    yearly_counts = view.corpus.count_by_year(view.find_occurrences(term))
    period_count = int(yearly_counts.sum()) // OCCURRENCES_PER_PERIOD
    period_count = min(MAX_DEFAULT_PERIODS, max(MIN_PERIODS, period_count))
    return split_by_occurrences(view.corpus.timeline.years, yearly_counts, period_count)


def _induce_senses(
    embedder: Embedder, term: Term, periods: Sequence[Period], sense_count: int | None
) -> pd.DataFrame:
    view = embedder.view
    corpus = view.corpus
    occurrences = view.find_occurrences(term)
    if occurrences.size < MIN_TERM_OCCURRENCES:
        raise YearbertError(
            f"'{term.label}' has {occurrences.size} uses, and senses need {MIN_TERM_OCCURRENCES}. "
            "Read them all with `yearbert passages`."
        )
    sample = embedder.occurrence_embedder.embed_occurrences(occurrences, SAMPLE_SIZE)
    labels = _cluster_occurrences(sample.vectors, sense_count)

    all_years = corpus.find_years(occurrences.starts)
    period_counts = np.bincount(find_period_indexes(periods, all_years), minlength=len(periods))
    sample_years = corpus.find_years(sample.spans.starts)
    sample_periods = find_period_indexes(periods, sample_years)
    weights = _compute_sampling_weights(corpus, sample_years, all_years)

    def estimate_fraction(sense_mask: np.ndarray, period_index: int) -> float:
        in_period = sample_periods == period_index
        if period_counts[period_index] < MIN_OCCURRENCES or not in_period.any():
            return np.nan
        return np.average(sense_mask[in_period], weights=weights[in_period])

    sense_masks = [labels == label for label in np.unique(labels)]
    sense_masks.sort(key=lambda mask: sample_years[mask].mean())
    rows = []
    for sense_number, sense_mask in enumerate(sense_masks, start=1):
        keywords = _extract_keywords(corpus, term, sample, sense_mask)
        example = _read_typical_excerpt(view, sample, sense_mask)
        rows += [
            {
                "sense": sense_number,
                "name": ", ".join(keywords),
                **period.to_columns(),
                "share": estimate_fraction(sense_mask, period_index),
                "uses": period_counts[period_index],
                "example": example.text,
                "example_year": example.year,
                "example_source": example.source,
            }
            for period_index, period in enumerate(periods)
        ]
    return pd.DataFrame(rows)


def _cluster_occurrences(vectors: np.ndarray, cluster_count: int | None) -> np.ndarray:
    """Return k-means labels. Without `cluster_count`, k maximizes the silhouette score."""
    if cluster_count is not None:
        return _run_kmeans(vectors, cluster_count)

    def score_clustering(labels: np.ndarray) -> float:
        return silhouette_score(vectors, labels) if len(np.unique(labels)) > 1 else 0.0

    max_count = min(MAX_SENSES, len(vectors) // MIN_OCCURRENCES)
    clusterings = [_run_kmeans(vectors, count) for count in range(MIN_SENSES, max_count + 1)]
    return max(clusterings, key=score_clustering)


def _run_kmeans(vectors: np.ndarray, cluster_count: int) -> np.ndarray:
    # Duplicate passages can leave fewer distinct points than clusters, which is harmless.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(cluster_count, n_init=KMEANS_RESTARTS, random_state=0).fit_predict(vectors)


def _compute_sampling_weights(
    corpus: Corpus, sample_years: np.ndarray, all_years: np.ndarray
) -> np.ndarray:
    """Return inverse inclusion probabilities: the sample is stratified by time bin."""
    sample_bins = corpus.timeline.find_bin_indexes(sample_years)
    population_sizes = np.bincount(corpus.timeline.find_bin_indexes(all_years))
    sample_sizes = np.bincount(sample_bins)
    return population_sizes[sample_bins] / sample_sizes[sample_bins]


def _read_typical_excerpt(
    view: CorpusView, sample: OccurrenceEmbeddings, sense_mask: np.ndarray
) -> Document:
    cluster = OccurrenceEmbeddings(sample.spans.take(sense_mask), sample.vectors[sense_mask])
    top_index = rank_by_centroid_similarity(view.corpus, cluster)[:1]
    excerpt_indexes = view.corpus.find_excerpt_indexes(cluster.spans.starts[top_index])
    [excerpt] = read_excerpts(view.store, excerpt_indexes)
    return excerpt


def _extract_keywords(
    corpus: Corpus, term: Term, sample: OccurrenceEmbeddings, sense_mask: np.ndarray
) -> list[str]:
    """Return the context words most overrepresented in a sense, by smoothed Pearson residual."""
    context_ids = corpus.get_context_ids(sample.spans, KEYWORD_WINDOW)
    stopword_cutoff = corpus.count_top_words(STOPWORD_TOKEN_FRACTION)
    is_content_word = context_ids > stopword_cutoff
    word_ids, total_counts = np.unique(context_ids[is_content_word], return_counts=True)
    sense_ids = context_ids[is_content_word & sense_mask[:, None]]
    observed_counts = np.bincount(word_ids.searchsorted(sense_ids), minlength=len(word_ids))

    expected_counts = total_counts * sense_mask.mean()
    residuals = (observed_counts - expected_counts) / np.sqrt(expected_counts + 1)
    ranking = np.argsort(-residuals, kind="stable")
    ranked_ids = word_ids[ranking][observed_counts[ranking] > 0]
    words = (corpus.vocabulary[word_id] for word_id in ranked_ids)
    keywords = [word for word in words if word not in term.words and _is_informative_word(word)]
    return keywords[:KEYWORD_COUNT]


def _is_informative_word(word: str) -> bool:
    min_bytes = MIN_ASCII_KEYWORD_LENGTH if word.isascii() else MIN_NON_ASCII_KEYWORD_BYTES
    return word.isalpha() and len(word.encode()) >= min_bytes
