"""The queries that the page can send. A new view gets an entry in `QUERIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from yearbert.analysis.atlas import AtlasResult
from yearbert.analysis.changes import ChangesResult
from yearbert.analysis.drift import DriftResult
from yearbert.analysis.fill import FillResult
from yearbert.analysis.neighbours import NeighboursResult
from yearbert.analysis.passages import PassagesResult
from yearbert.analysis.result import Result, to_records
from yearbert.analysis.senses import SensesResult
from yearbert.embeddings.registry import METHODS
from yearbert.study import Study
from yearbert.text.terms import Term

MAX_PARAMETER_LENGTH = 500
MAX_TERMS = 12
MAX_PASSAGES = 8
MAX_CHANGES = 50
DEFAULT_ATLAS_METHOD = "structured"

type JsonObject = dict[str, Any]


class QueryParameters(BaseModel):
    """The query string of a request. No parameter names a file."""

    model_config = ConfigDict(frozen=True, str_max_length=MAX_PARAMETER_LENGTH)

    terms: tuple[str, ...] = Field(default=(), alias="term", max_length=MAX_TERMS)
    methods: tuple[str, ...] = Field(default=(), alias="method", max_length=len(METHODS))
    years: str | None = None
    text: str = ""
    theme: str = "light"

    @property
    def first_term(self) -> str:
        return self.terms[0] if self.terms else ""


def serialize_result(result: Result) -> JsonObject:
    """Return the keys that the response to every query has."""
    return {"rows": to_records(result.table), "about": result.get_metadata(), "notes": result.notes}


@dataclass(frozen=True)
class Query[R: Result]:
    """One endpoint of the API.

    Attributes:
        run: Calls the study. Its result is cached.
        serialize: Converts the result to the JSON response.
        select_years: If set, `run` ignores the parameter `years`, and this applies it to the
            cached result.
    """

    run: Callable[[Study, QueryParameters], R]
    serialize: Callable[[R], JsonObject] = serialize_result
    select_years: Callable[[R, str], R] | None = None


def _run_drift(study: Study, parameters: QueryParameters) -> DriftResult:
    return study.drift(parameters.terms, methods=_get_methods(study, parameters))


def _run_passages(study: Study, parameters: QueryParameters) -> PassagesResult:
    return study.passages(parameters.first_term, years=parameters.years, limit=MAX_PASSAGES)


def _run_neighbours(study: Study, parameters: QueryParameters) -> NeighboursResult:
    return study.neighbours(parameters.first_term, method=_get_methods(study, parameters)[0])


def _run_senses(study: Study, parameters: QueryParameters) -> SensesResult:
    return study.senses(parameters.first_term)


def _run_fill(study: Study, parameters: QueryParameters) -> FillResult:
    return study.fill(parameters.text)


def _run_atlas(study: Study, parameters: QueryParameters) -> AtlasResult:
    return study.atlas(method=parameters.methods[0] if parameters.methods else DEFAULT_ATLAS_METHOD)


def _run_changes(study: Study, parameters: QueryParameters) -> ChangesResult:
    return study.changes(method=_get_methods(study, parameters)[0]).limit_rows(MAX_CHANGES)


def _get_methods(study: Study, parameters: QueryParameters) -> list[str]:
    return list(parameters.methods) or study.get_default_methods()


def _serialize_drift(result: DriftResult) -> JsonObject:
    extra_tables = {name: to_records(table) for name, table in result.get_extra_tables().items()}
    return serialize_result(result) | extra_tables


def _serialize_passages(result: PassagesResult) -> JsonObject:
    return serialize_result(result) | {"rows": _mark_term(result.table, "text", result.term)}


def _serialize_senses(result: SensesResult) -> JsonObject:
    return serialize_result(result) | {"rows": _mark_term(result.table, "example", result.term)}


def _serialize_atlas(result: AtlasResult) -> JsonObject:
    return serialize_result(result) | {"shares": result.shares.round(2).to_dict("split")}


def _mark_term(table: pd.DataFrame, text_column: str, term_label: str) -> list[JsonObject]:
    """Return the rows with the key `marked`: the text, split at the term's occurrences."""
    term = Term.parse(term_label)
    return [
        row | {"marked": term.split_at_occurrences(row[text_column])} for row in to_records(table)
    ]


# By the last segment of the URL.
QUERIES: dict[str, Query[Any]] = {
    "drift": Query(_run_drift, _serialize_drift),
    "passages": Query(_run_passages, _serialize_passages),
    "neighbours": Query(_run_neighbours),
    "senses": Query(_run_senses, _serialize_senses),
    "fill": Query(_run_fill),
    "atlas": Query(_run_atlas, _serialize_atlas, select_years=AtlasResult.select_period),
    "changes": Query(_run_changes),
}
