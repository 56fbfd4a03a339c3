"""Traversal of directories and archives. Members are streamed, not extracted to disk."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import cast

from yearbert.errors import YearbertError
from yearbert.ingest.input_file import BUFFER_BYTES, CountingReader, DecompressionLimit, InputFile
from yearbert.storage import schema
from yearbert.storage.store import is_study

MAX_ARCHIVE_DEPTH = 3

# What reading a truncated or corrupt archive or compressed file can raise.
ARCHIVE_ERRORS = (
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)

_DECOMPRESSORS: dict[str, Callable[[io.BufferedReader], io.BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_SUFFIX_ALIASES = {".tgz": ".tar.gz", ".tbz": ".tar.bz2", ".tbz2": ".tar.bz2", ".txz": ".tar.xz"}
_HIDDEN_PREFIXES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")

# Pairs of a member's name and its contents.
type _Members = Iterator[tuple[str, io.BufferedReader]]


def is_hidden(name: str) -> bool:
    """Whether `name` is a dotfile, or was created by an operating system or an office program."""
    return name.startswith(_HIDDEN_PREFIXES) and name not in (".", "..")


def walk_directory(root: Path) -> Iterator[Path]:
    """Yield the files under `root` in sorted order, except hidden files and those of studies."""
    for directory, subdirectory_names, file_names in root.walk(follow_symlinks=True):
        is_study_directory = schema.FORMAT_FILE in file_names and is_study(directory)
        if is_study_directory or _is_symlink_cycle(directory):
            subdirectory_names.clear()
            continue
        subdirectory_names[:] = sorted(name for name in subdirectory_names if not is_hidden(name))
        paths = (directory / name for name in sorted(file_names) if not is_hidden(name))
        yield from filter(Path.is_file, paths)


def open_input_files(
    path: Path, location: str, path_prefix: str = "", encoding: str = "utf-8"
) -> Iterator[InputFile]:
    """Open a file on disk, and yield what `unpack_file` yields for it.

    Args:
        path: The file to open.
        location: Its name in messages, which is also its logical path.
        path_prefix: Directories to prepend to the logical path.
        encoding: The encoding of text files.
    """
    with io.BufferedReader(path.open("rb", buffering=0), BUFFER_BYTES) as stream:
        limit = DecompressionLimit(location, path.stat().st_size)
        logical_path = PurePosixPath(path_prefix, location)
        yield from unpack_file(InputFile(location, logical_path, stream, limit, encoding))


def unpack_file(file: InputFile, depth: int = 0) -> Iterator[InputFile]:
    """Yield `file` decompressed or, if it is an archive, each of its members, recursively.

    Each stream is valid only until the next file is requested. A damaged archive raises one of
    `ARCHIVE_ERRORS`.

    Args:
        file: A plain file, a compressed file or an archive.
        depth: The number of archives that enclose `file`.

    Raises:
        YearbertError: An archive is encrypted, nested too deeply, or exceeds the decompression
            limit.
    """
    file = _decompress_file(file)
    if file.suffix not in (".tar", ".zip"):
        yield file
        return
    if depth == MAX_ARCHIVE_DEPTH:
        raise YearbertError(
            f"{file.location} is nested within {MAX_ARCHIVE_DEPTH} archives. Extract one of them."
        )

    members = _open_tar_members(file) if file.suffix == ".tar" else _open_zip_members(file)
    for name, stream in members:
        member_path = PurePosixPath(name.replace("\\", "/").lstrip("/"))
        if any(map(is_hidden, member_path.parts)):
            continue
        member = replace(
            file,
            location=f"{file.location}, {member_path}",
            path=file.path.with_suffix("") / member_path,
            stream=stream,
        )
        yield from unpack_file(member, depth + 1)


def _is_symlink_cycle(directory: Path) -> bool:
    """Whether `directory` is a symbolic link to one of its ancestors."""
    if not directory.is_symlink():
        return False
    target = directory.resolve()
    return any(parent.resolve().is_relative_to(target) for parent in directory.absolute().parents)


def _decompress_file(file: InputFile) -> InputFile:
    if file.suffix in _SUFFIX_ALIASES:
        file = replace(file, path=file.path.with_suffix(_SUFFIX_ALIASES[file.suffix]))
    open_decompressor = _DECOMPRESSORS.get(file.suffix)
    if open_decompressor is None:
        return file
    stream = _wrap_stream(open_decompressor(file.stream), file.decompression_limit)
    return replace(file, path=file.path.with_suffix(""), stream=stream)


def _wrap_stream(
    stream: io.BufferedIOBase, limit: DecompressionLimit | None = None
) -> io.BufferedReader:
    return io.BufferedReader(CountingReader(stream, limit), BUFFER_BYTES)


def _open_tar_members(file: InputFile) -> _Members:
    counting_reader = CountingReader(file.stream)
    stream = io.BufferedReader(counting_reader, BUFFER_BYTES)
    # `stream=True` turns off the cache of member headers, which grows with the archive.
    with tarfile.open(fileobj=stream, mode="r|", stream=True) as archive:  # type: ignore[call-overload]
        for member in archive:
            if not member.isfile():
                continue
            if member.issparse():
                # Its holes are not stored in the archive, so no decompressor has counted them.
                file.decompression_limit.consume_bytes(member.size)
            yield member.name, _wrap_stream(archive.extractfile(member))

        # Truncation between two members shows only as a missing end-of-archive block.
        while stream.read(BUFFER_BYTES):
            pass
        if counting_reader.byte_count < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError


def _open_zip_members(file: InputFile) -> _Members:
    with file.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.is_dir():
                continue
            try:
                member_stream = cast(io.BufferedIOBase, archive.open(member))
            except RuntimeError as error:  # Encryption, or an unsupported compression method.
                raise YearbertError(f"Cannot read {file.location}: {error}. Extract it.") from None
            yield member.filename, _wrap_stream(member_stream, file.decompression_limit)
