"""Column resolution: which of a record's columns holds the text, the date and the metadata."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

from yearbert.errors import YearbertError, format_option

_MAX_NAME_CHARACTERS = 100

# The default column names of each field, normalized and in order of priority.
_TEXT_NAMES = (
    "text fulltext cleanedarticle articletext pagetext ocrtext ocreng ocr rawtext content "
    "contents body bodytext article transcript transcription speech passage excerpt sentence"
)
_YEAR_NAMES = "year publicationyear pubyear yearpublished yr"
_DATE_NAMES = (
    "date publicationdate pubdate datepublished issuedate dateissued publisheddate published "
    "datetime datefrom dates"
)
_SOURCE_NAMES = (
    "source newspapername newspapertitle newspaper publication paper journal partoftitle title lccn"
)
_STATE_NAMES = "state newspaperstate locationstate"
_PAGE_NAMES = "page pagenumber pageno sequence seq"
_TAG_NAMES = "wordtags"


class ResolvedColumns(NamedTuple):
    """The column that holds each field, as the record spells it, or None if there is none."""

    text: str | None
    year: str | None
    date: str | None
    source: str | None
    state: str | None
    page: str | None
    tags: str | None

    @property
    def year_or_date(self) -> str | None:
        return self.date if self.year is None else self.year

    @property
    def names(self) -> list[str]:
        """The columns that were resolved, in the order of the fields."""
        return [name for name in self if name is not None]


@dataclass(frozen=True)
class ColumnNames:
    """The column names that the user specified. A record without one falls back on the defaults.

    Matching ignores letter case, spaces and punctuation.
    """

    text: str | None = None
    date: str | None = None
    source: str | None = None
    state: str | None = None
    page: str | None = None

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, str | None]) -> Self:
        """Build from the `columns` argument of `Study.prepare`.

        Raises:
            YearbertError: A key of `mapping` is not a field.
        """
        fields = cls().to_mapping()
        for field in mapping:
            if field not in fields:
                raise YearbertError(
                    f"{format_option('columns')} takes {', '.join(fields)}, and not '{field}'."
                )
        return cls(**mapping)

    def to_mapping(self) -> dict[str, str | None]:
        """Return the specified name of each field, or None."""
        return {
            "text": self.text,
            "date": self.date,
            "source": self.source,
            "state": self.state,
            "page": self.page,
        }

    def resolve_columns(self, header: Iterable[object]) -> ResolvedColumns:
        """Match each field to a name in `header`: a table's header row or a record's keys."""
        return _resolve_columns(self, tuple(header))

    def is_header(self, row: Iterable[object]) -> bool:
        """Whether `row` names a text column, and a year or date column."""
        columns = self.resolve_columns(row)
        return columns.text is not None and columns.year_or_date is not None


def find_missing_columns(
    names_by_field: Mapping[str, str], header: Iterable[object]
) -> dict[str, str]:
    """Return the items of `names_by_field` whose name is not in `header`."""
    normalized_header = set(map(_normalize_name, header))
    return {
        field: name
        for field, name in names_by_field.items()
        if _normalize_name(name) not in normalized_header
    }


@lru_cache(maxsize=256)
def _resolve_columns(column_names: ColumnNames, header: tuple[Any, ...]) -> ResolvedColumns:
    # Reversed, so that the first of two columns with the same normalized name takes priority.
    columns_by_name = {_normalize_name(column): column for column in reversed(header)}

    def find_column(specified_name: str | None, default_names: str = "") -> str | None:
        candidates = default_names.split()
        if specified_name:
            candidates.insert(0, _normalize_name(specified_name))
        matches = (columns_by_name[name] for name in candidates if name in columns_by_name)
        return next(matches, None)

    # A date column that the user specified overrides any year column.
    has_specified_date = find_column(column_names.date) is not None
    return ResolvedColumns(
        text=find_column(column_names.text, _TEXT_NAMES),
        year=None if has_specified_date else find_column(None, _YEAR_NAMES),
        date=find_column(column_names.date, _DATE_NAMES),
        source=find_column(column_names.source, _SOURCE_NAMES),
        state=find_column(column_names.state, _STATE_NAMES),
        page=find_column(column_names.page, _PAGE_NAMES),
        tags=find_column(None, _TAG_NAMES),
    )


def _normalize_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)[:_MAX_NAME_CHARACTERS].lower())
