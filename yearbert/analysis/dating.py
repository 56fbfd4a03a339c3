"""`date`: estimate the year of a text, with a calibrated 80% interval."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.context import MODEL_METHODS, AnalysisContext
from yearbert.analysis.result import StudyResult
from yearbert.corpus.view import CorpusView
from yearbert.storage.cache import Arrays, Artifact
lazy from yearbert.modeling.occurrence_encoder import OccurrenceEncoder
lazy from yearbert.modeling.year_prediction import (
    Calibration,
    calibrate_intervals,
    find_interval,
    predict_year_probabilities,
)
lazy from yearbert.plotting.dating import plot_date

MIN_RELIABLE_DOCUMENTS = 20
MAX_QUOTED_CHARACTERS = 300
# The mode is reported beside the median if it differs by more than both of these.
MIN_MODE_OFFSET_YEARS = 2
MIN_MODE_OFFSET_INTERVAL_FRACTION = 1 / 3

_DATING_TABLE = Artifact("dating-table", version=1)
_CALIBRATION = Artifact("dating-calibration", version=1)
_ESTIMATE_ATTRIBUTE = "estimate"


@dataclass(frozen=True, kw_only=True)
class DateEstimate:
    """A text's year, and the model's accuracy on held-out excerpts.

    Attributes:
        year: The median of the predicted distribution.
        low: The first year of the 80% interval.
        high: Its last year.
        coverage: The fraction of held-out excerpts whose interval contains the true year.
        mean_error_years: Their mean absolute error.
        baseline_error_years: The same for always predicting the corpus's median year.
        excerpt_count: The number of held-out excerpts.
        document_count: The number of documents that they come from.
    """

    year: int
    low: int
    high: int
    coverage: float
    mean_error_years: float
    baseline_error_years: float
    excerpt_count: int
    document_count: int

    def to_json(self) -> dict[str, Any]:
        """Return the document that `date --json` prints."""
        return {
            "year": self.year,
            "low": self.low,
            "high": self.high,
            "coverage": self.coverage,
            "error_years": self.mean_error_years,
            "median_year_error_years": self.baseline_error_years,
            "held_out_excerpts": self.excerpt_count,
            "held_out_documents": self.document_count,
        }


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DatingResult(StudyResult):
    """An estimated `year` between `low` and `high`. The table has each year's `probability`.

    Attributes:
        text: The start of the dated text.
    """

    text: str
    estimate: DateEstimate

    @property
    def year(self) -> int:
        return self.estimate.year

    @property
    def low(self) -> int:
        return self.estimate.low

    @property
    def high(self) -> int:
        return self.estimate.high

    def __repr__(self) -> str:
        mode_year = int(self.table["year"].iloc[self.table["probability"].argmax()])
        interval_length = self.high - self.low
        min_offset = max(MIN_MODE_OFFSET_YEARS, interval_length * MIN_MODE_OFFSET_INTERVAL_FRACTION)
        years = str(self.year)
        if abs(mode_year - self.year) > min_offset:
            years += f" or {mode_year}"
        return f"About {years} (80% interval: {self.low} to {self.high})"

    @property
    def notes(self) -> list[str]:
        estimate = self.estimate
        accuracy_note = (
            f"On {estimate.excerpt_count:,} held-out excerpts the interval held the true year "
            f"{estimate.coverage:.0%} of the time. The mean error was {estimate.mean_error_years} "
            f"years, against {estimate.baseline_error_years} for always guessing the median year."
        )
        if estimate.document_count < MIN_RELIABLE_DOCUMENTS:
            accuracy_note += (
                f" They come from only {estimate.document_count} documents, so these figures are "
                "rough."
            )
        if self.provenance.is_filtered:
            accuracy_note += " They are for the whole corpus, and not for the chosen years."
        return [*super().notes, accuracy_note]

    def to_json(self) -> dict[str, Any]:
        return self.estimate.to_json()

    def get_settings(self) -> dict[str, Any]:
        return {"text": self.text, "estimate": self.estimate.to_json()}

    def plot(self) -> Figure:
        quotation = f"\u201c{self.text}\u201d"
        footnote = self._format_footnote(f"{self._format_corpus_and_years()}.")
        return plot_date(self.table, (self.low, self.high), repr(self), quotation, footnote)


def compute_dating(context: AnalysisContext, text: str) -> DatingResult:
    """Estimate in which of the view's years `text` was written.

    Args:
        context: A view that is filtered by years at most.
        text: A sentence or more. A long text is sampled.

    Raises:
        YearbertError: `text` has no word, the view is filtered by source or state, or the study
            has no model.
    """
    context.require_all_sources("`date`")
    table = context.get_cached_table(
        _DATING_TABLE, MODEL_METHODS, text, lambda: _build_dating_table(context.view, text)
    )
    estimate = DateEstimate(**table.attrs.pop(_ESTIMATE_ATTRIBUTE))
    return DatingResult(
        table=table,
        provenance=context.get_provenance(MODEL_METHODS),
        text=" ".join(text[:MAX_QUOTED_CHARACTERS].split()),
        estimate=estimate,
    )


def _build_dating_table(view: CorpusView, text: str) -> pd.DataFrame:
    """Return the result's table, with the estimate in its `attrs` so that it is cached."""
    encoder = OccurrenceEncoder(view)
    timeline_probabilities = predict_year_probabilities(encoder, text)
    calibration = _get_calibration(encoder)

    in_view = view.year_range.contains_years(view.corpus.timeline.years)
    years = view.corpus.timeline.years[in_view]
    unnormalized = timeline_probabilities[in_view]
    probabilities = unnormalized.astype(float) / unnormalized.sum()
    low, median, high = years[find_interval(probabilities, calibration.tail_probability)].tolist()
    estimate = DateEstimate(
        year=median,
        low=low,
        high=high,
        coverage=round(calibration.coverage, 3),
        mean_error_years=round(calibration.mean_error_years, 1),
        baseline_error_years=round(calibration.baseline_error_years, 1),
        excerpt_count=calibration.excerpt_count,
        document_count=calibration.document_count,
    )
    table = pd.DataFrame({"year": years, "probability": probabilities})
    table.attrs[_ESTIMATE_ATTRIBUTE] = asdict(estimate)
    return table


def _get_calibration(encoder: OccurrenceEncoder) -> Calibration:
    """The calibration is for the whole corpus, so all views share one cache entry."""

    def compute_calibration() -> Arrays:
        fields = calibrate_intervals(encoder)._asdict()
        return {name: np.array(value) for name, value in fields.items()}

    unfiltered_view = CorpusView(encoder.view.store, encoder.view.corpus)
    arrays = unfiltered_view.get_cached_arrays(_CALIBRATION, encoder.manifest, compute_calibration)
    return Calibration(**{name: array.item() for name, array in arrays.items()})
