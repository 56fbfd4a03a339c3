"""Read the published HistWords files: `1900-vocab.pkl` and `1900-w.npy` for each decade."""

import io
import pickle
import re
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from yearbert.errors import YearbertError
from yearbert.ingest.archives import ARCHIVE_ERRORS, open_input_files, walk_directory

_FILE_NAME = re.compile(r"(?P<decade>\d{4})-(?:w\.npy|vocab\.pkl)")
# What the pickle and NPY parsers raise on corrupt bytes. A corrupt length gives a MemoryError.
_PARSE_ERRORS = (
    pickle.UnpicklingError,
    tokenize.TokenError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OverflowError,
    SyntaxError,
    TypeError,
    ValueError,
)


class DecadeVectors(NamedTuple):
    """One decade, as published. The words are in order of frequency."""

    decade: int
    words: list[str]
    vectors: np.ndarray  # (words, dimensions). A word that the decade lacks has zeros.


class _FileContents(NamedTuple):
    location: str
    data: bytes


class _RestrictedUnpickler(pickle.Unpickler):
    """Refuses every global. A pickle needs one to run code, and a list of strings needs none."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it calls {module}.{name}, which was not run")


def read_decades(path: Path) -> Iterator[DecadeVectors]:
    """Yield each decade in a directory or an archive.

    Raises:
        YearbertError: `path` does not exist, a file is damaged, or a decade lacks one of its files.
    """
    if not path.exists():
        raise YearbertError(f"There is no file or directory at {path}.")
    # An archive is a stream, so the first file of a decade is buffered until the second arrives.
    unpaired_files: dict[str, _FileContents] = {}
    for file_name, decade, contents in _read_files(path):
        unpaired_files[file_name] = contents
        vocabulary_name = f"{decade}-vocab.pkl"
        vectors_name = f"{decade}-w.npy"
        if vocabulary_name in unpaired_files and vectors_name in unpaired_files:
            vocabulary_file = unpaired_files.pop(vocabulary_name)
            vectors_file = unpaired_files.pop(vectors_name)
            yield _parse_decade(int(decade), vocabulary_file, vectors_file)
    if unpaired_files:
        raise YearbertError(
            f"{path} is incomplete: it lacks the other file for {', '.join(unpaired_files)}. Each "
            "decade needs both a -vocab.pkl and a -w.npy file. Download it again."
        )


def _read_files(path: Path) -> Iterator[tuple[str, str, _FileContents]]:
    """Yield the name, decade and contents of each HistWords file under `path`."""
    for file_path in walk_directory(path) if path.is_dir() else [path]:
        try:
            for file in open_input_files(file_path, file_path.name):
                match = _FILE_NAME.fullmatch(file.path.name)
                if match:
                    contents = _FileContents(file.location, file.stream.read())
                    yield file.path.name, match["decade"], contents
        except ARCHIVE_ERRORS:
            raise YearbertError(
                f"{file_path} is truncated or damaged. Download it again."
            ) from None


def _parse_decade(
    decade: int, vocabulary_file: _FileContents, vectors_file: _FileContents
) -> DecadeVectors:
    with _report_parse_error(vocabulary_file):
        stream = io.BytesIO(vocabulary_file.data)
        published_words = _RestrictedUnpickler(stream, encoding="utf-8", errors="replace").load()
        # The imported vocabulary is stored with one word on each line.
        words = [word.replace("\n", " ") for word in published_words]
    with _report_parse_error(vectors_file):
        array = np.lib.format.read_array(io.BytesIO(vectors_file.data), allow_pickle=False)
        vectors = array.astype(np.float32)
        if vectors.ndim != 2 or len(vectors) != len(words):
            raise ValueError(f"its shape is {vectors.shape}, and there are {len(words):,} words")
    return DecadeVectors(decade, words, vectors)


@contextmanager
def _report_parse_error(file: _FileContents) -> Iterator[None]:
    try:
        yield
    except _PARSE_ERRORS as error:
        reason = str(error) or type(error).__name__
        raise YearbertError(
            f"{file.location} is truncated, damaged or not a HistWords file ({reason}). "
            "Download it again."
        ) from None
