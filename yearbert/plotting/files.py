"""Render a figure, and write it with its sidecar files: tables as CSV, metadata as JSON.

Every command imports this module, so it imports pandas and matplotlib lazily.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

lazy import pandas as pd
lazy from matplotlib.figure import Figure
lazy from matplotlib.transforms import Bbox

from yearbert.errors import YearbertError
from yearbert.storage.atomic import write_file_atomically
lazy from yearbert.plotting.fonts import report_missing_glyphs
lazy from yearbert.plotting.style import get_header, get_subtitle, use_slide_style

ANIMATION_SUFFIXES = (".gif", ".mp4")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf", *ANIMATION_SUFFIXES)

_MAIN_TABLE_NAME = ""
# The start of every JSON sidecar. A file that starts otherwise is never replaced.
_SIDECAR_SIGNATURE = '{\n "made_by": "yearbert"'
# The sidecars of yearbert 0.3.0 have no "tables" key, and may come with this table.
_LEGACY_TABLE_NAME = "agreement"
_FORMULA_PREFIX = r"^([=+\-@\t\r])"


@dataclass(frozen=True)
class HeaderlessImage:
    """A rendered figure without its title and subtitle, which a presentation sets as text.

    Attributes:
        data: The encoded image.
        subtitle: The subtitle that was cropped off.
        aspect_ratio: The image's width over its height.
    """

    data: bytes
    subtitle: str
    aspect_ratio: float


def render_figure(figure: Figure, image_format: str, **savefig_options: Any) -> bytes:
    """Encode `figure` in `image_format`: "png", "svg" or "pdf"."""
    buffer = BytesIO()
    with use_slide_style(), report_missing_glyphs():
        figure.savefig(buffer, format=image_format, **savefig_options)
    return buffer.getvalue()


def render_without_header(figure: Figure, image_format: str) -> HeaderlessImage:
    """Encode the area of `figure` below its header. This freezes the figure's layout."""
    with use_slide_style():
        figure.draw_without_rendering()
    width_inches = figure.get_figwidth()
    height_inches = get_header(figure).bbox.y0 / figure.dpi
    # An active layout engine would move the panels to fill the cropped area.
    figure.set_layout_engine("none")
    crop_box = Bbox.from_bounds(0, 0, width_inches, height_inches)
    data = render_figure(figure, image_format, bbox_inches=crop_box)
    return HeaderlessImage(data, get_subtitle(figure), width_inches / height_inches)


def encode_csv(table: pd.DataFrame) -> bytes:
    """Encode `table` as CSV that is safe to open in a spreadsheet. A named index is a column."""
    table = table.reset_index(drop=table.index.name is None)
    # A leading apostrophe prevents formula injection.
    escaped_table = table.replace(_FORMULA_PREFIX, r"'\1", regex=True)
    text = escaped_table.to_csv(index=False, lineterminator="\n")
    # Excel decodes UTF-8 only after a byte-order mark. Other parsers mishandle the mark, so it is
    # omitted if the only non-ASCII character is the en dash of a period.
    is_ascii = text.replace("\u2013", "").isascii()
    return text.encode("utf-8" if is_ascii else "utf-8-sig")


def check_figure_path(path: Path) -> None:
    """Validate a figure's path before any result is computed.

    Raises:
        YearbertError: The suffix is not in `FIGURE_SUFFIXES`, `path` is a directory, or the main
            CSV or the JSON would replace a file that yearbert did not write.
    """
    if path.suffix.lower() not in FIGURE_SUFFIXES or path.is_dir():
        raise YearbertError(f"Cannot write a figure to {path}. Name a .png, .svg or .pdf file.")
    _check_sidecar_paths(path, [_MAIN_TABLE_NAME])


@contextmanager
def write_figure_files(
    path: Path, tables: Mapping[str, pd.DataFrame], metadata: Mapping[str, object]
) -> Iterator[Path]:
    """Yield a staging path for the image, and write the sidecars if the block succeeds.

    Tables that an earlier figure at `path` had, and this one lacks, are deleted.

    Args:
        path: The figure's final path, such as `drift.png`.
        tables: By name. The name "" is written to `drift.csv`, and any other to `drift-NAME.csv`.
        metadata: Written to `drift.json`.

    Raises:
        YearbertError: `path` is invalid, or a sidecar would replace a file that yearbert did not
            write.
    """
    table_names = list(tables)
    check_figure_path(path)
    _check_sidecar_paths(path, table_names)
    previous_names = _read_previous_table_names(path, table_names) or []

    with write_file_atomically(path) as staging_path:
        yield staging_path

    for stale_name in set(previous_names) - set(table_names):
        _get_csv_path(path, stale_name).unlink(missing_ok=True)
    with write_file_atomically(_get_json_path(path)) as staging_path:
        staging_path.write_bytes(_encode_metadata(metadata, table_names))
    for name, table in tables.items():
        with write_file_atomically(_get_csv_path(path, name)) as staging_path:
            staging_path.write_bytes(encode_csv(table))


def _check_sidecar_paths(figure_path: Path, table_names: Sequence[str]) -> None:
    """Raise `YearbertError` if a sidecar's path is taken by a file that yearbert did not write."""
    previous_names = _read_previous_table_names(figure_path, table_names)
    new_names = [name for name in table_names if name not in (previous_names or [])]
    new_paths = [_get_csv_path(figure_path, name) for name in new_names]
    if previous_names is None:
        new_paths.append(_get_json_path(figure_path))
    for path in new_paths:
        if path.exists():
            raise YearbertError(
                f"The figure's numbers would replace {path}, which yearbert did not write for it. "
                "Give the figure another name."
            )


def _read_previous_table_names(figure_path: Path, table_names: Sequence[str]) -> list[str] | None:
    """Return the tables that the existing JSON sidecar lists, or None if yearbert wrote none.

    A sidecar without a list is assumed to cover `table_names`.
    """
    json_path = _get_json_path(figure_path)
    if not json_path.is_file():
        return None
    text = json_path.read_text(encoding="utf-8", errors="replace")
    if not text.startswith(_SIDECAR_SIGNATURE):
        return None
    return json.loads(text).get("tables", [*table_names, _LEGACY_TABLE_NAME])


def _encode_metadata(metadata: Mapping[str, object], table_names: Sequence[str]) -> bytes:
    document = {"made_by": "yearbert", **metadata, "tables": table_names}
    # A parameter that the user took from a table, such as a year, is a numpy scalar.
    return json.dumps(document, indent=1, default=lambda scalar: scalar.item()).encode()


def _get_json_path(figure_path: Path) -> Path:
    return figure_path.with_suffix(".json")


def _get_csv_path(figure_path: Path, table_name: str) -> Path:
    if table_name == _MAIN_TABLE_NAME:
        return figure_path.with_name(f"{figure_path.stem}.csv")
    return figure_path.with_name(f"{figure_path.stem}-{table_name}.csv")
