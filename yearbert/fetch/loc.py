"""Pages of Chronicling America, through the Library of Congress's API at loc.gov."""

import itertools
import json
import math
import random
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import httpx2

from yearbert.errors import YearbertError, format_option
from yearbert.fetch.client import (
    HttpClient,
    NotFoundError,
    RateLimiter,
    TransientError,
    call_with_retries,
)
from yearbert.fetch.directory import DownloadQuery, YearFile
from yearbert.ingest.dates import parse_year
from yearbert.ingest.readers.chronicling_america import MISSING_TEXT_PLACEHOLDER

DEFAULT_BASE_URL = "https://www.loc.gov"
# The rate limits are 20 searches and 150 text requests a minute.
MIN_SEARCH_INTERVAL_SECONDS = 4.0
MIN_TEXT_INTERVAL_SECONDS = 0.5
HITS_PER_SEARCH = 100
MAX_HIT_COUNT = 100_000  # The API's limit on pagination.
FIRST_PASS_HITS_PER_SEARCH = 25
MAX_CONSECUTIVE_EMPTY_SEARCHES = 5
MAX_CONSECUTIVE_FAILED_PAGES = 5

_LCCN = re.compile(r"[a-z]{0,3}\d{8,10}")
_JSON_OBJECT_START = re.compile(r'\s*\{\s*("|\}|$)')

# One newspaper page in the search results, as the API returns it.
type _Hit = dict[str, Any]


class _SearchResponse(NamedTuple):
    hits: list[_Hit]
    total_hit_count: int


