"""Headers and rows, as the tabular readers share them."""

from collections.abc import Iterable, Sequence

from yearbert.ingest.records import RecordParseError

HEADER_SEARCH_ROW_COUNT = 30  # A header can be preceded by a title and notes.
_MAX_HEADER_CHARACTERS = 200
# A stored key of the skip report, so its flags do not go through `format_option`.
_NO_HEADER_REASON = "no columns for text and date; name them with --text-column and --date-column"


def create_row_record(header: Sequence[object], values: Iterable[object]) -> dict[object, object]:
    """Map column names to a row's values. Of two columns with one name, the first is used.

    Returns:
        The record, which is empty if the row is blank or repeats the header.
    """
    record: dict[object, object] = {}
    for name, value in zip(header, values, strict=False):
        record.setdefault(name, value)
    has_data = any(
        value is not None and str(value).strip() and value != name for name, value in record.items()
    )
    return record if has_data else {}


def format_header(header: Iterable[object]) -> str:
    """List column names for a message, truncated to a readable length."""
    names = ", ".join(str(name) for name in header if name is not None)
    return names[:_MAX_HEADER_CHARACTERS]


def create_header_error(header: Iterable[object]) -> RecordParseError:
    """Build the error for a table whose `header` lacks a text column or a date column."""
    return RecordParseError(_NO_HEADER_REASON, f"which has: {format_header(header)}")
