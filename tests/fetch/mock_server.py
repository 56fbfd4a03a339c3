"""A local HTTP server that imitates loc.gov and the hub, with fault injection."""

import gzip
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.ingest.sample_files import create_tar

PAGE_COUNTS_BY_YEAR = {1850: 250, 1851: 250, 1852: 2}
PAGE_TEXT_BYTES = 100
STATES = ("ohio", "utah")

# An endpoint is identified by the first component of its path.
SEARCH_ENDPOINT = "collections"
DETAILS_ENDPOINT = "resource"
TEXT_ENDPOINT = "text-services"
ARCHIVE_ENDPOINT = "datasets"


class LoggedRequest(NamedTuple):
    endpoint: str
    time: float


class MockServer(ThreadingHTTPServer):
    """Serves on a free loopback port.

    Attributes:
        requests: Every request received, in order.
        faults: Maps an endpoint and a 1-based request number to a status code, "disconnect",
            "truncate" or "challenge". A fault is removed when it is injected.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults = {}

    def count_requests(self, endpoint):
        return sum(request.endpoint == endpoint for request in self.requests)

    def handle_error(self, request, client_address):
        """Ignore the broken pipe from a client that disconnects once its quota is filled."""


def create_page_text(year, page_number):
    return f"Page {page_number} of {year} has news.".ljust(PAGE_TEXT_BYTES, "!")


def get_page_state(page_number):
    return STATES[page_number % len(STATES)]


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        endpoint = url.path.split("/")[1]
        self.server.requests.append(LoggedRequest(endpoint, time.monotonic()))
        handlers = {
            SEARCH_ENDPOINT: self._build_search_results,
            DETAILS_ENDPOINT: self._build_details,
            TEXT_ENDPOINT: self._build_full_text,
            ARCHIVE_ENDPOINT: self._build_archive,
        }
        content = handlers[endpoint](url.path, dict(parse_qsl(url.query)))
        fault = self.server.faults.pop((endpoint, self.server.count_requests(endpoint)), None)
        if content is None:
            self._send_body(404, b"", fault)
        elif isinstance(content, bytes):
            self._send_body(200, content, fault)
        else:
            self._send_body(200, json.dumps(content).encode(), fault)

    def log_message(self, *_):
        """Suppress the access log."""

    def _send_body(self, status_code, body, fault):
        content_length = len(body)
        match fault:
            case "disconnect":
                body = body[: len(body) // 2]
            case "truncate":
                body = body[: len(body) // 2]
                content_length = len(body)
            case "challenge":
                body = b"<html>Just a moment...</html>"
                content_length = len(body)
            case int():
                status_code = fault
        self.send_response(status_code)
        self.send_header("Content-Length", str(content_length))
        self.end_headers()
        self.wfile.write(body)

    def _build_search_results(self, path, query):
        year = int(query["dates"][:4])
        hits_per_search = int(query["c"])
        offset = (int(query["sp"]) - 1) * hits_per_search
        facets = [facet.partition(":") for facet in query["fa"].split("|")]
        states = [value for name, _, value in facets if name == "location_state"]
        page_numbers = [
            page_number
            for page_number in range(PAGE_COUNTS_BY_YEAR.get(year, 0))
            if all(state == get_page_state(page_number) for state in states)
        ]
        hits = [self._build_hit(year, number) for number in page_numbers[offset:][:hits_per_search]]
        if not hits:
            return None
        if len(hits) < hits_per_search:
            hits.append(self._build_hit(1946, 1))  # Outside the date filter.
        return {"results": hits, "pagination": {"of": len(page_numbers)}}

    def _build_hit(self, year, page_number):
        hit = {
            "id": f"{self.server.url}/{DETAILS_ENDPOINT}/{year}/?sp={page_number}",
            "date": f"{year}-01-02",
            "location_state": [get_page_state(page_number)],
            "partof_title": ["the star"],
        }
        # Every seventh hit has no link to its text, and so needs a request for its details.
        if page_number % 7 != 0:
            hit["word_coordinates_url"] = self._build_text_url(year, page_number)
        return hit

    def _build_text_url(self, year, page_number):
        return f"{self.server.url}/{TEXT_ENDPOINT}/?segment={year}-{page_number}&format=alto_xml"

    def _build_details(self, path, query):
        year = path.split("/")[2]
        return {"resource": {"fulltext_file": self._build_text_url(year, query.get("sp", 1))}}

    def _build_full_text(self, path, query):
        if not query.get("full_text"):
            return None
        year, page_number = query["segment"].split("-")
        return {query["segment"]: {"full_text": create_page_text(year, page_number)}}

    def _build_archive(self, path, query):
        year = int(path.removesuffix(".tar.gz")[-4:])
        scans = {}
        for page_number in range(PAGE_COUNTS_BY_YEAR.get(year, 0)):
            state = get_page_state(page_number)
            lccn = f"sn1234567{STATES.index(state)}"
            scan_year = year + 1 if page_number == 3 else year  # One scan is misfiled.
            scan = {
                "lccn": {"title": f"The {state} Star.", "state": state.title()},
                "full articles": [{"article": create_page_text(year, page_number)}],
            }
            name = f"faro_{year}/{scan_year}-01-02_p1_{lccn}_no_reel_{page_number}.json"
            scans[name] = json.dumps(scan)
        return gzip.compress(create_tar(scans), compresslevel=0) if scans else None
