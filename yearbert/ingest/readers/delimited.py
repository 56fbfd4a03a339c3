"""CSV, TSV and other delimited text, with recovery from missing and stray quotation marks."""

import csv
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.dates import is_date
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.lines import peek_lines
from yearbert.ingest.readers.tables import (
    HEADER_SEARCH_ROW_COUNT,
    create_header_error,
    create_row_record,
)
from yearbert.ingest.records import MAX_RECORD_CHARACTERS, RecordParseError, Records

_DELIMITERS = "\t,;|"
_MAX_HEADER_LINE_CHARACTERS = 20_000
_BROKEN_FIELD_REASON = "a line after a stray quotation mark in a quoted cell"


class Header(NamedTuple):
    """The header row of a delimited file."""

    line_index: int
    delimiter: str
    names: list[str]


class _Row(NamedTuple):
    """A row's fields. `is_quoted` is true if one after the first was parsed as a quoted field."""

    line_number: int
    fields: list[str]
    is_quoted: bool


def read_delimited(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a delimited file, detecting its delimiter and its header row.

    Raises:
        RecordParseError: No header has a text column and a date column.
    """
    first_lines, lines = peek_lines(file.read_lines(), HEADER_SEARCH_ROW_COUNT)
    header = find_header(first_lines, column_names)
    if header is None:
        raise create_header_error([_guess_header_line(first_lines).strip()])
    yield from parse_delimited_rows(lines, header, file.location, column_names)


def find_header(lines: Sequence[str], column_names: ColumnNames) -> Header | None:
    """Return the first of `lines` that some delimiter splits into a valid header."""
    for line_index, line in enumerate(lines):
        truncated_line = line[:_MAX_HEADER_LINE_CHARACTERS]
        for delimiter in _DELIMITERS:
            reader = csv.reader([truncated_line], delimiter=delimiter, skipinitialspace=True)
            names = next(reader, [])
            if column_names.is_header(names):
                return Header(line_index, delimiter, names)
    return None


def parse_delimited_rows(
    lines: Iterable[str], header: Header, location: str, column_names: ColumnNames
) -> Records:
    """Yield a record for each row below the header.

    Args:
        lines: Every line of the file, including the header and any lines above it.
        header: The result of `find_header`.
        location: The file's name in messages.
        column_names: The user's column names.
    """
    names = list(header.names)
    while not names[-1].strip():
        names.pop()
    columns = column_names.resolve_columns(names)
    is_text_last = columns.text == names[-1]
    is_in_broken_field = False

    for row in _split_rows(lines, header):
        values = create_row_record(names, row.fields)
        # After a stray quotation mark, a line of prose such as "In 1900, all" can resemble a row.
        # The field therefore continues until a line has nothing but a date in the date column.
        if is_in_broken_field and is_date(str(values.get(columns.year_or_date, ""))):
            is_in_broken_field = False

        record: object
        if is_in_broken_field:
            record = RecordParseError(_BROKEN_FIELD_REASON) if values else None
        elif not _has_extra_fields(row, names):
            record = values
        elif is_text_last and not row.is_quoted:
            record = _merge_extra_fields(row, names, header.delimiter)
        else:
            record = RecordParseError("more cells than the header names")
        if record:
            yield record, f"{location}, line {row.line_number}"

        if header.delimiter != "\t" and _has_unparsed_quote(row):
            is_in_broken_field = not row.fields[-1].endswith('"')


def _guess_header_line(lines: Sequence[str]) -> str:
    """Return the first line with a delimiter, or else the first line, to show in a message."""
    for line in lines:
        if any(delimiter in line for delimiter in _DELIMITERS):
            return line
    return lines[0] if lines else ""


def _has_extra_fields(row: _Row, names: Sequence[str]) -> bool:
    return any(field.strip() for field in row.fields[len(names) :])


def _merge_extra_fields(row: _Row, names: Sequence[str], delimiter: str) -> dict[object, object]:
    """Build the record of a row whose last column is text with unquoted delimiters."""
    text_index = len(names) - 1
    text = delimiter.join(row.fields[text_index:])
    return create_row_record(names, [*row.fields[:text_index], text])


def _has_unparsed_quote(row: _Row) -> bool:
    return not row.is_quoted and any(field.startswith('"') for field in row.fields)


def _split_rows(lines: Iterable[str], header: Header) -> Iterator[_Row]:
    """Split the lines below the header into rows, by strict CSV rules where they apply.

    Many TSV files use no quoting, so a quotation mark in one must not merge several rows. When
    strict parsing fails or merges complete rows, the first line is split at every delimiter and
    the others are parsed again.
    """
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    delimiter = header.delimiter
    numbered_lines = itertools.islice(enumerate(lines, start=1), header.line_index + 1, None)
    pushback_lines: deque[tuple[int, str]] = deque()
    consumed_lines: list[tuple[int, str]] = []

    def read_line() -> str | None:
        numbered_line = pushback_lines.popleft() if pushback_lines else next(numbered_lines, None)
        if numbered_line is None:
            return None
        consumed_lines.append(numbered_line)
        return numbered_line[1]

    while True:
        consumed_lines.clear()
        reader = csv.reader(
            iter(read_line, None), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            fields = next(reader)
        except StopIteration:
            return
        except csv.Error:
            fields = None

        line_number, first_line = consumed_lines[0]
        if fields is None or _are_complete_tsv_rows(consumed_lines, header):
            pushback_lines.extendleft(reversed(consumed_lines[1:]))
            yield _Row(line_number, first_line.rstrip("\n").split(delimiter), is_quoted=False)
        else:
            yield _Row(line_number, fields, is_quoted=f'{delimiter}"' in first_line)


def _are_complete_tsv_rows(numbered_lines: Sequence[tuple[int, str]], header: Header) -> bool:
    """Whether there are several lines, and each has as many tab-separated fields as the header."""
    if header.delimiter != "\t" or len(numbered_lines) == 1:
        return False
    return all(line.count("\t") == len(header.names) - 1 for _, line in numbered_lines)
