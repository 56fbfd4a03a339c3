"""Articles of American Stories, streamed from the start of each year's archive on the hub."""

import io
import json
from collections.abc import Buffer, Iterator
from pathlib import PurePosixPath

import httpx2

from yearbert.fetch.client import (
    HttpClient,
    RateLimiter,
    TransientError,
    call_with_retries,
    create_blocked_error,
)
from yearbert.fetch.directory import DownloadQuery, YearFile
from yearbert.ingest.archives import ARCHIVE_ERRORS, unpack_file
from yearbert.ingest.dates import parse_year
from yearbert.ingest.input_file import DecompressionLimit, InputFile
from yearbert.ingest.readers.american_stories import Article, parse_articles
from yearbert.ingest.records import MAX_RECORD_CHARACTERS
from yearbert.text.words import split_words

DEFAULT_BASE_URL = "https://huggingface.co"
ARCHIVE_PATH = "datasets/dell-research-harvard/AmericanStories/resolve/main/faro_{year}.tar.gz"
MIN_REQUEST_INTERVAL_SECONDS = 0.5
MAX_ARCHIVE_BYTES = 8_000_000_000  # Assumed when a response has no Content-Length.


class AmericanStoriesClient:
    """A `SourceClient` that filters the articles by state and title as they arrive."""

    def __init__(self, http_client: HttpClient, query: DownloadQuery, base_url: str | None) -> None:
        self._http_client = http_client
        self._base_url = (base_url or DEFAULT_BASE_URL).rstrip("/")
        self._states = query.states
        self._titles = [_normalize_title(title) for title in query.titles]
        self._rate_limiter = RateLimiter(MIN_REQUEST_INTERVAL_SECONDS)

    def download_year(self, year_file: YearFile) -> None:
        """See `SourceClient`. A retry restarts the archive, and skips the downloaded articles."""
        call_with_retries(lambda: self._stream_archive(year_file))

    def _stream_archive(self, year_file: YearFile) -> None:
        url = httpx2.URL(f"{self._base_url}/{ARCHIVE_PATH.format(year=year_file.year)}")
        with self._http_client.open_stream(url, self._rate_limiter) as response:
            archive = _open_archive(url, response)
            try:
                for article_id, article in _read_articles(archive):
                    is_new = article_id not in year_file.downloaded_ids
                    if is_new and self._matches_query(article, year_file.year):
                        year_file.append_record(article_id, _get_metadata(article), article.text)
                        if year_file.is_full:
                            return
            except ARCHIVE_ERRORS:
                raise TransientError("an archive that is cut short") from None

    def _matches_query(self, article: Article, year: int) -> bool:
        if not article.text or parse_year(article.date) != year:
            return False
        if self._states and str(article.state).lower() not in self._states:
            return False
        newspaper = _normalize_title(f"{article.source} {article.lccn}")
        return not self._titles or any(title in newspaper for title in self._titles)


class _ChunkReader(io.RawIOBase):
    """Adapts an iterator of byte chunks to a readable stream."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._unread_bytes = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        if not self._unread_bytes:
            self._unread_bytes = memoryview(next(self._chunks, b""))
        destination = memoryview(buffer)
        byte_count = min(len(destination), len(self._unread_bytes))
        destination[:byte_count] = self._unread_bytes[:byte_count]
        self._unread_bytes = self._unread_bytes[byte_count:]
        return byte_count


def _open_archive(url: httpx2.URL, response: httpx2.Response) -> InputFile:
    stream = io.BufferedReader(_ChunkReader(response.iter_bytes()))
    if stream.peek().lstrip().startswith(b"<"):
        raise create_blocked_error(url, response.status_code)
    path = PurePosixPath(url.path)
    archive_bytes = int(response.headers.get("content-length", MAX_ARCHIVE_BYTES))
    return InputFile(path.name, path, stream, DecompressionLimit(path.name, archive_bytes))


def _read_articles(archive: InputFile) -> Iterator[tuple[str, Article]]:
    """Yield each article with its ID. Members that are not JSON objects are skipped."""
    for file in unpack_file(archive):
        try:
            scan = json.loads(file.stream.read(MAX_RECORD_CHARACTERS))
        except ValueError:
            continue
        if isinstance(scan, dict):
            for article_number, article in enumerate(parse_articles(scan, file.path.name), start=1):
                yield f"{article_number}_{file.path.stem}", article


def _get_metadata(article: Article) -> dict[str, object]:
    """Return the metadata under its stored keys, which must never change."""
    return {
        "date": article.date,
        "source": article.source,
        "lccn": article.lccn,
        "state": article.state,
        "page": article.page,
    }


def _normalize_title(title: str) -> str:
    """Return the lower-case words, padded with spaces so that a substring test matches words."""
    return f" {' '.join(split_words(title))} "
