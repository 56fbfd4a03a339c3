"""The download loop: fill each year's quota from a source, and report the shortfalls."""

import logging
import os
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from yearbert.errors import YearbertError
from yearbert.fetch.client import HttpClient, NotFoundError, TransientError
from yearbert.fetch.directory import DownloadQuery, DownloadState, YearFile
from yearbert.fetch.sources import SOURCES, SourceClient, resolve_source_name
from yearbert.storage.store import StudyStore
from yearbert.text.periods import Period, Years

logger = logging.getLogger(__name__)

MIN_YEAR = 1690
MAX_CONSECUTIVE_FAILED_YEARS = 3  # After these, the service is assumed to be down.

_SIZE = re.compile(r"(?P<number>\d+(?:\.\d+)?) ?(?P<prefix>[kmg]?)(?P<binary>i?)(?P<bytes>b?)")
_PREFIX_EXPONENTS = {"": 0, "k": 1, "m": 2, "g": 3}


@dataclass(frozen=True)
class _YearSummary:
    """What the directory holds for a year. `shortfall_reason` is None if its quota is filled."""

    year: int
    document_count: int
    text_bytes: int
    shortfall_reason: str | None


def fetch(
    source: str,
    years: Years,
    path: str | os.PathLike[str],
    *,
    size: str | int = "300MB",
    states: str | Iterable[str] | None = None,
    titles: str | Iterable[str] | None = None,
    url: str | None = None,
) -> dict[str, Any]:
    """Download newspaper text into a directory that `prepare` reads, or resume a download.

    Args:
        source: "american-stories", or "loc" for the Library of Congress.
        years: A range such as "1850-1950". Each year gets an equal quota.
        path: The output directory.
        size: The total amount of text, such as "300MB", or a number of bytes.
        states: Only newspapers from these states, spelled in full.
        titles: Only these newspapers, by LCCN or, for "american-stories", by name.
        url: A base URL to use instead of the source's default.

    Returns:
        `path`; the totals `documents` and `bytes`; `years`, the bytes of text in each year; and
        `short`, the reason for each year that is below its quota.

    Raises:
        YearbertError: An argument is invalid, `path` holds something else, the service blocks
            requests or is down, or no text matches.
    """
    query = DownloadQuery(
        resolve_source_name(source), _normalize_names(states), _normalize_names(titles)
    )
    if url and not re.match(r"https?://\w", url):
        raise YearbertError(f"'{url}' is not a URL. Start it with https://.")
    period = Period.parse(years)
    if period.first < MIN_YEAR or period.last > date.today().year:
        raise YearbertError(f"The newspapers run from 1736 to 1964. {period} is out of range.")
    year_range = range(period.first, period.last + 1)
    quota_bytes = _parse_size(size) / len(year_range)
    directory = Path(path).expanduser()

    with closing(HttpClient()) as http_client:
        source_client = SOURCES[query.source](http_client, query, url)
        state = DownloadState(directory, query)
        with StudyStore(directory).acquire_lock():
            summaries = _download_years(source_client, state, directory, year_range, quota_bytes)

    if not any(summary.document_count for summary in summaries):
        state.delete_if_empty()
        raise YearbertError(
            f"{source} gave no text from {period}. Check the years, and spell any state in full."
        )
    return _build_report(directory, summaries)


def _download_years(
    source_client: SourceClient,
    state: DownloadState,
    directory: Path,
    years: range,
    quota_bytes: float,
) -> list[_YearSummary]:
    max_failure_count = min(MAX_CONSECUTIVE_FAILED_YEARS, len(years))
    consecutive_failure_count = 0
    summaries = []
    for year in years:
        year_file = YearFile(directory, year, quota_bytes)
        reason = "the source has no more"
        try:
            _fill_year(source_client, state, year_file)
            consecutive_failure_count = 0
        except TransientError as error:
            reason = f"the download failed ({error}); run the same command to try again"
            consecutive_failure_count += 1
            if consecutive_failure_count == max_failure_count:
                raise YearbertError(f"Stopped at {year}: {reason}.") from None

        logger.info("%d: %.2f of %.2f MB", year, year_file.text_bytes / 1e6, quota_bytes / 1e6)
        summary = _YearSummary(
            year=year,
            document_count=len(year_file.downloaded_ids),
            text_bytes=year_file.text_bytes,
            shortfall_reason=None if year_file.is_full else reason,
        )
        summaries.append(summary)
    return summaries


def _fill_year(source_client: SourceClient, state: DownloadState, year_file: YearFile) -> None:
    if year_file.is_full or state.is_exhausted(year_file.year):
        return
    try:
        source_client.download_year(year_file)
    except NotFoundError:
        # Not marked as exhausted, so the next run requests it again: the URL may have been wrong.
        return
    if not year_file.is_full:
        state.mark_exhausted(year_file.year)


def _build_report(directory: Path, summaries: list[_YearSummary]) -> dict[str, Any]:
    return {
        "path": str(directory),
        "documents": sum(summary.document_count for summary in summaries),
        "years": {str(summary.year): summary.text_bytes for summary in summaries},
        "short": {
            str(summary.year): summary.shortfall_reason
            for summary in summaries
            if summary.shortfall_reason
        },
        "bytes": sum(summary.text_bytes for summary in summaries),
    }


def _parse_size(size: str | int) -> float:
    """Convert "300MB" or "1.5 GiB" to bytes. A string without a unit is ambiguous, and invalid."""
    match = _SIZE.fullmatch(str(size).strip().lower())
    if match:
        number = float(match["number"])
        has_unit = isinstance(size, int) or match["prefix"] or match["bytes"]
        if number > 0 and has_unit:
            base = 1024 if match["binary"] else 1000
            return number * base ** _PREFIX_EXPONENTS[match["prefix"]]
    raise YearbertError(f"'{size}' is not a size. Write it like 300MB or 1.5GB.")


def _normalize_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(names, str):
        names = [names]
    unique_names = {" ".join(name.lower().split()) for name in names or []}
    return tuple(sorted(unique_names))
