"""Serve the explorer on a socket, and open it in a browser."""

import itertools
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from yearbert.errors import YearbertError, format_option
from yearbert.explorer.app import LOOPBACK_HOST, create_app
from yearbert.study import Study

DEFAULT_PORT = 8750

_WILDCARD_HOSTS = ("", "0.0.0.0", "::")
_SHUTDOWN_TIMEOUT_SECONDS = 1
# A term is tested against control words of its frequency, so each frequency band is preloaded.
_WARM_UP_FREQUENCY_RANKS = (200, 2000, 8000)


def explore(
    study: Study, port: int = DEFAULT_PORT, host: str = LOOPBACK_HOST, browser: bool = True
) -> None:
    """Serve `study` until Ctrl-C.

    Args:
        study: The study to explore.
        port: The TCP port. 0 selects a free one.
        host: The one name or address to listen on.
        browser: Whether to open the page in the default browser.

    Raises:
        YearbertError: `host` is a wildcard, or the socket cannot be bound.
    """
    listener = _create_listener(host, port)
    url = f"http://{host}:{listener.getsockname()[1]}/"
    print(f"Exploring {study.path} at {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
    threading.Thread(target=_warm_up_caches, args=[study], daemon=True).start()
    if browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    config = uvicorn.Config(
        create_app(study, host),
        log_level="warning",
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _create_listener(host: str, port: int) -> socket.socket:
    if host in _WILDCARD_HOSTS:
        raise YearbertError(
            f"The explorer listens on one address, and '{host}' is a wildcard. To let others in, "
            f"set {format_option('host')} to this machine's name or address on your network."
        )
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise YearbertError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). "
            f"Try another {format_option('port')}."
        ) from None


def _warm_up_caches(study: Study) -> None:
    """Load the models and embed the control words before the first request."""
    vocabulary = study.vocabulary()
    words = [vocabulary[min(rank, len(vocabulary) // 2)] for rank in _WARM_UP_FREQUENCY_RANKS]
    with suppress(YearbertError):
        study.passages(words[0])
    for word, method in itertools.product(words, study.get_default_methods()):
        with suppress(YearbertError):
            study.drift(word, methods=method)
