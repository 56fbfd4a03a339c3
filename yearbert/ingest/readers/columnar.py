"""Parquet, and the Arrow files that `datasets` saves."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.tables import create_header_error
from yearbert.ingest.records import Records

PARQUET_BATCH_SIZE = 256
_PARQUET_BUFFER_BYTES = 2**20


def read_parquet(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a Parquet file in batches, loading only the columns that a document uses.

    Raises:
        RecordParseError: There is no text column or no date column.
        EOFError: The file is truncated or corrupt.
    """
    with file.open_seekable() as stream, _translate_arrow_errors():
        parquet_file = pq.ParquetFile(stream, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False)
        header = parquet_file.schema_arrow.names
        _check_header(header, column_names)
        columns = column_names.resolve_columns(header)
        batches = parquet_file.iter_batches(PARQUET_BATCH_SIZE, columns=columns.names)
        yield from _read_batches(batches, file)


def read_arrow(file: InputFile, column_names: ColumnNames) -> Records:
    """Read a file in the Arrow IPC streaming format. It raises what `read_parquet` raises."""
    with file.open_seekable() as stream, _translate_arrow_errors():
        batches = pa.ipc.open_stream(stream)
        _check_header(batches.schema.names, column_names)
        yield from _read_batches(batches, file)


def _check_header(header: list[str], column_names: ColumnNames) -> None:
    if not column_names.is_header(header):
        raise create_header_error(header)


def _read_batches(batches: Iterable[pa.RecordBatch], file: InputFile) -> Records:
    row_numbers = itertools.count(1)
    for batch in batches:
        file.decompression_limit.consume_bytes(batch.nbytes)
        for record in batch.to_pylist():
            yield record, f"{file.location}, row {next(row_numbers)}"


@contextmanager
def _translate_arrow_errors() -> Iterator[None]:
    """Convert pyarrow errors to `EOFError`, so that the file is reported as damaged."""
    try:
        yield
    except pa.ArrowException, OSError:
        raise EOFError from None
