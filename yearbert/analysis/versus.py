"""`drift` with `versus`: a term's distance from other terms, period by period."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from yearbert.analysis.curves import DECIMAL_DIGITS, DistanceCurve, NullBand, find_reference_index
from yearbert.analysis.significance import SignificanceConfig
from yearbert.embeddings.base import Embedder, PermutationSamples
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.text.terms import Term


def compute_versus_curves(
    method_name: str,
    embedder: Embedder,
    terms: Sequence[Term],
    versus_terms: Sequence[Term],
    reference_year: int | None,
    config: SignificanceConfig,
) -> Iterator[pd.DataFrame]:
    """Yield a table for each pair of a term and a different one of `versus_terms`.

    Args:
        method_name: The value of the column `method`.
        embedder: That method's embedder.
        terms: The terms to follow over time.
        versus_terms: The terms to measure the distance from.
        reference_year: The year in which to fix `versus_terms`. None compares within each period.
        config: The size of the null distribution, and the coverage of its band.
    """
    periods = embedder.get_finest_periods()
    all_terms = list(dict.fromkeys([*terms, *versus_terms]))
    embedder = embedder.get_shared_space_embedder(all_terms)
    embedder.prefit_null(periods)
    embeddings = dict(zip(all_terms, embedder.embed_curves(all_terms), strict=True))
    nulls = {term: embeddings[term].sample_null(config.permutation_count) for term in all_terms}

    pairs = [(term, other) for term in terms for other in versus_terms if other != term]
    for term, other in pairs:
        index = find_reference_index(embeddings[other], periods, reference_year)
        reference_rows = slice(None) if index is None else slice(index, index + 1)
        distances = compute_cosine_distance(
            embeddings[term].by_period, embeddings[other].by_period[reference_rows]
        )
        null_distances = _compute_null_distances(nulls[term], nulls[other], reference_rows)
        occurrence_counts = embeddings[term].occurrence_counts
        table = DistanceCurve(
            term=term,
            method_name=method_name,
            periods=periods,
            embeddings=embeddings[term],
            distances=distances,
            null_band=_compute_null_band(distances, null_distances, occurrence_counts, config),
            reference_label="same years" if index is None else str(periods[index]),
        ).to_table()
        similarities = (1 - table["distance"]).round(DECIMAL_DIGITS)
        yield table.assign(versus=other.label, similarity=similarities)


def _compute_null_distances(
    term_null: PermutationSamples | None,
    other_null: PermutationSamples | None,
    reference_rows: slice,
) -> np.ndarray | None:
    """Return the two terms' distances on permuted dates, (permutations, periods)."""
    if term_null is None or other_null is None:
        return None
    # Both terms draw the same seeded permutations. Reversing one order makes them independent.
    other_permuted = other_null.permuted[::-1, reference_rows]
    return compute_cosine_distance(term_null.permuted, other_permuted)


def _compute_null_band(
    distances: np.ndarray,
    null_distances: np.ndarray | None,
    occurrence_counts: np.ndarray,
    config: SignificanceConfig,
) -> NullBand | None:
    """Return the band of a constant distance: the null's fluctuation around the observed mean."""
    valid_mask = ~np.isnan(distances)
    if null_distances is None or not valid_mask.any():
        return None
    weights = occurrence_counts[valid_mask]
    observed_mean = np.average(distances[valid_mask], weights=weights)
    null_means = np.average(null_distances[:, valid_mask], axis=1, weights=weights)
    residuals = null_distances - null_means[:, None]
    low, high = observed_mean + np.quantile(residuals, config.band_quantiles, axis=0)
    return NullBand(low, high)
