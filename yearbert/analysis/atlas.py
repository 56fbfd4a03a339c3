"""`atlas`: a t-SNE map of the vocabulary, coloured by each word's frequency trend."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.frequency_trends import MIN_TREND_OCCURRENCES, YearSlices
from yearbert.analysis.projection import project_to_2d
from yearbert.analysis.result import StudyResult
from yearbert.analysis.trend_neighbours import (
    TrendCluster,
    TrendCorrelations,
    assign_clusters,
    correlate_trends,
    find_nearest_neighbours,
    find_opposing_pairs,
    summarize_clusters,
)
from yearbert.analysis.vocabulary import (
    count_words_by_period,
    embed_vocabulary,
    select_frequent_words,
    select_vocabulary_periods,
    to_terms,
)
from yearbert.analysis.vocabulary_method import VocabularyMethod
from yearbert.corpus.view import CorpusView
from yearbert.embeddings.base import Embedder
from yearbert.errors import YearbertError, check_range, format_option
from yearbert.stats.linalg import l2_normalize
from yearbert.storage.cache import Artifact
from yearbert.text.periods import Period, Years
lazy from yearbert.plotting.atlas import plot_atlas

COLOUR_COLUMNS = ("slope", "curvature")
COLOUR_LIMIT_QUANTILE = 0.9
MIN_WORDS = 10
MAX_WORDS = 30_000
EMBEDDING_PERIOD_COUNT = 2  # For a method that resolves single years.
FRAME_SECONDS = 0.6

_NEIGHBOURS = Artifact("atlas-neighbours", version=1)
_LAYOUT = Artifact("atlas-layout", version=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AtlasResult(StudyResult):
    """A row per `word`: its trends, `x`, `y`, nearest `neighbour`, `island` and `per_million`.

    Attributes:
        colour: The column that colours the words.
        period: The years that `per_million` refers to.
        shares: Occurrences per million words, with a row per word and a column per time slice.
        correlated_word_count: The number of words behind the correlations, mapped or not.
        permuted_correlations: The correlations of trends that were fitted to permuted dates.
        opposing_pairs: Near neighbours, of which the first falls fast and the second does not.
    """

    method: VocabularyMethod
    slices: YearSlices
    colour: str
    period: Period
    shares: pd.DataFrame
    correlated_word_count: int
    correlations: TrendCorrelations
    permuted_correlations: TrendCorrelations
    clusters: list[TrendCluster]
    opposing_pairs: list[tuple[str, str]]

    @property
    def islands(self) -> pd.DataFrame:
        """A row for each of `clusters`."""
        return pd.DataFrame([cluster.to_json() for cluster in self.clusters])

    @property
    def opposing(self) -> pd.DataFrame:
        """A row for each of `opposing_pairs`."""
        return pd.DataFrame(self.opposing_pairs, columns=["falling", "rising"])

    @property
    def colour_limit(self) -> float:
        """The absolute value of `colour` at which the colour scale saturates."""
        magnitudes = self.table[self.colour].fillna(0).abs()
        return float(magnitudes.quantile(COLOUR_LIMIT_QUANTILE)) or 1.0

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self.method.notes]

    def select_period(self, years: Years) -> Self:
        """Return the same map, with `per_million` over the time slices that overlap `years`.

        Raises:
            YearbertError: No slice overlaps `years`.
        """
        period = Period.parse(years)
        first_years, last_years = np.array(self.slices.periods).T
        overlap_mask = (first_years <= period.last) & (last_years >= period.first)
        if not overlap_mask.any():
            raise YearbertError(f"There is no text from {period}.")
        word_counts = self.slices.word_counts[overlap_mask]
        per_million = self.shares.loc[:, overlap_mask].to_numpy() @ word_counts / word_counts.sum()
        return replace(
            self,
            table=self.table.assign(per_million=per_million),
            period=Period(int(first_years[overlap_mask][0]), int(last_years[overlap_mask][-1])),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "neighbour_correlation": self.correlations.slope,
            "curvature_correlation": self.correlations.curvature,
            "shuffled_neighbour_correlation": self.permuted_correlations.slope,
            "shuffled_curvature_correlation": self.permuted_correlations.curvature,
            "correlated_words": self.correlated_word_count,
            "slice_words": self.slices.word_counts.tolist(),
            "opposing": [list(pair) for pair in self.opposing_pairs],
            "islands": [cluster.to_json() for cluster in self.clusters],
        }

    def get_settings(self) -> dict[str, Any]:
        return {
            "method": self.method.name,
            "slice_years": self.slices.slice_years,
            "colour": self.colour,
            "findings": self.to_json(),
            "reach": self.colour_limit,
            "period": str(self.period),
        }

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        return {"shares": self.shares}

    def plot(self) -> Figure:
        subtitle = f"{self._format_corpus_and_years()}. Sized by use in {self.period}"
        caption = f"{len(self.table):,} words, placed by likeness. {self.method.entry.title}."
        colour_scale = (self.colour, self.colour_limit)
        footnote = self._format_footnote(caption)
        return plot_atlas(self.table, self.islands, colour_scale, subtitle, footnote)

    def plot_frames(self) -> Iterator[tuple[Figure, float]]:
        for period in self.slices.periods:
            yield self.select_period(period).plot(), FRAME_SECONDS


def compute_atlas(
    context: AnalysisContext,
    *,
    method: str,
    words: int | None,
    slice_years: int | None,
    period: Years | None,
    colour: str,
) -> AtlasResult:
    """Map the most frequent words, and relate their frequency trends to their neighbours'.

    Args:
        context: The text to map.
        method: The embedding method.
        words: The number of mapped words. None selects the method's default.
        slice_years: The length of a time slice. None selects decades.
        period: The years whose frequencies size the words. None selects all.
        colour: One of `COLOUR_COLUMNS`.

    Raises:
        YearbertError: An argument is invalid, or too few words are frequent enough.
    """
    view = context.view
    vocabulary_method = VocabularyMethod.parse(method)
    slices = YearSlices.from_view(view, slice_years)
    colour = colour.lower()
    if colour not in COLOUR_COLUMNS:
        raise YearbertError(f"An atlas is coloured by slope or curvature, not by '{colour}'.")
    mapped_count = vocabulary_method.default_word_count if words is None else words
    check_range(format_option("words"), mapped_count, MIN_WORDS, MAX_WORDS)
    sizing_period = context.parse_period(period)

    # Static vectors cost nothing per word, so the correlations also take unmapped words.
    embedded_count = mapped_count if vocabulary_method.entry.needs_model else MAX_WORDS
    embedder = context.get_embedder(vocabulary_method.name).get_subsampled_embedder()
    counts = count_words_by_period(view, slices.periods)  # (slices, vocabulary)
    word_ids, vectors = _embed_frequent_words(embedder, counts.sum(axis=0), embedded_count)

    trends = slices.fit_trends(counts[:, word_ids].T).to_table()
    trends.insert(0, "word", [view.corpus.vocabulary[word_id] for word_id in word_ids])
    permuted_counts = count_words_by_period(view.permute_dates(slices.periods), slices.periods)
    permuted_trends = slices.fit_trends(permuted_counts[:, word_ids].T).to_table()
    neighbour_rows = _apply_cached(view, _NEIGHBOURS, find_nearest_neighbours, vectors)

    table, opposing_pairs = _map_words(view, trends[:mapped_count], vectors[:mapped_count])
    per_million = slices.compute_per_million(counts[:, word_ids[:mapped_count]].T)
    result = AtlasResult(
        table=table,
        provenance=context.get_provenance([vocabulary_method.name]),
        method=vocabulary_method,
        slices=slices,
        colour=colour,
        period=view.year_range,
        shares=pd.DataFrame(per_million, table["word"], list(map(str, slices.periods))),
        correlated_word_count=len(word_ids),
        correlations=correlate_trends(trends, neighbour_rows),
        permuted_correlations=correlate_trends(permuted_trends, neighbour_rows),
        clusters=summarize_clusters(table),
        opposing_pairs=opposing_pairs,
    )
    return result.select_period(sizing_period)


def _embed_frequent_words(
    embedder: Embedder, word_counts: np.ndarray, max_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids and undated unit vectors of the frequent words that have an embedding."""
    corpus = embedder.view.corpus
    word_ids = select_frequent_words(corpus, word_counts, MIN_TREND_OCCURRENCES, max_count)
    _check_word_count(len(word_ids))
    periods = select_vocabulary_periods(embedder, EMBEDDING_PERIOD_COUNT)
    embeddings = embed_vocabulary(embedder, to_terms(corpus, word_ids), periods)
    vectors = l2_normalize(np.array([word.undated for word in embeddings], np.float32))
    valid_mask = vectors.any(axis=1)
    _check_word_count(int(valid_mask.sum()))
    return word_ids[valid_mask], vectors[valid_mask]


