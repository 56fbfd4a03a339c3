"""The protocol of a download source, and the registry to which a new source is added."""

import re
from collections.abc import Callable
from typing import Protocol

from yearbert.errors import YearbertError
from yearbert.fetch.american_stories import AmericanStoriesClient
from yearbert.fetch.client import HttpClient
from yearbert.fetch.directory import DownloadQuery, YearFile
from yearbert.fetch.loc import LocClient


class SourceClient(Protocol):
    """Downloads the text that matches one query."""

    def download_year(self, year_file: YearFile) -> None:
        """Append new records to `year_file`, until it is full or the source has no more.

        Raises:
            NotFoundError: The source has nothing for the year.
            TransientError: A request still failed after its retries.
            YearbertError: The service blocks requests.
        """
        ...


# The last argument is a base URL that overrides the source's default.
SOURCES: dict[str, Callable[[HttpClient, DownloadQuery, str | None], SourceClient]] = {
    "loc": LocClient,
    "american-stories": AmericanStoriesClient,
}

_SOURCE_ALIASES = {
    "chronicling-america": "loc",
    "chronam": "loc",
    "loc-gov": "loc",
    "americanstories": "american-stories",
}


def resolve_source_name(source: str) -> str:
    """Return the key of `SOURCES` for a name or alias, ignoring letter case and separators.

    Raises:
        YearbertError: There is no such source.
    """
    name = re.sub(r"[\W_]+", "-", source.lower())
    name = _SOURCE_ALIASES.get(name, name)
    if name not in SOURCES:
        raise YearbertError(f"There is no source '{source}'. Choose from: {', '.join(SOURCES)}.")
    return name
