"""`trajectory`: a term's path through a two-dimensional map of its neighbours.

The neighbours are projected by MDS and stay fixed. In each period, the term lies at the mean of
their coordinates, weighted by a softmax of its similarity to them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.neighbours import (
    EMBEDDING_KIND_ATTRIBUTE,
    Neighbourhood,
    NeighbourhoodResult,
    embed_neighbourhood,
    select_periods,
)
from yearbert.analysis.projection import project_to_2d
from yearbert.embeddings.registry import parse_method_name
from yearbert.storage.cache import Artifact
from yearbert.text.periods import Period
from yearbert.text.terms import Term
lazy from yearbert.plotting.trajectory import plot_trajectory

NEIGHBOUR_COUNT = 36  # Divided equally among the periods.
MIN_NEIGHBOURS_PER_PERIOD = 3
INVERSE_TEMPERATURE = 2  # Of the softmax over standardized similarities.
MISSING_NEIGHBOUR_WEIGHT = 1e-9  # For a neighbour that has no embedding in a period.

FRAMES_PER_STEP = 6
KEYFRAME_SECONDS = 1
TRANSITION_FRAME_SECONDS = 0.1

_MIN_SIMILARITY = -1
_TRAJECTORY_TABLE = Artifact("trajectory", version=1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TrajectoryResult(NeighbourhoodResult):
    """A row for the term in each period and for each neighbour, by `kind`, with `x` and `y`.

    A neighbour's years are the period in which it is most similar to the term.
    """

    def plot(self, until: float = math.inf) -> Figure:
        """Return the figure, with only the first `until` steps of the path."""
        footnote = self._format_footnote(
            "Similar words lie close. A word\u2019s colour is the period in which it stood nearest."
        )
        return plot_trajectory(self.table, self._format_subtitle(), footnote, until)

    def plot_frames(self) -> Iterator[tuple[Figure, float]]:
        step_count = (self.table["kind"] == "term").sum() - 1
        for frame_index in range(FRAMES_PER_STEP * step_count + 1):
            is_keyframe = frame_index % FRAMES_PER_STEP == 0
            seconds = KEYFRAME_SECONDS if is_keyframe else TRANSITION_FRAME_SECONDS
            yield self.plot(frame_index / FRAMES_PER_STEP), seconds


def compute_trajectory(
    context: AnalysisContext, term: str, *, method: str, periods: int | None
) -> TrajectoryResult:
    """Map a term's path among its neighbours. The table is cached.

    The arguments and errors are those of `neighbours.compute_neighbours`.
    """
    method_name = parse_method_name(method)
    [parsed_term] = context.parse_terms(term)
    selected_periods = select_periods(context, method_name, periods)

    def compute_table() -> pd.DataFrame:
        embedder = context.get_embedder(method_name)
        neighbourhood = embed_neighbourhood(embedder, parsed_term, selected_periods)
        return _map_neighbourhood(neighbourhood, parsed_term, selected_periods)

    key = (parsed_term, selected_periods)
    table = context.get_cached_table(_TRAJECTORY_TABLE, [method_name], key, compute_table)
    return TrajectoryResult(
        table=table,
        provenance=context.get_provenance([method_name]),
        term=parsed_term.label,
        method=method_name,
        embedding_kind=table.attrs.pop(EMBEDDING_KIND_ATTRIBUTE),
    )


def _map_neighbourhood(
    neighbourhood: Neighbourhood, term: Term, periods: Sequence[Period]
) -> pd.DataFrame:
    term_embeddings = neighbourhood.term_embeddings
    period_indexes = np.flatnonzero(term_embeddings.valid_mask)
    candidate_similarities = neighbourhood.similarities[period_indexes]
    neighbour_indexes = _select_neighbours(candidate_similarities)
    neighbour_coordinates = _project_neighbours(neighbourhood.candidate_vectors[neighbour_indexes])
    # (valid periods, neighbours)
    similarities = np.ma.masked_invalid(candidate_similarities[:, neighbour_indexes])
    term_coordinates = _interpolate_coordinates(similarities, neighbour_coordinates)

    term_rows = [
        {
            "kind": "term",
            "word": term.label,
            "x": x,
            "y": y,
            **periods[period_index].to_columns(),
            "uses": term_embeddings.occurrence_counts[period_index],
        }
        for period_index, (x, y) in zip(period_indexes.tolist(), term_coordinates, strict=True)
    ]
    peak_period_indexes = period_indexes[similarities.argmax(axis=0)]
    neighbour_rows = [
        {
            "kind": "neighbour",
            "word": neighbourhood.candidates[index].label,
            "x": x,
            "y": y,
            **periods[period_index].to_columns(),
            "similarity": float(neighbourhood.similarities[period_index, index]),
        }
        for index, period_index, (x, y) in zip(
            neighbour_indexes, peak_period_indexes, neighbour_coordinates, strict=True
        )
    ]
    table = pd.DataFrame(term_rows + neighbour_rows).round(6)
    table.attrs[EMBEDDING_KIND_ATTRIBUTE] = term_embeddings.embedding_kind
    return table


def _select_neighbours(similarities: np.ndarray) -> np.ndarray:
    """Return the union of each period's nearest candidates, given (periods, candidates)."""
    similarities = np.nan_to_num(similarities, nan=_MIN_SIMILARITY)
    count_per_period = max(MIN_NEIGHBOURS_PER_PERIOD, NEIGHBOUR_COUNT // len(similarities))
    nearest_indexes = np.argsort(-similarities, axis=1, kind="stable")[:, :count_per_period]
    has_embedding = np.take_along_axis(similarities, nearest_indexes, axis=1) > _MIN_SIMILARITY
    return np.unique(nearest_indexes[has_embedding])


def _project_neighbours(vectors: np.ndarray) -> np.ndarray:
    """Project each neighbour's latest embedding: from (neighbours, periods, dimensions) to 2D."""
    latest_vectors = [by_period[~np.isnan(by_period[:, 0])][-1] for by_period in vectors]
    return project_to_2d(np.array(latest_vectors), "mds")


def _interpolate_coordinates(
    similarities: np.ma.MaskedArray, neighbour_coordinates: np.ndarray
) -> np.ndarray:
    """Return the term's coordinates, (periods, 2), given (periods, neighbours) similarities."""
    logits = (similarities - similarities.max(axis=1, keepdims=True)) / (similarities.std() + 1e-6)
    weights = np.ma.filled(np.exp(INVERSE_TEMPERATURE * logits), MISSING_NEIGHBOUR_WEIGHT)
    return weights @ neighbour_coordinates / weights.sum(axis=1, keepdims=True)
