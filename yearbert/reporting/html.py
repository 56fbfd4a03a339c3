"""Render an outline as one self-contained HTML file, from the template `report.html`."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader

from yearbert.analysis.result import Result
from yearbert.plotting.files import encode_csv, render_without_header
from yearbert.plotting.themes import DARK_BACKGROUND_COLOUR
from yearbert.reporting.outline import Section

# The first line of a report holds a checksum of the remaining lines.
_SIGNATURE_LINE = '<!doctype html><meta name="generator" content="yearbert {checksum}">\n'
_CHECKSUM_LENGTH = 16


@dataclass(frozen=True, kw_only=True)
class _EmbeddedFigure:
    """A result's figure and table, encoded for `data:` URLs."""

    subtitle: str
    svg_base64: str
    csv_base64: str


def render_report(sections: Sequence[Section], theme: str, events: Sequence[str]) -> bytes:
    """Return the signed HTML file. `theme` and `events` are those of `apply_theme`."""
    environment = Environment(loader=PackageLoader("yearbert.reporting", ""), autoescape=True)
    page = environment.get_template("report.html").render(
        sections=sections,
        encode_figure=partial(_encode_figure, theme=theme, events=events),
        theme=theme.lower(),
        dark_background=DARK_BACKGROUND_COLOUR,
    )
    return _add_signature(page.encode(errors="replace"))


def is_unmodified_report(path: Path) -> bool:
    """Whether `render_report` wrote the file at `path`, and its checksum still matches."""
    data = path.read_bytes()
    _signature_line, _, body = data.partition(b"\n")
    return data == _add_signature(body)


def _encode_figure(result: Result, theme: str, events: Sequence[str]) -> _EmbeddedFigure:
    image = render_without_header(result.plot_with_theme(theme, events), "svg")
    return _EmbeddedFigure(
        subtitle=image.subtitle,
        svg_base64=b64encode(image.data).decode(),
        csv_base64=b64encode(encode_csv(result.table)).decode(),
    )


def _add_signature(body: bytes) -> bytes:
    checksum = hashlib.sha256(body).hexdigest()[:_CHECKSUM_LENGTH]
    return _SIGNATURE_LINE.format(checksum=checksum).encode() + body
