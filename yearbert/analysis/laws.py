"""`laws`: regress the rate of change on frequency and polysemy (Hamilton et al., 2016).

The same regression on permuted dates shows how much of each effect is sampling noise
(Dubossarsky et al., 2017).
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import AnalysisContext
from yearbert.analysis.frequency_trends import PER_MILLION
from yearbert.analysis.polysemy import compute_polysemy
from yearbert.analysis.result import StudyResult
from yearbert.analysis.vocabulary import (
    count_words_by_period,
    embed_vocabulary,
    select_frequent_words,
    select_vocabulary_periods,
    to_terms,
)
from yearbert.analysis.vocabulary_method import VocabularyMethod
from yearbert.embeddings.base import Embedder
from yearbert.embeddings.static.cooccurrence import CONTEXT_VOCABULARY_SIZE
from yearbert.embeddings.static.time_slices import TimeSlicedCorpus
from yearbert.errors import YearbertError, format_option
from yearbert.stats.linalg import compute_cosine_distance
from yearbert.stats.regression import fit_random_intercept_model
lazy from yearbert.plotting.laws import plot_laws

MIN_OCCURRENCES_PER_PERIOD = 20
MAX_WORDS = 2000
MIN_OBSERVATIONS = 30
PERIOD_COUNT = 5  # For a method that resolves single years.
BIN_COUNT = 10

PREDICTOR_COLUMNS = {"conformity": "frequency", "innovation": "polysemy"}  # By law.
RESPONSE_COLUMNS = {"true": "change", "shuffled": "shuffled"}  # By kind of dates.
_TABLE_COLUMNS = ["word", "year", *RESPONSE_COLUMNS.values(), *PREDICTOR_COLUMNS.values()]
_CAPTION = "Dots: means of like words. A law is real only as far as it beats shuffled dates."


class LawEstimate(NamedTuple):
    """The coefficient of one law's predictor, on "true" or on "shuffled" `dates`."""

    law: str
    dates: str
    coefficient: float
    standard_error: float

    def to_json(self) -> dict[str, Any]:
        """Return one item of the result's JSON."""
        return {
            "law": self.law,
            "dates": self.dates,
            "coefficient": self.coefficient,
            "error": self.standard_error,
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LawsResult(StudyResult):
    """A row per `word` and period: its `frequency`, `polysemy` and `change` to the next period.

    `shuffled` is the change on permuted dates.

    Attributes:
        bin_means: For each `law` and decile of its predictor, the mean `value` of the predictor,
            `change` and `shuffled`.
    """

    method: VocabularyMethod
    estimates: list[LawEstimate]
    bin_means: pd.DataFrame

    @property
    def fits(self) -> pd.DataFrame:
        """A row for each of `estimates`: `law`, `dates`, `coefficient` and its standard `error`."""
        return pd.DataFrame(self.to_json())

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self.method.notes]

    def to_json(self) -> list[dict[str, Any]]:
        return [estimate.to_json() for estimate in self.estimates]

    def get_settings(self) -> dict[str, Any]:
        return {"method": self.method.name, "fits": self.to_json()}

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        return {"bands": self.bin_means}

    def plot(self) -> Figure:
        subtitle = f"{self._format_corpus_and_years()}. {self.method.entry.title}"
        return plot_laws(self.bin_means, self.fits, subtitle, self._format_footnote(_CAPTION))


def compute_laws(context: AnalysisContext, *, method: str) -> LawsResult:
    """Fit the laws of conformity and innovation to the changes that `method` measures.

    Raises:
        YearbertError: `method` has no null distribution, or too few words are frequent
            in every period.
    """
    vocabulary_method = VocabularyMethod.parse(method)
    _require_null_distribution(vocabulary_method)
    embedder = context.get_embedder(vocabulary_method.name).get_subsampled_embedder()
    table = _measure_changes(embedder)
    if len(table) < MIN_OBSERVATIONS:
        raise YearbertError(
            f"The laws need {MIN_OBSERVATIONS} words with {MIN_OCCURRENCES_PER_PERIOD} uses in "
            f"every period, and only {len(table)} changes could be measured. Add text, or choose "
            f"another {format_option('method')}."
        )
    return LawsResult(
        table=table,
        provenance=context.get_provenance([vocabulary_method.name]),
        method=vocabulary_method,
        estimates=_fit_laws(table),
        bin_means=_compute_bin_means(table),
    )


