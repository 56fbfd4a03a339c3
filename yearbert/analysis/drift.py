"""`drift`: a term's cosine distance from a reference embedding, period by period.

For each method and term:

1. The embedder gives the term's embedding in each period (`Embedder.embed_curves`).
2. The curve is each embedding's distance from the undated one, or from that of a reference year.
3. Permuting dates among documents gives the curve's null band (`TermEmbeddings.sample_null`).
4. A permutation test (`significance`) decides whether the term has a change point, and
   `change_point` dates it.

A prompt has no dates to permute. Steps 3 and 4 therefore use the term's occurrences, and a model's
test uses a subsample of them, of the same size as for the control words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.agreement import compute_method_agreement
from yearbert.analysis.change_point import find_change_point
from yearbert.analysis.context import AnalysisContext, Names
from yearbert.analysis.curves import DistanceCurve, NullBand, find_reference_index
from yearbert.analysis.result import StudyResult
from yearbert.analysis.significance import SignificanceConfig, SignificanceTest
from yearbert.analysis.versus import compute_versus_curves
from yearbert.embeddings.base import Embedder, PermutationSamples, TermEmbeddings
from yearbert.embeddings.registry import METHODS, parse_method_names
from yearbert.errors import YearbertError, format_option
from yearbert.stats.linalg import compute_cosine_distance, compute_weighted_mean
from yearbert.storage.cache import Artifact
from yearbert.text.periods import Period
from yearbert.text.terms import Term
lazy from yearbert.plotting.drift import plot_drift

CONFIG = SignificanceConfig(permutation_count=99)

_DRIFT_TABLE = Artifact("drift", version=1)


def compute_drift(
    context: AnalysisContext,
    terms: Sequence[str],
    *,
    methods: str | Sequence[str] | None,
    reference: int | None,
    versus: Names | None,
) -> DriftResult:
    """Compute each term's drift curve by each method. The table is cached.

    Args:
        context: The text to analyse.
        terms: Words, phrases or constructions.
        methods: Names of methods or of groups. None selects the model and its baseline.
        reference: The year to measure from. None measures from the undated embedding.
        versus: Other terms to measure from, instead of the term itself.

    Raises:
        UnknownTerm: A term does not occur in the text.
        YearbertError: There is no term, the text has one year only, `reference` lies outside it,
            or a method is unknown or unavailable.
    """
    parsed_terms = context.parse_terms(terms)
    versus_terms = context.parse_terms(versus)
    _check_terms(parsed_terms, versus_terms)
    method_names = parse_method_names(methods or context.get_default_methods())
    _check_years(context.view.year_range, reference)

    def compute_table() -> pd.DataFrame:
        curves: list[pd.DataFrame] = []
        for name, embedder in context.get_embedders(method_names).items():
            if versus_terms:
                curves += compute_versus_curves(
                    name, embedder, parsed_terms, versus_terms, reference, CONFIG
                )
            else:
                curves += compute_drift_curves(name, embedder, parsed_terms, reference, CONFIG)
        return pd.concat(curves, ignore_index=True)

    key = (parsed_terms, versus_terms, reference, CONFIG)
    return DriftResult(
        table=context.get_cached_table(_DRIFT_TABLE, method_names, key, compute_table),
        provenance=context.get_provenance(method_names),
        methods=method_names,
        terms=[term.label for term in parsed_terms],
        versus=[term.label for term in versus_terms],
        reference_year=reference,
    )


def compute_drift_curves(
    method_name: str,
    embedder: Embedder,
    terms: Sequence[Term],
    reference_year: int | None,
    config: SignificanceConfig,
) -> Iterator[pd.DataFrame]:
    """Yield each term's rows of a `DriftResult`, for one method."""
    periods = embedder.get_finest_periods()
    significance_test = SignificanceTest.from_curves(embedder, config)
    embedder.prefit_null(periods)

    for term, embeddings in zip(terms, embedder.embed_curves(terms), strict=True):
        reference_index = find_reference_index(embeddings, periods, reference_year)
        distances = _compute_distances(embeddings, reference_index)
        null = embeddings.sample_null(config.permutation_count) if _has_curve(embeddings) else None

        null_band = None
        p_value = np.nan
        change_year = np.nan
        if null is not None:
            counts = embeddings.occurrence_counts
            null_band = _compute_null_band(distances, null, counts, reference_index, config)
            p_value = _test_change_point(significance_test, term, embeddings, null)
            if p_value < config.level:
                change_year = float(find_change_point(null.observed, counts, periods))

        curve = DistanceCurve(
            term=term,
            method_name=method_name,
            periods=periods,
            embeddings=embeddings,
            distances=distances,
            null_band=null_band,
            reference_label="undated" if reference_index is None else str(periods[reference_index]),
        )
        yield curve.to_table().assign(p=float(f"{p_value:.3g}"), turn=change_year)