class LocClient:
    """A `SourceClient` that samples a year's search results, and downloads each page's OCR."""

    def __init__(self, http_client: HttpClient, query: DownloadQuery, base_url: str | None) -> None:
        """Prepare the searches for `query`.

        Raises:
            YearbertError: A title is not a Library of Congress Control Number (LCCN).
        """
        for title in query.titles:
            if not _LCCN.fullmatch(title):
                raise YearbertError(
                    f"'{title}' is not an LCCN. The Library identifies a newspaper by its LCCN, as "
                    f"in {format_option('titles', 'sn83045462')}. It is in the URL of the "
                    "newspaper's page at loc.gov."
                )
        base_url = (base_url or DEFAULT_BASE_URL).rstrip("/")
        self._http_client = http_client
        self._search_url = httpx2.URL(f"{base_url}/collections/chronicling-america/")
        self._facet_filters = _build_facet_filters(query)
        self._search_rate_limiter = RateLimiter(MIN_SEARCH_INTERVAL_SECONDS)
        self._text_rate_limiter = RateLimiter(MIN_TEXT_INTERVAL_SECONDS)

    def download_year(self, year_file: YearFile) -> None:
        """See `SourceClient`. A failed page is skipped, and is an error only if text runs out."""
        errors = []
        consecutive_failure_count = 0
        has_hits = False
        for hit in self._interleave_hits(year_file.year):
            has_hits = True
            if hit["id"] in year_file.downloaded_ids:
                continue
            try:
                text = call_with_retries(partial(self._download_text, hit))
            except NotFoundError:
                continue
            except TransientError as error:
                errors.append(error)
                consecutive_failure_count += 1
                if consecutive_failure_count == MAX_CONSECUTIVE_FAILED_PAGES:
                    raise
                continue

            consecutive_failure_count = 0
            if text.strip() not in ("", MISSING_TEXT_PLACEHOLDER):
                year_file.append_record(hit["id"], _get_metadata(hit), text)
                if year_file.is_full:
                    return

        if errors:
            raise errors[0]
        if not has_hits:
            raise NotFoundError

    def _interleave_hits(self, year: int) -> Iterator[_Hit]:
        """Yield hits round-robin, so that each state and title gets an equal number."""
        hit_streams = [self._sample_hits(year, facets) for facets in self._facet_filters]
        for hits in itertools.zip_longest(*hit_streams):
            yield from (hit for hit in hits if hit is not None)

    def _sample_hits(self, year: int, facets: str) -> Iterator[_Hit]:
        """Yield a year's hits in a random order, which is seeded so that a resumed run repeats it.

        The first pass takes only a few hits from each page of results, which spreads a small
        sample over many newspapers.
        """
        rng = random.Random(year)
        deferred_hits = []
        consecutive_empty_count = 0
        for results in self._sample_result_pages(year, facets, rng):
            # The service sometimes ignores the date filter.
            hits = [hit for hit in results if parse_year(hit.get("date")) == year and "id" in hit]
            consecutive_empty_count = 0 if hits else consecutive_empty_count + 1
            if consecutive_empty_count == MAX_CONSECUTIVE_EMPTY_SEARCHES:
                break
            rng.shuffle(hits)
            yield from hits[:FIRST_PASS_HITS_PER_SEARCH]
            deferred_hits.extend(hits[FIRST_PASS_HITS_PER_SEARCH:])
        yield from deferred_hits

    def _sample_result_pages(
        self, year: int, facets: str, rng: random.Random
    ) -> Iterator[list[_Hit]]:
        """Yield the first page of search results, and then the others in a random order."""
        first_page = self._search_collection(year, facets, page_number=1)
        if not first_page.hits:
            return
        hit_count = min(first_page.total_hit_count, MAX_HIT_COUNT)
        page_count = math.ceil(hit_count / len(first_page.hits))
        other_page_numbers = range(2, page_count + 1)
        shuffled_page_numbers = rng.sample(other_page_numbers, len(other_page_numbers))
        yield first_page.hits
        for page_number in shuffled_page_numbers:
            yield self._search_collection(year, facets, page_number).hits

    def _search_collection(self, year: int, facets: str, page_number: int) -> _SearchResponse:
        parameters = {
            "fo": "json",  # Format.
            "dl": "page",  # Display level: a hit is a page, not an issue.
            "dates": f"{year}/{year}",
            "fa": facets,
            "c": str(HITS_PER_SEARCH),
            "sp": str(page_number),
            "at": "results,pagination",  # The attributes to return.
        }
        url = self._search_url.copy_merge_params(parameters)
        try:
            response = call_with_retries(partial(self._get_json, url))
        except NotFoundError:
            return _SearchResponse([], 0)
        hits = response.get("results")
        if not isinstance(hits, list):
            raise TransientError("a reply without results")
        pagination = response.get("pagination") or {}
        return _SearchResponse(hits, pagination.get("of") or len(hits))

    def _download_text(self, hit: _Hit) -> str:
        url = self._search_url.join(self._find_text_link(hit))
        url = url.copy_merge_params({"format": "alto_xml", "full_text": "1"})
        body = self._http_client.get_text(url, self._text_rate_limiter)
        if not _JSON_OBJECT_START.match(body):
            return body
        segments = [value for value in _parse_json_object(body).values() if isinstance(value, dict)]
        return "\n".join(segment.get("full_text") or "" for segment in segments)

    def _find_text_link(self, hit: _Hit) -> str:
        """Return the link to a page's OCR: from the hit, or else by requesting its details."""
        for link in [_get_first_value(hit, "word_coordinates_url"), *(hit.get("image_url") or [])]:
            if "segment=" in link:
                return link
        # The parameters are merged, because the URL's query already has the page number.
        details = self._get_json(httpx2.URL(hit["id"]).copy_merge_params({"fo": "json"}))
        resource = details.get("resource") or {}
        link = resource.get("fulltext_file") or details.get("fulltext_service")
        if not link:
            raise NotFoundError
        return link

    def _get_json(self, url: httpx2.URL) -> dict[str, Any]:
        return _parse_json_object(self._http_client.get_text(url, self._search_rate_limiter))


def _build_facet_filters(query: DownloadQuery) -> list[str]:
    """Return a filter for each pair of a state and a title, as the API joins facets with AND."""
    facet_groups = []
    if not query.titles:
        facet_groups.append(["language:english"])
    if query.states:
        facet_groups.append([f"location_state:{state}" for state in query.states])
    if query.titles:
        facet_groups.append([f"number_lccn:{title}" for title in query.titles])
    return ["|".join(facets) for facets in itertools.product(*facet_groups)]


def _get_metadata(hit: _Hit) -> dict[str, object]:
    """Return the metadata under its stored keys, which must never change."""
    return {
        "date": hit["date"],
        "source": _get_first_value(hit, "partof_title") or _get_first_value(hit, "number_lccn"),
        "state": _get_first_value(hit, "location_state").title(),
        "page": httpx2.URL(hit["id"]).params.get("sp", "1"),
    }


def _get_first_value(hit: _Hit, key: str) -> str:
    """Return a field that the API gives as either a string or a list, or "" if it is missing."""
    value = hit.get(key) or ""
    return str(value[0] if isinstance(value, list) else value)


def _parse_json_object(body: str) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise TransientError("a reply that is cut short")
    return value
