"""The open file that a reader receives, and the limit that stops decompression bombs."""

import io
import shutil
import tempfile
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from yearbert.errors import YearbertError, format_option
from yearbert.ingest.records import MAX_RECORD_CHARACTERS, create_record_length_error

BUFFER_BYTES = 2**16
# Newspaper XML, the most compressible real input, has a ratio of about 20.
MAX_COMPRESSION_RATIO = 200
MIN_DECOMPRESSION_LIMIT_BYTES = 256 * 2**20

_MAX_READ_BYTES = 2**20
_BYTE_ORDER_MARK = "\ufeff"


class DecompressionLimit:
    """The number of bytes to which one file on disk may expand, nested archives included."""

    def __init__(self, file_name: str, compressed_bytes: int) -> None:
        self._file_name = file_name
        self._remaining_bytes = max(
            MIN_DECOMPRESSION_LIMIT_BYTES, MAX_COMPRESSION_RATIO * compressed_bytes
        )

    def consume_bytes(self, byte_count: int) -> None:
        """Count `byte_count` decompressed bytes against the limit.

        Raises:
            YearbertError: The limit is exceeded.
        """
        self._remaining_bytes -= byte_count
        if self._remaining_bytes < 0:
            raise YearbertError(
                f"{self._file_name} expands to more than {MAX_COMPRESSION_RATIO} times its size, "
                "which real text does not. If you trust it, extract it and pass the result."
            )


class CountingReader(io.RawIOBase):
    """A stream wrapper that counts the bytes read, optionally against a `DecompressionLimit`."""

    def __init__(self, stream: io.BufferedIOBase, limit: DecompressionLimit | None = None) -> None:
        self._stream = stream
        self._limit = limit
        self.byte_count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        destination = memoryview(buffer)
        try:
            data = self._stream.read1(min(len(destination), _MAX_READ_BYTES))
        except OSError as error:
            if error.errno:
                raise
            # bz2 reports corrupt data as an OSError. Unlike an I/O failure, it has no errno.
            raise EOFError from None
        if self._limit:
            self._limit.consume_bytes(len(data))
        self.byte_count += len(data)
        destination[: len(data)] = data
        return len(data)


@dataclass(frozen=True)
class InputFile:
    """An open file: on disk, compressed, or a member of an archive.

    Attributes:
        location: Its name in messages, such as "batch.tar.gz, 1893/a.txt".
        path: Its logical path, without compression suffixes and with archives as directories.
        stream: Its decompressed bytes.
        decompression_limit: Shared by everything that comes from the same file on disk.
        encoding: The text encoding that the user specified.
    """

    location: str
    path: PurePosixPath
    stream: io.BufferedReader[Any]
    decompression_limit: DecompressionLimit
    encoding: str = "utf-8"

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def peek_bytes(self) -> bytes:
        """Return the first bytes of the file, without consuming them."""
        return self.stream.peek(BUFFER_BYTES)

    def read_lines(
        self,
        encoding: str | None = None,
        errors: str = "strict",
        max_line_characters: int = MAX_RECORD_CHARACTERS,
    ) -> Iterator[str]:
        """Yield the decoded lines, with their line endings and without a byte order mark.

        Args:
            encoding: Overrides the user's encoding, for a format that prescribes one.
            errors: The error handler, as for `bytes.decode`.
            max_line_characters: The length at which a line is rejected.

        Raises:
            YearbertError: The file is not in the encoding, or a line is too long.
        """
        text_stream = io.TextIOWrapper(self.stream, encoding or self.encoding, errors)
        lines = iter(lambda: text_stream.readline(max_line_characters), "")
        try:
            for line_number, line in enumerate(lines, start=1):
                if len(line) == max_line_characters:
                    raise create_record_length_error(f"{self.location}, line {line_number}")
                yield line.removeprefix(_BYTE_ORDER_MARK) if line_number == 1 else line
        except UnicodeError:
            raise YearbertError(
                f"{self.location} is not {self.encoding.upper()} text. Save it in UTF-8. If all "
                "the files have the same encoding, specify it, as in "
                f"{format_option('encoding', 'cp1252')} or utf-16."
            ) from None
        finally:
            # Otherwise the wrapper would close `self.stream` when it is garbage collected.
            if not self.stream.closed:
                text_stream.detach()

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Yield a stream with random access: the file on disk, or else a temporary copy."""
        if isinstance(self.stream.raw, io.FileIO):
            yield self.stream
            return
        with tempfile.TemporaryFile() as temporary_file:
            shutil.copyfileobj(self.stream, temporary_file)
            temporary_file.seek(0)
            yield temporary_file
