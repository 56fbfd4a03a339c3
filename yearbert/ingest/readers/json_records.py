"""JSON Lines and JSON: arrays of records, API responses, pandas exports and newswire."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from yearbert.errors import YearbertError
from yearbert.ingest.columns import ColumnNames, ResolvedColumns
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.american_stories import is_scan, parse_articles
from yearbert.ingest.readers.json_values import get_first_object, parse_json
from yearbert.ingest.readers.lines import load_lines, peek_lines
from yearbert.ingest.records import MAX_RECORD_CHARACTERS, RecordParseError, Records

MAX_JSON_CHARACTERS = 1_000_000_000  # For a single JSON value, which is parsed in memory.
_MAX_NESTING_DEPTH = 4
_DETECTION_LINE_COUNT = 5
# A file that fails to parse as one value is JSON Lines if one of this many lines is an object.
_FALLBACK_LINE_COUNT = 1000
_BYTE_ORDER_MARK_AND_WHITESPACE = b"\xef\xbb\xbf \r\n\t"


def read_json(file: InputFile, column_names: ColumnNames) -> Records:
    """Read JSON Lines or a single JSON value, detected by content and not by suffix.

    Raises:
        RecordParseError: The file is neither.
        YearbertError: A value or a line exceeds its size limit.
    """
    # An array is often saved as one line, which can be longer than any record.
    is_array = file.peek_bytes().lstrip(_BYTE_ORDER_MARK_AND_WHITESPACE).startswith(b"[")
    max_line_characters = MAX_JSON_CHARACTERS if is_array else MAX_RECORD_CHARACTERS
    lines = file.read_lines(max_line_characters=max_line_characters)
    first_lines, lines = peek_lines(lines, _DETECTION_LINE_COUNT)

    if _starts_multiline_value(first_lines):
        yield from _read_multiline_value(lines, file, column_names)
    else:
        yield from _read_json_lines(lines, file, column_names)


def _starts_multiline_value(lines: list[str]) -> bool:
    first_line = next((line.strip() for line in lines if line.strip()), "")
    return first_line.startswith(("[", "{")) and parse_json(first_line) is None


def _read_multiline_value(
    lines: Iterable[str], file: InputFile, column_names: ColumnNames
) -> Records:
    limit_error = YearbertError(
        f"{file.location} is one JSON value of more than {MAX_JSON_CHARACTERS:,} characters. "
        "Save it as JSON Lines."
    )
    all_lines = load_lines(lines, MAX_JSON_CHARACTERS, limit_error)
    value = parse_json("".join(all_lines))
    if value is not None:
        del all_lines  # Frees up to `MAX_JSON_CHARACTERS` while the records are consumed.
        records = _extract_records(value, file.path.name, column_names)
        for record_number, record in enumerate(records, start=1):
            yield record, f"{file.location}, record {record_number}"
    elif any(isinstance(parse_json(line), dict) for line in all_lines[:_FALLBACK_LINE_COUNT]):
        # JSON Lines with a malformed first line, or a truncated array with a record per line.
        yield from _read_json_lines(all_lines, file, column_names)
    else:
        raise RecordParseError("JSON that is cut short or malformed")


def _read_json_lines(lines: Iterable[str], file: InputFile, column_names: ColumnNames) -> Records:
    for line_number, line in enumerate(lines, start=1):
        if line.strip() in ("", "[", "]"):
            continue
        for record in _extract_records(parse_json(line), file.path.name, column_names):
            yield record, f"{file.location}, line {line_number}"


def _extract_records(
    value: object, file_name: str, column_names: ColumnNames, depth: int = 0
) -> Iterator[object]:
    """Yield the records in a JSON value: itself, its items, or those that it wraps."""
    can_descend = depth < _MAX_NESTING_DEPTH
    if isinstance(value, list) and can_descend:
        for item in value:
            yield from _extract_records(item, file_name, column_names, depth + 1)
        return
    if not isinstance(value, dict):
        yield value
        return
    if is_scan(value):
        for article in parse_articles(value, file_name):
            yield article.to_record()
        return

    columns = column_names.resolve_columns(value)
    if columns.text is not None or columns.year_or_date is not None:
        yield from _extract_rows(value, columns)
        return
    wrapped_values = _find_wrapped_values(value)
    if wrapped_values and can_descend:
        yield from _extract_records(wrapped_values, file_name, column_names, depth + 1)
    else:
        yield value


def _extract_rows(value: dict[Any, Any], columns: ResolvedColumns) -> Iterator[dict[str, object]]:
    """Yield the rows of a column-oriented table, or else `value` as a single record."""
    texts = value.get(columns.text)
    dates = value.get(columns.year_or_date)
    if isinstance(texts, dict) and isinstance(dates, dict):
        # {column: {row label: value}}, the default of `DataFrame.to_json`.
        dict_columns = {name: column for name, column in value.items() if isinstance(column, dict)}
        for row_label in texts:
            yield {name: column.get(row_label) for name, column in dict_columns.items()}
    elif isinstance(texts, list) and isinstance(dates, list) and len(texts) == len(dates):
        # {column: [value]}
        list_columns = {name: column for name, column in value.items() if isinstance(column, list)}
        for row in itertools.zip_longest(*list_columns.values()):
            yield dict(zip(list_columns, row, strict=True))
    else:
        # The newswire dataset nests an article's source and state.
        yield get_first_object(value.get("newspaper_metadata")) | value


def _find_wrapped_values(wrapper: dict[str, object]) -> list[object]:
    """Return the arrays of objects in `wrapper` or, if it has none, its nested objects."""
    containers = [value for value in wrapper.values() if get_first_object(value)]
    arrays: list[object] = [value for value in containers if isinstance(value, list)]
    return arrays or containers