def _check_terms(terms: Sequence[Term], versus_terms: Sequence[Term]) -> None:
    if not terms:
        raise YearbertError("Name at least one word or phrase.")
    if versus_terms and len({*terms, *versus_terms}) == 1:
        raise YearbertError(
            f"'{terms[0].label}' cannot be set against itself. "
            f"Name another term with {format_option('versus')}."
        )


def _check_years(year_range: Period, reference_year: int | None) -> None:
    first_year, last_year = year_range
    if reference_year is not None and not first_year <= reference_year <= last_year:
        raise YearbertError(
            f"The reference year must lie in the corpus: {first_year} to {last_year}, "
            f"not {reference_year}."
        )
    if first_year == last_year:
        raise YearbertError(f"The selected text is from {first_year} only. Drift needs two years.")


def _has_curve(embeddings: TermEmbeddings) -> bool:
    """A term with one valid period would lie at distance 0 from itself, and appear stable."""
    return bool(embeddings.valid_mask.sum() > 1)


def _compute_distances(embeddings: TermEmbeddings, reference_index: int | None) -> np.ndarray:
    """Return each period's distance from the reference period, or from the undated embedding."""
    by_period = embeddings.by_period
    if not _has_curve(embeddings):
        return np.full(len(by_period), np.nan)
    reference = embeddings.undated if reference_index is None else by_period[reference_index]
    return compute_cosine_distance(by_period, reference)


def _compute_null_band(
    distances: np.ndarray,
    null: PermutationSamples,
    occurrence_counts: np.ndarray,
    reference_index: int | None,
    config: SignificanceConfig,
) -> NullBand:
    """Return the central quantiles, in each period, of the curves that permuted dates give."""

    def compute_curves(vectors: np.ndarray) -> np.ndarray:
        """Map (..., periods, dimensions) to (..., periods)."""
        if reference_index is None:
            references = compute_weighted_mean(vectors, occurrence_counts)
        else:
            references = vectors[..., reference_index, :]
        return compute_cosine_distance(vectors, references[..., None, :])

    low, high = np.quantile(compute_curves(null.permuted), config.band_quantiles, axis=0)

    # The null is sampled from occurrences, which a prompt's embedding only approximates. Widen the
    # band by the difference between the two curves, on the square-root scale, where a cosine
    # distance is proportional to a Euclidean one.
    errors = distances**0.5 - compute_curves(null.observed) ** 0.5
    rms_error = np.sqrt(np.nanmean(errors**2))
    return NullBand(np.maximum(low**0.5 - rms_error, 0) ** 2, (high**0.5 + rms_error) ** 2)


