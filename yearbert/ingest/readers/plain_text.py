"""Text files, dated by their paths, and detection of the other formats that are saved as .txt."""

import re
from collections.abc import Iterable

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.dates import parse_path_date
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.chronicling_america import MISSING_TEXT_PLACEHOLDER, parse_page_path
from yearbert.ingest.readers.coha import is_coha_file, read_coha
from yearbert.ingest.readers.delimited import find_header, parse_delimited_rows
from yearbert.ingest.readers.google_ngrams import (
    is_ngram_file,
    parse_ngram_counts,
    parse_total_counts,
)
from yearbert.ingest.readers.json_records import read_json
from yearbert.ingest.readers.lines import load_lines, peek_lines
from yearbert.ingest.records import (
    MAX_RECORD_CHARACTERS,
    RecordParseError,
    Records,
    create_record_length_error,
)

NOT_TEXT_REASON = "not a kind of file that holds text"
_NO_DATE_REASON = "no date in the file's name or folders, or several; name it like 1893-05-01.txt"

_DETECTION_LINE_COUNT = 5
_JSON_OBJECT_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_BINARY_SIGNATURES = (
    b"%PDF",
    b"PK\3\4",  # ZIP, and so .docx
    b"\xff\xd8",  # JPEG
    b"\x89PNG",
    b"\xd0\xcf\x11\xe0",  # OLE: .doc and .xls
)
# Old text files are padded with a few null bytes. A binary file has runs of them throughout.
_NULL_RUN = b"\0\0\0"
_MIN_TEXT_BYTES_PER_NULL_RUN = 30


def read_plain_text(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a text file as one document, unless it is COHA, JSON, a table or ngram counts.

    Raises:
        RecordParseError: The file is binary, or its path has no date.
    """
    if is_coha_file(file):
        yield from read_coha(file)
    elif _JSON_OBJECT_START.match(file.peek_bytes()):
        yield from read_json(file, column_names)
    elif _is_binary(file.peek_bytes()):
        raise RecordParseError(NOT_TEXT_REASON)
    else:
        yield from _read_text_lines(file, column_names)


def _is_binary(first_bytes: bytes) -> bool:
    if first_bytes.startswith(_BINARY_SIGNATURES):
        return True
    return first_bytes.count(_NULL_RUN) * _MIN_TEXT_BYTES_PER_NULL_RUN > len(first_bytes)


def _read_text_lines(file: InputFile, column_names: ColumnNames) -> Records:
    first_lines, lines = peek_lines(file.read_lines(), _DETECTION_LINE_COUNT)
    header = find_header(first_lines, column_names)
    if header:
        yield from parse_delimited_rows(lines, header, file.location, column_names)
    elif "totalcounts" in file.path.name:
        yield from parse_total_counts(lines, file.location)
    elif is_ngram_file(first_lines):
        yield from parse_ngram_counts(lines, file.location)
    else:
        yield _create_record(lines, file), file.location


def _create_record(lines: Iterable[str], file: InputFile) -> dict[str, object]:
    date = parse_path_date(file.path.parts)
    if date is None:
        raise RecordParseError(_NO_DATE_REASON)
    limit_error = create_record_length_error(file.location)
    text = "".join(load_lines(lines, MAX_RECORD_CHARACTERS, limit_error))
    if text.strip() == MISSING_TEXT_PLACEHOLDER:
        text = ""
    return {**parse_page_path(file.path), "date": date, "text": text}
