"""The entry point of reading: from paths, dataset names and in-memory records to documents."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from yearbert.corpus.documents import Document
from yearbert.errors import YearbertError, format_option
from yearbert.ingest.archives import ARCHIVE_ERRORS, open_input_files, walk_directory
from yearbert.ingest.columns import ColumnNames, find_missing_columns
from yearbert.ingest.input_file import InputFile
from yearbert.ingest.readers.alto import AltoReader
from yearbert.ingest.readers.chronicling_america import DuplicatePageFilter
from yearbert.ingest.readers.hub import read_hub_dataset
from yearbert.ingest.readers.mets import find_sibling_mets_files
from yearbert.ingest.readers.registry import READERS_BY_SUFFIX, select_reader
from yearbert.ingest.readers.tables import format_header
from yearbert.ingest.records import RecordParseError, Records, convert_record
from yearbert.ingest.skips import SkipReport

# A path, a glob pattern, the name of a dataset on the Hugging Face Hub, or a record.
type Input = str | os.PathLike[str] | Mapping[str, object]

_HUB_DATASET_NAME = re.compile(r"[\w-]+/[\w-][\w.-]*(:\w+)?")
# What `datasets` saves beside its data files.
_DATASETS_METADATA_FILE = re.compile(r"(dataset_info|dataset_dict|state)\.json|cache-\w+\.arrow")
# The directories above an input that can date it. Others, such as thesis-2024, are ignored.
_DATED_PATH_SUFFIX = re.compile(
    r"""
    (?<=/)(
        [^/]+/\d{4}/\d\d/\d\d(/ed-\d+(/seq-\d+)?)?     # sn83030214/1916/07/02/ed-1/seq-1
        | \d{4}(\D?\d\d){0,3}                          # 1893, 1893-05-01
        | ([^/\d]*[ _-])?1[5-9]\d\d([ _-][^/\d]*)?     # herald-1893
    )$
    """,
    re.VERBOSE,
)


def read_documents(
    inputs: Input | Iterable[Input],
    skip_report: SkipReport,
    column_names: ColumnNames | None = None,
    encoding: str = "utf-8",
) -> Iterator[Document]:
    """Stream the documents of every input, in order.

    Args:
        inputs: One input or several, a pandas `DataFrame` or a `datasets.Dataset`.
        skip_report: Receives each file and record that yields no document.
        column_names: Column names that take priority over the defaults.
        encoding: The encoding of text files.

    Raises:
        YearbertError: An input does not exist or exceeds a size limit, `encoding` is unknown or
            wrong, or no record has one of `column_names`.
    """
    _check_encoding(encoding)
    column_names = column_names or ColumnNames()
    missing_columns = {field: name for field, name in column_names.to_mapping().items() if name}
    first_header: list[object] = []

    for record, location in _read_records(inputs, column_names, encoding):
        if missing_columns and isinstance(record, Mapping):
            missing_columns = find_missing_columns(missing_columns, record)
            first_header = first_header or list(record)
        document = convert_record(record, location, skip_report, column_names)
        if document is not None:
            yield document

    if missing_columns and first_header:
        field, name = next(iter(missing_columns.items()))
        raise YearbertError(
            f"No record has a column '{name}'. The first has: {format_header(first_header)}. "
            f"Correct {format_option('columns', {field: name})}."
        )


def _check_encoding(encoding: str) -> None:
    try:
        codecs.getincrementaldecoder(encoding)
    except LookupError:
        raise YearbertError(f"There is no encoding '{encoding}'. Try cp1252 or utf-16.") from None


def _read_records(
    inputs: Input | Iterable[Input], column_names: ColumnNames, encoding: str
) -> Records:
    items = [inputs] if isinstance(inputs, str | os.PathLike | Mapping) else inputs
    if hasattr(items, "iterrows"):  # A DataFrame, detected without importing pandas.
        items = (row.to_dict() for _, row in items.iterrows())
    if isinstance(items, list | tuple):
        _check_paths_exist(items)

    for item_number, item in enumerate(items, start=1):
        if not isinstance(item, str | os.PathLike):
            yield item, f"record {item_number}"
        elif _is_hub_dataset(Path(item)):
            yield from read_hub_dataset(Path(item).as_posix())
        else:
            for path in _expand_path(Path(item)):
                yield from _PathReader(path, column_names, encoding).read_records()


def _check_paths_exist(items: Iterable[object]) -> None:
    """Fail on a mistyped path before any time is spent on the inputs that precede it."""
    for item in items:
        if isinstance(item, str | os.PathLike) and not _is_hub_dataset(Path(item)):
            _expand_path(Path(item))


def _is_hub_dataset(path: Path) -> bool:
    if not _HUB_DATASET_NAME.fullmatch(path.as_posix()):
        return False
    has_file_suffix = any(suffix.lower() in READERS_BY_SUFFIX for suffix in path.suffixes)
    return not has_file_suffix and not path.parent.exists()


def _expand_path(path: Path) -> list[Path]:
    """Expand `~` and glob patterns, which arrive unexpanded from Python and Windows shells."""
    path = path.expanduser()
    if path.exists():
        return [path]
    pattern = str(path.relative_to(path.anchor))
    matches = sorted(Path(path.anchor).glob(pattern))
    if not matches:
        raise YearbertError(f"There is no file or directory at {path}.")
    return matches


class _PathReader:
    """Reads one file or directory, and holds the state that spans the files within it."""

    def __init__(self, root: Path, column_names: ColumnNames, encoding: str) -> None:
        self._root = root
        self._column_names = column_names
        self._encoding = encoding
        self._base_directory = root if root.is_dir() else root.parent
        dated_suffix = _DATED_PATH_SUFFIX.search(self._base_directory.absolute().as_posix())
        self._path_prefix = dated_suffix[0] if dated_suffix else ""
        self._alto_reader = AltoReader()
        self._duplicate_filter = DuplicatePageFilter()

    def read_records(self) -> Records:
        """Yield the records of every file, and a `RecordParseError` for each unreadable file."""
        if self._root.is_dir():
            paths: Iterable[Path] = walk_directory(self._root)
        else:
            paths = [*find_sibling_mets_files(self._root), self._root]
        for path in paths:
            yield from self._read_path(path)
        yield from self._alto_reader.flush_pages()

    def _read_path(self, path: Path) -> Records:
        """Read one file on disk. A damaged member does not stop the rest of its archive."""
        location = path.relative_to(self._base_directory).as_posix()
        damaged_locations = []
        try:
            for file in open_input_files(path, location, self._path_prefix, self._encoding):
                is_explicit_input = path == self._root and file.location == location
                try:
                    yield from self._read_file(file, is_explicit_input)
                except RecordParseError as error:
                    detail = f", {error.detail}" if error.detail else ""
                    yield error, file.location + detail
                except ARCHIVE_ERRORS:
                    damaged_locations.append(file.location)
        except ARCHIVE_ERRORS:
            # Damage to the archive also truncates the member being read. Report the archive only.
            damaged_locations[-1:] = [location]
        for damaged_location in damaged_locations:
            reason = f"the rest of {damaged_location}, which is cut short or damaged"
            yield RecordParseError(reason), damaged_location

    def _read_file(self, file: InputFile, is_explicit_input: bool) -> Records:
        if _DATASETS_METADATA_FILE.fullmatch(file.path.name) and not is_explicit_input:
            return
        if not self._duplicate_filter.accept_file(file.path):
            return
        if file.suffix == ".xml":
            yield from self._alto_reader.read_xml(file, is_explicit_input)
        else:
            reader = select_reader(file, is_explicit_input)
            yield from reader(file, self._column_names)