def _test_change_point(
    significance_test: SignificanceTest,
    term: Term,
    embeddings: TermEmbeddings,
    null: PermutationSamples,
) -> float:
    """Return the p-value of the term's change point, or NaN if it is untestable."""
    if embeddings.embedding_kind == "passages":
        # Smoothing flattens a curve of fewer occurrences, so use the control words' sample size.
        result = significance_test.test_subsample(term)
    else:
        result = significance_test.test_embeddings(embeddings, null)
    return np.nan if result is None else result.p_value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DriftResult(StudyResult):
    """A row per method, term and period.

    The columns are `distance`, its null band from `low` to `high`, the occurrence count `uses`,
    the kind of embedding `basis`, and each curve's `p` and change point `turn`. With `versus`,
    the columns `versus` and `similarity` replace the last two.

    Attributes:
        methods: The names of the methods.
        terms: The labels of the terms.
        versus: The labels of the terms that they were measured from, if any.
        reference_year: The year that was measured from, if any.
    """

    methods: list[str]
    terms: list[str]
    versus: list[str]
    reference_year: int | None

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Spearman's correlation of each two methods' curves, averaged over the terms."""
        return compute_method_agreement(self.table)

    @property
    def notes(self) -> list[str]:
        imported_methods = [name for name in self.methods if METHODS[name].is_imported]
        caveats = [
            ("Read from passages (not grounded)", self._list_ungrounded_terms()),
            ("Too few uses", self._list_empty_curves()),
            (f"No evidence in {self.reference_year}, so measured from", self._moved_references),
            ("Imported, so without a control", imported_methods),
        ]
        notes = [f"{caveat}: {', '.join(items)}." for caveat, items in caveats if items]
        return super().notes + notes

    def get_settings(self) -> dict[str, Any]:
        return {
            "methods": self.methods,
            "reference": self.reference_year,
            "terms": self.terms,
            "versus": self.versus,
        }

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        if len(self.methods) == 1:
            return {}
        return {"agreement": self.agreement.reset_index(names="method")}

    def plot(self) -> Figure:
        subtitle = f"{self._format_corpus_and_years()}. {self._describe_measure()}"
        return plot_drift(self.table, subtitle, self._format_footnote(*self._list_captions()))

    @cached_property
    def _moved_references(self) -> list[str]:
        """The terms with no embedding in the reference year, each with the years used instead."""
        if self.reference_year is None:
            return []
        rows = self.table.dropna(subset="distance")
        labels_without_year = [
            label
            for label in rows["reference"].unique()
            if not Period.parse(label).contains_years(np.array(self.reference_year))
        ]
        rows = rows[rows["reference"].isin(labels_without_year)]
        labels_by_term = rows.groupby("versus" if self.versus else "term", sort=False)["reference"]
        return [f"{term} in {' or '.join(labels.unique())}" for term, labels in labels_by_term]

    def _list_ungrounded_terms(self) -> list[str]:
        # In these cases grounded terms are embedded from their occurrences too.
        if self.provenance.is_filtered or self.versus:
            return []
        prompt_methods = [name for name in self.methods if METHODS[name].prefers_prompts]
        rows = self.table.dropna(subset="distance")
        is_ungrounded = rows["method"].isin(prompt_methods) & (rows["basis"] == "passages")
        return rows.loc[is_ungrounded, "term"].unique().tolist()

    def _list_empty_curves(self) -> list[str]:
        point_counts = self.table.groupby(["method", "term"], sort=False)["distance"].count()
        return [f"{term} ({method})" for method, term in point_counts[point_counts == 0].index]

    def _describe_measure(self) -> str:
        year = self.reference_year
        if self.versus and year is None:
            return "Similarity, year by year"
        if self.versus:
            return f"Similarity to the other\u2019s use in {year}"
        if year is None:
            return "Distance from its use over all years"
        preposition = "nearest to" if self._moved_references else "in"
        return f"Distance from its use {preposition} {year}"

    def _list_captions(self) -> list[str]:
        captions = []
        if self.table["low"].notna().any():
            captions.append(f"Shaded: {1 - CONFIG.level:.0%} of what shuffled dates give.")
        if not self.versus:
            if self.table["turn"].notna().any():
                captions.append(f"Dotted: the sharpest change, where p < {CONFIG.level}.")
            elif self.table["p"].notna().any():
                captions.append("No change here beats both chance and ordinary words.")
        if self.table["distance"].isna().any():
            captions.append("Gaps: too few uses.")
        return captions
