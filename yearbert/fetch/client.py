"""An HTTP client with rate limiting, retries and detection of blocked requests."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from importlib.metadata import version

import httpx2

from yearbert.errors import YearbertError

RETRY_DELAYS_SECONDS = (2.0, 8.0, 30.0)
TIMEOUT_SECONDS = 90
MAX_RESPONSE_BYTES = 50_000_000

_NOT_FOUND_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class NotFoundError(Exception):
    """The service does not have the requested resource."""


class TransientError(Exception):
    """A failure that a retry may resolve: a server error, a network error or a truncated body."""


class RateLimiter:
    """Enforces a minimum interval between the requests to one endpoint."""

    def __init__(self, min_interval_seconds: float) -> None:
        self._min_interval_seconds = min_interval_seconds
        self._last_request_time = -math.inf

    def wait_for_slot(self) -> None:
        """Sleep until the next request is permitted, and record its time."""
        next_request_time = self._last_request_time + self._min_interval_seconds
        time.sleep(max(0, next_request_time - time.monotonic()))
        self._last_request_time = time.monotonic()


class HttpClient:
    """Sends GET requests, and classifies their failures."""

    def __init__(self) -> None:
        self._session = httpx2.Client(
            headers={"User-Agent": f"yearbert/{version('yearbert')}"},
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,
        )

    def close(self) -> None:
        self._session.close()

    @contextmanager
    def open_stream(self, url: httpx2.URL, rate_limiter: RateLimiter) -> Iterator[httpx2.Response]:
        """Yield a successful response, whose body has not been read.

        Raises:
            NotFoundError: The status is 400, 404 or 410.
            TransientError: The status is 5xx, or the connection fails, even while the caller
                reads the body.
            YearbertError: The service blocks the request.
        """
        rate_limiter.wait_for_slot()
        try:
            with self._session.stream("GET", url) as response:
                _check_response(url, response)
                yield response
        except httpx2.RequestError as error:
            raise TransientError(str(error) or type(error).__name__) from None

    def get_text(self, url: httpx2.URL, rate_limiter: RateLimiter) -> str:
        """Return the decoded body of a response.

        Raises:
            NotFoundError, TransientError: As for `open_stream`.
            YearbertError: The service blocks the request, or the body exceeds
                `MAX_RESPONSE_BYTES`.
        """
        body = bytearray()
        with self.open_stream(url, rate_limiter) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    raise YearbertError(
                        f"{url.host} sent a response of more than {MAX_RESPONSE_BYTES:,} bytes."
                    )
        text = body.decode("utf-8-sig", "replace")
        if text.lstrip().startswith("<"):
            raise create_blocked_error(url, response.status_code)
        return text


def call_with_retries[T](request: Callable[[], T]) -> T:
    """Call `request`, and retry after each of `RETRY_DELAYS_SECONDS` on a `TransientError`.

    Raises:
        TransientError: The last attempt failed too.
    """
    for delay_seconds in RETRY_DELAYS_SECONDS:
        try:
            return request()
        except TransientError:
            time.sleep(delay_seconds)
    return request()


def create_blocked_error(url: httpx2.URL, status_code: int) -> YearbertError:
    """Build the error for a refusal or an HTML challenge page. Neither is ever retried."""
    return YearbertError(
        f"{url.host} is refusing requests (status {status_code}, or a web page instead of data). "
        "The text downloaded so far is saved. Wait an hour, then run the same command to resume."
    )


def _check_response(url: httpx2.URL, response: httpx2.Response) -> None:
    status_code = response.status_code
    if status_code in _NOT_FOUND_STATUSES:
        raise NotFoundError
    if status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise TransientError(f"status {status_code}")
    is_html = "html" in response.headers.get("content-type", "")
    if status_code >= HTTPStatus.MULTIPLE_CHOICES or is_html:
        raise create_blocked_error(url, status_code)
