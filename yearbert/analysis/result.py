"""The base classes of all results: a table that can plot and save itself."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd
lazy from matplotlib.figure import Figure

from yearbert.analysis.provenance import UNLEARNED_MODEL_WARNING, Provenance
from yearbert.errors import YearbertError
from yearbert.plotting.files import ANIMATION_SUFFIXES, render_figure, write_figure_files
lazy from yearbert.plotting.animation import write_animation
lazy from yearbert.plotting.style import truncate_text
lazy from yearbert.plotting.themes import apply_theme

MAX_NAME_LENGTH = 30
MAX_FOOTNOTE_LENGTH = 400


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """The answer to one command. Subclasses add their settings and further tables as fields."""

    table: pd.DataFrame

    def __repr__(self) -> str:
        return repr(self.table)

    @property
    def notes(self) -> list[str]:
        """The caveats that a reader needs in order to trust the result."""
        return []

    @abstractmethod
    def plot(self) -> Figure:
        """Return a slide-sized matplotlib figure."""

    def to_json(self) -> object:
        """Return the document that `--json` prints."""
        return to_records(self.table)

    def get_settings(self) -> dict[str, Any]:
        """Return the result's parameters and summary values, under their JSON keys."""
        return {}

    def get_metadata(self) -> dict[str, Any]:
        """Return the document that is saved beside the figure."""
        return self.get_settings()

    def get_extra_tables(self) -> dict[str, pd.DataFrame]:
        """Return the further tables that are saved beside the figure, as `NAME-key.csv`."""
        return {}

    def limit_rows(self, max_rows: int | None) -> Self:
        """Return a copy with only the first `max_rows` rows of `table`. None keeps all."""
        return replace(self, table=self.table[:max_rows])

    def plot_with_theme(self, theme: str = "light", events: Sequence[str] = ()) -> Figure:
        """Return `plot()` in a theme and with event markers. See `save` for the arguments."""
        return apply_theme(self.plot(), theme, events)

    def plot_frames(self) -> Iterator[tuple[Figure, float]]:
        """Yield the frames of an animation, each with its duration in seconds.

        Raises:
            YearbertError: This kind of result has no animation.
        """
        raise YearbertError(
            "Only `trajectory` and `atlas` have an animation. Name a .png, .svg or .pdf file."
        )

    def save(
        self,
        path: str | os.PathLike[str],
        theme: str = "light",
        events: Sequence[str] = (),
        *,
        command: str | None = None,
    ) -> Path:
        """Write the figure, with its tables as CSV and its metadata as JSON beside it.

        Args:
            path: A .png, .svg or .pdf file, or a .gif or .mp4 file for an animation.
            theme: "light", "dark" or "print".
            events: Years to mark, each written like "1898: war with Spain".
            command: The command line to record in the metadata.

        Returns:
            The figure's path.

        Raises:
            YearbertError: The suffix or theme is unknown, or the CSV or JSON would replace a file
                that yearbert did not write.
        """
        path = Path(path).expanduser()
        suffix = path.suffix.lower()
        tables = {"": self.table, **self.get_extra_tables()}
        metadata = self.get_metadata()
        if command:
            metadata["command"] = command
        metadata |= {"theme": theme, "events": events}
        with write_figure_files(path, tables, metadata) as staging_path:
            if suffix in ANIMATION_SUFFIXES:
                frames = (
                    (apply_theme(figure, theme), seconds) for figure, seconds in self.plot_frames()
                )
                write_animation(frames, staging_path)
            else:
                figure = self.plot_with_theme(theme, events)
                staging_path.write_bytes(render_figure(figure, suffix.removeprefix(".")))
        return path

    def _repr_svg_(self) -> str:
        return render_figure(self.plot(), "svg").decode()

    def _format_footnote(self, *captions: str) -> str:
        return truncate_text(" ".join([*captions, *self.notes]), MAX_FOOTNOTE_LENGTH)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyResult(Result):
    """A result that was computed from a study."""

    provenance: Provenance

    @property
    def notes(self) -> list[str]:
        model = self.provenance.model
        if model and not model.manifest.has_learned:
            return [UNLEARNED_MODEL_WARNING]
        return []

    def get_metadata(self) -> dict[str, Any]:
        return self.provenance.to_json() | self.get_settings()

    def _format_corpus_name(self) -> str:
        name = truncate_text(self.provenance.corpus_name, MAX_NAME_LENGTH)
        if not self.provenance.filter_labels:
            return name
        labels = truncate_text(", ".join(self.provenance.filter_labels), MAX_NAME_LENGTH)
        return f"{name} ({labels})"

    def _format_corpus_and_years(self) -> str:
        first_year, last_year = self.provenance.year_range
        return f"{self._format_corpus_name()}, {first_year}\u2013{last_year}"


def to_records(table: pd.DataFrame) -> Any:
    """Convert `table` to a list of JSON objects, with null for NaN."""
    return json.loads(table.to_json(orient="records", double_precision=15))
