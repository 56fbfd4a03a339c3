"""Excel workbooks."""

import itertools
import zipfile
from collections.abc import Sequence
from typing import IO, Any

lazy import openpyxl

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.input_file import DecompressionLimit, InputFile
from yearbert.ingest.readers.tables import (
    HEADER_SEARCH_ROW_COUNT,
    create_header_error,
    create_row_record,
)
from yearbert.ingest.records import RecordParseError, Records


def read_excel(file: InputFile, column_names: ColumnNames) -> Records:
    """Read every worksheet that has a header.

    Raises:
        RecordParseError: The file is not a workbook, or no worksheet has a header.
    """
    with file.open_seekable() as stream:
        workbook = _load_workbook(stream, file.decompression_limit)
        has_header = False
        widest_row: Sequence[object] = ()  # The likeliest header, for the error message.

        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some programs write incorrect dimensions.
            rows = enumerate(sheet.iter_rows(values_only=True), start=1)
            for _, header in itertools.islice(rows, HEADER_SEARCH_ROW_COUNT):
                widest_row = max(widest_row, header, key=_count_values)
                if not column_names.is_header(header):
                    continue
                has_header = True
                for row_number, values in rows:
                    record = create_row_record(header, map(_unescape_value, values))
                    if record:
                        yield record, f"{file.location}, sheet {sheet.title}, row {row_number}"

        if not has_header:
            raise create_header_error(widest_row)


def _load_workbook(stream: IO[bytes], limit: DecompressionLimit) -> Any:
    # A workbook is a ZIP archive, which openpyxl would decompress without a limit.
    with zipfile.ZipFile(stream) as archive:
        limit.consume_bytes(sum(member.file_size for member in archive.infolist()))
    try:
        return openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except KeyError, OSError, SyntaxError, ValueError:
        raise RecordParseError("not an Excel workbook") from None


def _count_values(row: Sequence[object]) -> int:
    return sum(value is not None for value in row)


def _unescape_value(value: object) -> object:
    # Excel escapes control characters, such as a carriage return as _x000D_.
    return openpyxl.utils.escape.unescape(value) if isinstance(value, str) else value
