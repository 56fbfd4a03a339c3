"""The HTTP routes: the page's static files, and results as JSON, figures and decks."""

import logging
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Literal

from fastapi import FastAPI, HTTPException, Query, Request, Response, status
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse

from yearbert.errors import YearbertError
from yearbert.explorer.queries import JsonObject, QueryParameters
from yearbert.explorer.service import QueryService
from yearbert.plotting.files import encode_csv, render_figure
from yearbert.study import Study

LOOPBACK_HOST = "127.0.0.1"

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

type Parameters = Annotated[QueryParameters, Query()]
type DownloadFormat = Literal["png", "svg", "pdf", "csv"]


class _ProgressHandler(logging.Handler):
    """Holds the library's latest log message, for the page's progress bar."""

    _message = ""

    def emit(self, record: logging.LogRecord) -> None:
        self._message = record.getMessage()

    def pop_message(self) -> str:
        """Return the latest message, or "" if it has been returned before."""
        message = self._message
        self._message = ""
        return message

    @asynccontextmanager
    async def attach_to_logger(self, _: FastAPI) -> AsyncIterator[None]:
        """Receive messages for the lifespan of an application."""
        library_logger = logging.getLogger("yearbert")
        library_logger.addHandler(self)
        try:
            yield
        finally:
            library_logger.removeHandler(self)


def create_app(study: Study, host: str = LOOPBACK_HOST) -> FastAPI:
    """Build the application. It accepts requests that address `host` or the loopback interface."""
    progress_handler = _ProgressHandler()
    app = FastAPI(openapi_url=None, lifespan=progress_handler.attach_to_logger)
    # Checking the Host header prevents DNS rebinding.
    allowed_hosts = [LOOPBACK_HOST, "localhost", host]
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)
    app.middleware("http")(_apply_security_policy)
    app.exception_handler(YearbertError)(_handle_user_error)
    # Routes match in order, and the static route matches every path.
    _add_api_routes(app, QueryService(study), progress_handler)
    _add_static_route(app)
    return app


async def _apply_security_policy(
    request: Request, call_next: Callable[[Request], Awaitable[Response]]
) -> Response:
    # Another site cannot read a response, but its requests could start long computations.
    is_cross_site = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if is_cross_site and request.url.path != "/":
        response = Response(status_code=status.HTTP_403_FORBIDDEN)
    else:
        response = await call_next(request)
    response.headers.update(_RESPONSE_HEADERS)
    return response


def _handle_user_error(_: Request, error: YearbertError) -> Response:
    # The status is 200, so that the browser does not log an unknown word as a failure.
    return JSONResponse({"error": str(error)})


def _add_api_routes(app: FastAPI, service: QueryService, progress: _ProgressHandler) -> None:
    @app.get("/api/study")
    def describe_study() -> JsonObject:
        return service.describe_study()

    # It is async, so that it responds even when queries occupy every worker thread.
    @app.get("/api/progress")
    async def get_progress() -> str:
        return progress.pop_message()

    @app.get("/api/suggestions")
    def suggest_words(start: str = "") -> list[str]:
        return service.suggest_words(prefix=start)

    @app.get("/api/deck.pptx")
    def download_deck(parameters: Parameters) -> Response:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "talk.pptx"
            service.study.slides(parameters.terms, path=path, theme=parameters.theme)
            return _create_attachment(path.read_bytes(), path.name)

    @app.get("/api/{query_name}.{file_format}")
    def download_result(
        query_name: str, file_format: DownloadFormat, parameters: Parameters
    ) -> Response:
        result = service.get_result(query_name, parameters)
        if file_format == "csv":
            content = encode_csv(result.table)
        else:
            content = render_figure(result.plot_with_theme(parameters.theme), file_format)
        return _create_attachment(content, f"{query_name}.{file_format}")

    @app.get("/api/{query_name}")
    def get_result(query_name: str, parameters: Parameters) -> Response:
        return JSONResponse(service.get_response(query_name, parameters))


def _add_static_route(app: FastAPI) -> None:
    static_files = _list_static_files()

    @app.get("/{url_path:path}")
    def get_static_file(url_path: str) -> Response:
        # A request's path is only ever a key of this allowlist, and never reaches the file system.
        if url_path not in static_files:
            raise HTTPException(status.HTTP_404_NOT_FOUND)
        file = static_files[url_path]
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[Path(file.name).suffix])


def _list_static_files() -> dict[str, Traversable]:
    """Return the page's files by URL path."""
    page_directory = files("yearbert.explorer") / "page"
    static_files = {
        "": page_directory / "index.html",
        "plotly.js": files("plotly") / "package_data" / "plotly.min.js",
    }
    for url_prefix, directory in (("", page_directory), ("views/", page_directory / "views")):
        for file in directory.iterdir():
            if file.name.endswith((".css", ".js")):
                static_files[url_prefix + file.name] = file
    return static_files


def _create_attachment(content: bytes, file_name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")
