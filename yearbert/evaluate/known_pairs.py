"""`evaluate pairs`: score methods on term pairs that are known to have converged or diverged."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext, PathLike
from yearbert.analysis.result import StudyResult, to_records
from yearbert.embeddings.base import Embedder
from yearbert.embeddings.registry import parse_method_names
from yearbert.evaluate.pair_lists import KnownPair, read_known_pairs
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.stats.permutation import SIGNIFICANCE_LEVEL, compute_p_value
lazy from yearbert.plotting.known_pairs import plot_pairs

DEFAULT_METHODS = ("yearbert", "sgns")
PERMUTATION_COUNT = 99
_YEARS_PER_CENTURY = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KnownPairsResult(StudyResult):
    """A row per method and pair: the `rise` in similarity per century, its `p`, and `correct`."""

    method_names: tuple[str, ...]

    @property
    def summary(self) -> pd.DataFrame:
        """Per method: the number of scored pairs, and the fractions correct and significant."""
        correct = self.table["correct"].astype(float)  # NaN for a pair without a trend.
        significant = correct * (self.table["p"] < SIGNIFICANCE_LEVEL)
        outcomes = self.table.assign(correct=correct, significant=significant)
        return outcomes.groupby("method", sort=False, as_index=False).agg(
            pairs=("correct", "count"),
            correct=("correct", "mean"),
            significant=("significant", "mean"),
        )

    def to_json(self) -> object:
        return {"methods": to_records(self.summary), "pairs": to_records(self.table)}

    def get_settings(self) -> dict[str, Any]:
        return {"methods": list(self.method_names)}

    def plot(self) -> Figure:
        return plot_pairs(self.summary, self._format_corpus_and_years())


class _Trend(NamedTuple):
    """The slope of a pair's cosine similarity per century, and its p-value. Either may be NaN."""

    slope: float = np.nan
    p_value: float = np.nan


def evaluate_known_pairs(
    context: AnalysisContext, path: PathLike, *, methods: str | Sequence[str] | None
) -> KnownPairsResult:
    """Test whether each pair in the file at `path` moves in its known direction.

    Raises:
        YearbertError: The file is invalid, or a method is unknown or cannot run.
    """
    pairs = read_known_pairs(Path(path))
    method_names = parse_method_names(methods or DEFAULT_METHODS)
    rows = []
    for method_name, embedder in context.get_embedders(method_names).items():
        for pair in pairs:
            trend = _estimate_trend(embedder, pair)
            is_correct = None if np.isnan(trend.slope) else (trend.slope > 0) == pair.is_converging
            rows.append(
                {
                    "method": method_name,
                    "term": pair.term.label,
                    "other": pair.other_term.label,
                    "direction": "towards" if pair.is_converging else "away",
                    "rise": trend.slope,
                    "p": trend.p_value,
                    "correct": is_correct,
                }
            )
    return KnownPairsResult(
        table=pd.DataFrame(rows),
        provenance=context.get_provenance(method_names),
        method_names=tuple(method_names),
    )


def _estimate_trend(embedder: Embedder, pair: KnownPair) -> _Trend:
    """Fit a line to the pair's similarity, and test its slope against permuted dates."""
    terms = [pair.term, pair.other_term]
    if not all(embedder.view.search_term(term).size for term in terms):
        return _Trend()
    periods = embedder.get_finest_periods()
    shared_embedder = embedder.get_shared_space_embedder(terms)
    shared_embedder.prefit_null(periods)
    first, second = shared_embedder.embed_curves(terms)

    last_years = np.array([period.last for period in periods])
    period_mask = first.valid_mask & second.valid_mask & (last_years >= (pair.first_year or 0))
    if period_mask.sum() < 2:
        return _Trend()
    years = np.array([period.middle_year for period in periods])[period_mask]

    def fit_slope(first_vectors: np.ndarray, second_vectors: np.ndarray) -> np.ndarray:
        """Map embeddings, (..., periods, dimensions), to the slope of their similarity, (...)."""
        distances = compute_cosine_distance(first_vectors, second_vectors)[..., period_mask]
        distance_slope, _ = np.polyfit(years, distances.T, deg=1)
        return -_YEARS_PER_CENTURY * distance_slope

    slope = float(fit_slope(first.by_period, second.by_period))
    first_null = first.sample_null(PERMUTATION_COUNT)
    second_null = second.sample_null(PERMUTATION_COUNT)
    if first_null is None or second_null is None or not first.is_testable:
        return _Trend(slope)
    # The terms use the same seeded permutations, so reversing one list decorrelates them.
    null_slopes = fit_slope(first_null.permuted, second_null.permuted[::-1])
    observed_slope = float(fit_slope(first_null.observed, second_null.observed))
    sign = 1 if pair.is_converging else -1
    return _Trend(slope, compute_p_value(sign * observed_slope, sign * null_slopes))