def _require_null_distribution(method: VocabularyMethod) -> None:
    if method.entry.is_imported:
        reason = "its vectors were trained on text that the study does not have"
    elif not method.entry.measures_change:
        reason = "it embeds prompts that were never trained to reflect the dated text"
    else:
        return
    raise YearbertError(
        f"`laws` compares true dates with shuffled ones, and the method {method.name} has no such "
        f"control: {reason}. Use {format_option('method', 'sgns')} or "
        f"{format_option('method', 'passages')}."
    )


def _measure_changes(embedder: Embedder) -> pd.DataFrame:
    """Return the table of a `LawsResult`."""
    view = embedder.view
    periods = select_vocabulary_periods(embedder, PERIOD_COUNT)
    counts = count_words_by_period(view, periods)  # (periods, vocabulary)
    word_ids = select_frequent_words(
        view.corpus, counts.min(axis=0), MIN_OCCURRENCES_PER_PERIOD, MAX_WORDS
    )
    word_ids = word_ids[word_ids < CONTEXT_VOCABULARY_SIZE]  # Only these are in the PPMI graph.

    # The predictors of a change are taken in its earlier period: (periods - 1, words).
    earlier_periods = periods[:-1]
    frequencies = PER_MILLION * counts[:-1, word_ids] / counts[:-1].sum(axis=1, keepdims=True)
    slices = TimeSlicedCorpus(view, periods)
    polysemies = np.array(
        [compute_polysemy(slices.get_cooccurrences(period), word_ids) for period in earlier_periods]
    )

    embedder.prefit_null(periods)
    terms = to_terms(view.corpus, word_ids)
    years = [period.middle_year for period in earlier_periods]
    rows: list[tuple[Any, ...]] = []
    for index, embeddings in enumerate(embed_vocabulary(embedder, terms, periods)):
        # An untestable null describes other vectors than `by_period`, and is no control for it.
        null = embeddings.sample_null(1) if embeddings.is_testable else None
        if null is None:
            continue
        word_rows = zip(
            years,
            _compute_step_distances(embeddings.by_period),
            _compute_step_distances(null.permuted[0]),
            frequencies[:, index],
            polysemies[:, index],
            strict=True,
        )
        rows += [(terms[index].label, *row) for row in word_rows]

    table = pd.DataFrame(rows, columns=_TABLE_COLUMNS)
    # The regression takes logarithms, which rules out zeros and NaN.
    positive_mask = (table[["change", "shuffled", "polysemy"]] > 0).all(axis=1)
    return table[positive_mask].reset_index(drop=True)


def _compute_step_distances(vectors: np.ndarray) -> np.ndarray:
    """Return the cosine distance from each period's vector to the next."""
    return compute_cosine_distance(vectors[1:], vectors[:-1])


def _fit_laws(table: pd.DataFrame) -> list[LawEstimate]:
    """Regress standardized log change, with a fixed effect per period and a random one per word."""
    log_predictors = np.log(table[list(PREDICTOR_COLUMNS.values())].to_numpy(float))
    period_indicators = pd.get_dummies(table["year"]).to_numpy(float)
    design = np.hstack([log_predictors, period_indicators])
    word_indexes, _ = pd.factorize(table["word"])

    estimates = []
    for dates, column in RESPONSE_COLUMNS.items():
        log_changes = np.log(table[column].to_numpy(float))
        responses = (log_changes - log_changes.mean()) / log_changes.std()
        fit = fit_random_intercept_model(responses, design, word_indexes)
        for index, law in enumerate(PREDICTOR_COLUMNS):
            coefficient = float(fit.coefficients[index])
            standard_error = float(fit.standard_errors[index])
            estimates.append(LawEstimate(law, dates, coefficient, standard_error))
    return estimates


def _compute_bin_means(table: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for law, column in PREDICTOR_COLUMNS.items():
        bins = pd.qcut(table[column], BIN_COUNT, duplicates="drop")
        values = table.assign(value=table[column])[["value", *RESPONSE_COLUMNS.values()]]
        tables.append(values.groupby(bins).mean().assign(law=law))
    return pd.concat(tables, ignore_index=True)
