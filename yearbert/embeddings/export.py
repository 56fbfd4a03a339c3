"""Write vectors in word2vec's text and binary formats, or as TSV for the embedding projector."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yearbert.errors import YearbertError
from yearbert.storage.atomic import write_file_atomically
from yearbert.text.periods import Period

_METADATA_HEADER = "word\tyears\tuses\n"
# The first line of a file that an export may replace.
_REPLACEABLE_FIRST_LINE = re.compile(
    rb"\d+ \d+\n"  # A word2vec header.
    rb"|[-+\d.e]+(\t[-+\d.e]+){20,}\n"  # A TSV vector.
    rb"|" + _METADATA_HEADER.encode() + rb"|"  # TSV metadata, or an empty file.
)
_MAX_LINE_BYTES = 1 << 20


class VectorFormat(StrEnum):
    TEXT = "text"
    BINARY = "binary"
    TSV = "tsv"


_SUFFIXES = {VectorFormat.TEXT: ".txt", VectorFormat.BINARY: ".bin", VectorFormat.TSV: ".tsv"}


class LabelledVector(NamedTuple):
    """One exported vector.

    Attributes:
        key: Its name in a word2vec file, such as "wire" or "wire_1893".
    """

    key: str
    word: str
    period: Period
    occurrence_count: int
    vector: np.ndarray


class VectorWriter:
    """Checks an export's destination before the vectors are computed, and then writes them.

    Attributes:
        paths: The file of vectors and, for TSV, the file of their metadata.
    """

    def __init__(self, path: Path, format_name: str | None) -> None:
        """Resolve the format and the output files.

        Args:
            path: The output file, or an existing directory to create it in.
            format_name: A value of `VectorFormat`. None selects it by suffix, or else text.

        Raises:
            YearbertError: The format is unknown, or an output file exists and is not an export.
        """
        self._format = _parse_format(format_name, path)
        if path.is_dir():
            path = path / f"vectors{_SUFFIXES[self._format]}"
        self.paths = [path]
        if self._format is VectorFormat.TSV:
            self.paths.append(path.with_name(f"{path.stem}-metadata.tsv"))
        for output_path in self.paths:
            _check_replaceable(output_path)

    def write_vectors(self, rows: Sequence[LabelledVector]) -> None:
        """Write `rows`, which must not be empty, to `paths`."""
        if self._format is VectorFormat.TSV:
            vectors_path, metadata_path = self.paths
            _write_tsv_vectors(vectors_path, rows)
            _write_tsv_metadata(metadata_path, rows)
        else:
            _write_word2vec(self.paths[0], rows, is_binary=self._format is VectorFormat.BINARY)


def _parse_format(format_name: str | None, path: Path) -> VectorFormat:
    if not format_name:
        formats_by_suffix = {suffix: name for name, suffix in _SUFFIXES.items()}
        return formats_by_suffix.get(path.suffix.lower(), VectorFormat.TEXT)
    name = format_name.lower()
    if name not in VectorFormat:
        raise YearbertError(f"There is no format '{name}'. Choose from: {', '.join(VectorFormat)}.")
    return VectorFormat(name)


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        return
    with path.open("rb") as file:
        first_line = file.readline(_MAX_LINE_BYTES)
    if not _REPLACEABLE_FIRST_LINE.fullmatch(first_line):
        raise YearbertError(f"{path} exists, and holds no vectors. Name another file.")


def _write_word2vec(path: Path, rows: Sequence[LabelledVector], is_binary: bool) -> None:
    with write_file_atomically(path) as staging_path, staging_path.open("wb") as file:
        file.write(f"{len(rows)} {len(rows[0].vector)}\n".encode())
        for row in rows:
            if is_binary:
                values = row.vector.astype("<f4").tobytes()
            else:
                values = _format_vector(row.vector, separator=b" ")
            file.write(row.key.encode() + b" " + values + b"\n")


def _write_tsv_vectors(path: Path, rows: Sequence[LabelledVector]) -> None:
    with write_file_atomically(path) as staging_path, staging_path.open("wb") as file:
        for row in rows:
            file.write(_format_vector(row.vector, separator=b"\t") + b"\n")


def _write_tsv_metadata(path: Path, rows: Sequence[LabelledVector]) -> None:
    lines = [f"{row.word}\t{row.period}\t{row.occurrence_count}\n" for row in rows]
    with write_file_atomically(path) as staging_path:
        staging_path.write_bytes("".join([_METADATA_HEADER, *lines]).encode())


def _format_vector(vector: np.ndarray, separator: bytes) -> bytes:
    # One formatting operation for the whole vector is much faster than one for each value.
    template = separator.join([b"%.6g"] * len(vector))
    return template % tuple(vector.tolist())
