"""The reader for each file suffix.

To add a format, write a module in this package with a function of the type `Reader`, and list
its suffixes in `READERS_BY_SUFFIX`. Compression, archives, column matching and date parsing are
handled outside the reader.

Three kinds of input are dispatched elsewhere. `plain_text.py` detects the formats that are saved
as .txt by their content. `inputs.py` routes dataset names to `hub.py`, and .xml to `alto.py`,
which keeps state across files.
"""

import re
from collections.abc import Callable

from yearbert.ingest.columns import ColumnNames
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.columnar import read_arrow, read_parquet
from yearbert.ingest.readers.conllu import read_conllu
from yearbert.ingest.readers.delimited import read_delimited
from yearbert.ingest.readers.excel import read_excel
from yearbert.ingest.readers.json_records import read_json
from yearbert.ingest.readers.plain_text import NOT_TEXT_REASON, read_plain_text
from yearbert.ingest.readers.vrt import read_vrt
from yearbert.ingest.records import RecordParseError, Records

# A reader yields the records of one open file, and raises `RecordParseError` to skip the file.
type Reader = Callable[[InputFile, ColumnNames], Records]

READERS_BY_SUFFIX: dict[str, Reader] = {
    ".json": read_json,
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".tab": read_delimited,
    ".xlsx": read_excel,
    ".xlsm": read_excel,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".arrow": read_arrow,
    ".conllu": read_conllu,
    ".vrt": read_vrt,
    ".vert": read_vrt,
    ".txt": read_plain_text,
    ".text": read_plain_text,
}

# Google Books Ngrams files have no suffix.
_NGRAM_FILE_NAME = re.compile(r"^googlebooks-|^\d-\d+-of-\d+$|^totalcounts-")


def select_reader(file: InputFile, is_explicit_input: bool) -> Reader:
    """Return the reader for `file`.

    Args:
        file: The file to read.
        is_explicit_input: Whether the user passed this file itself, and not its directory or
            archive. If so, an unknown suffix is read as text.

    Raises:
        RecordParseError: No reader applies.
    """
    if file.suffix in READERS_BY_SUFFIX:
        return READERS_BY_SUFFIX[file.suffix]
    if is_explicit_input or _NGRAM_FILE_NAME.search(file.path.name):
        return read_plain_text
    raise RecordParseError(NOT_TEXT_REASON)