def _check_word_count(word_count: int) -> None:
    if word_count < MIN_WORDS:
        raise YearbertError(
            f"An atlas needs {MIN_WORDS} words of {MIN_TREND_OCCURRENCES} uses, and there are "
            f"{word_count}. Add text."
        )


def _map_words(
    view: CorpusView, trends: pd.DataFrame, vectors: np.ndarray
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """Return `trends` with coordinates, neighbours and clusters, and the opposing pairs."""
    # One layout of the undated vectors serves all periods, so that an animation stays still.
    coordinates = _apply_cached(view, _LAYOUT, lambda rows: project_to_2d(rows, "tsne"), vectors)
    neighbour_rows = _apply_cached(view, _NEIGHBOURS, find_nearest_neighbours, vectors)
    words = trends["word"].to_numpy()
    table = trends.assign(
        x=coordinates[:, 0],
        y=coordinates[:, 1],
        neighbour=words[neighbour_rows[:, 0]],
        island=assign_clusters(coordinates, trends["slope"]),
    )
    row_pairs = find_opposing_pairs(trends["slope"].to_numpy(), vectors, neighbour_rows)
    return table, [(words[falling], words[rising]) for falling, rising in row_pairs]


def _apply_cached(
    view: CorpusView,
    artifact: Artifact,
    function: Callable[[np.ndarray], np.ndarray],
    vectors: np.ndarray,
) -> np.ndarray:
    """Return `function(vectors)`, cached under the digest of `vectors`."""
    digest = hashlib.sha256(vectors.data).hexdigest()
    return view.get_cached_arrays(artifact, digest, lambda: {"result": function(vectors)})["result"]
