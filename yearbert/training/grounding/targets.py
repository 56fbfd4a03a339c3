"""The targets of grounding: each term's smoothed curve through the occurrence space."""

from dataclasses import dataclass

import numpy as np

from yearbert.modeling.occurrence_space import OccurrenceSpace
from yearbert.modeling.yearly_curves import fit_yearly_curves
from yearbert.stats.linalg import compute_weighted_mean
from yearbert.text.terms import Term
from yearbert.text.timeline import Timeline
from yearbert.training.config import GroundingConfig
from yearbert.training.divergence import require_finite
from yearbert.training.occurrence_encoding import EncodedOccurrences

# However rare a term is, it has no target with fewer encoded occurrences than this.
MIN_ENCODED_OCCURRENCES = 40


@dataclass(frozen=True, eq=False)
class GroundingTargets:
    """Unit vectors for the terms of which enough occurrences were encoded.

    Attributes:
        year_indexes: (years,), indexes into `Timeline.years`, evenly spaced in time coordinates.
        vectors: (terms, 1 + years, dimensions): the undated target, and then one for each year.
    """

    terms: list[Term]
    year_indexes: np.ndarray
    vectors: np.ndarray


def build_grounding_targets(
    occurrences: EncodedOccurrences, space: OccurrenceSpace, config: GroundingConfig, max_count: int
) -> GroundingTargets:
    """Build targets for up to `max_count` terms, the most frequent first.

    Args:
        occurrences: With vectors from `space.project_states`.
        space: Removes the period bias.
        config: Says which terms have enough occurrences.
        max_count: The maximum number of terms.

    Raises:
        DivergenceError: A target is not finite.
    """
    lexicon = occurrences.lexicon
    corpus = lexicon.corpus
    timeline = corpus.timeline
    year_indexes = _select_year_indexes(timeline, config.max_target_years)
    encoded_counts = np.bincount(occurrences.term_ids, minlength=len(lexicon))
    term_ids = _select_term_ids(encoded_counts, lexicon.counts_by_year, config)[:max_count].tolist()

    order = np.argsort(occurrences.term_ids, kind="stable")
    rows_by_term = np.split(order, encoded_counts.cumsum()[:-1])
    targets = np.empty((len(term_ids), 1 + len(year_indexes), space.dimension_count), np.float32)
    for target, term_id in zip(targets, term_ids, strict=True):
        rows = rows_by_term[term_id]
        years = corpus.find_years(occurrences.spans.starts[rows])
        document_ids = corpus.find_documents(occurrences.spans.starts[rows])
        bin_indexes = timeline.find_bin_indexes(years)
        vectors = space.remove_period_bias(occurrences.vectors[rows], bin_indexes)
        [curve] = fit_yearly_curves(vectors, years, document_ids, timeline, timeline.years)
        target[0] = compute_weighted_mean(curve, lexicon.counts_by_year[term_id])
        target[1:] = curve[year_indexes]
    require_finite("grounding_targets", targets)
    return GroundingTargets([lexicon.terms[term_id] for term_id in term_ids], year_indexes, targets)


def _select_year_indexes(timeline: Timeline, max_count: int) -> np.ndarray:
    coordinates = timeline.normalize_years(timeline.years)
    distances = np.abs(coordinates[:, None] - np.linspace(0, 1, max_count))
    return np.unique(distances.argmin(axis=0))


def _select_term_ids(
    encoded_counts: np.ndarray, counts_by_year: np.ndarray, config: GroundingConfig
) -> np.ndarray:
    """Return the terms with enough encoded occurrences, in order of corpus frequency."""
    corpus_counts = counts_by_year.sum(axis=1)
    required_counts = np.clip(
        config.min_target_fraction * corpus_counts,
        MIN_ENCODED_OCCURRENCES,
        config.min_target_occurrences,
    )
    term_ids = np.flatnonzero(encoded_counts >= required_counts)
    return term_ids[np.argsort(-corpus_counts[term_ids], kind="stable")]
