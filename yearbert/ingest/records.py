"""The raw records that readers yield, and their conversion to documents."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from yearbert.corpus.documents import Document
from yearbert.errors import YearbertError
from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.dates import normalize_date, parse_year
from yearbert.ingest.skips import SkipReport

MAX_RECORD_CHARACTERS = 100_000_000

# Pairs of a record and its location, such as "a.csv, line 7". A record is a mapping from column
# names to values, a finished `Document`, or a `RecordParseError` for one that cannot be parsed.
type Records = Iterator[tuple[object, str]]

_PANDAS_MISSING_VALUES = ("nan", "NaT", "<NA>")
# The "p. " of "p. 3", and the ".0" of a page number that a spreadsheet stored as a float.
_PAGE_AFFIXES = re.compile(r"^p(?:age)?\.? ?(?=\d)|\.0$", re.IGNORECASE)


class RecordParseError(Exception):
    """Input that yields no document. A reader raises it to skip a file, or yields it for a record.

    Attributes:
        reason: The key in the skip report. Studies store it, so its wording must not change.
        detail: Text to append to the location in the skip report.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.detail = detail


def create_record_length_error(location: str) -> YearbertError:
    """Build the error for a record at `location` that exceeds `MAX_RECORD_CHARACTERS`."""
    return YearbertError(
        f"{location} is longer than {MAX_RECORD_CHARACTERS:,} characters, the limit for one "
        "record. Put each document on a line or in a file of its own."
    )


def convert_record(
    record: object, location: str, skip_report: SkipReport, column_names: ColumnNames
) -> Document | None:
    """Convert a reader's record to a document.

    Returns:
        The document, or None after adding the reason to `skip_report`.

    Raises:
        YearbertError: The text exceeds `MAX_RECORD_CHARACTERS`.
    """
    if isinstance(record, Document):
        return record
    if isinstance(record, RecordParseError):
        skip_report.add(record.reason, location)
        return None
    try:
        return _parse_document(record, location, column_names)
    except RecordParseError as error:
        skip_report.add(error.reason, location)
        return None


def _parse_document(record: object, location: str, column_names: ColumnNames) -> Document:
    if not isinstance(record, Mapping):
        raise RecordParseError("not a JSON object")
    columns = column_names.resolve_columns(record)

    text = _get_text(record, columns.text)
    if len(text) > MAX_RECORD_CHARACTERS:
        raise create_record_length_error(location)
    date = _get_string(record, columns.date)
    year = _determine_year(_get_string(record, columns.year), date)

    return Document(
        text=_normalize_string(text),
        year=year,
        date=normalize_date(date, year) if date else "",
        source=_get_string(record, columns.source),
        source_location=location,
        state=_get_string(record, columns.state),
        page=_PAGE_AFFIXES.sub("", _get_string(record, columns.page)),
        tags=_get_string(record, columns.tags),
    )


def _get_text(record: Mapping[Any, object], column: str | None) -> str:
    """Return the record's text. A list of strings is joined as paragraphs."""
    text = None if column is None else record[column]
    if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
        text = "\n\n".join(text)
    if not isinstance(text, str) or not text.strip():
        raise RecordParseError("no text")
    return text


def _get_string(record: Mapping[Any, object], column: str | None) -> str:
    """Return a metadata value, or the first of a list of them. A missing value is ""."""
    value = None if column is None else record[column]
    if isinstance(value, list):
        value = value[0] if value else None
    return "" if value is None else _normalize_string(str(value))


def _normalize_string(text: str) -> str:
    if text in _PANDAS_MISSING_VALUES:
        return ""
    # JSON can encode a lone surrogate, which is invalid in UTF-8.
    return text.encode(errors="replace").decode().strip()


def _determine_year(year_text: str, date_text: str) -> int:
    """Return the year on which a record's year and date columns agree."""
    parsed_years = (parse_year(year_text), parse_year(date_text))
    years = {year for year in parsed_years if year is not None}
    if len(years) > 1:
        raise RecordParseError("year and date disagree")
    if not years:
        raise RecordParseError("unreadable year" if year_text or date_text else "no year")
    return years.pop()
