"""The arguments and options that commands share, and the spelling of flags in messages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from yearbert.embeddings.registry import METHODS
lazy from yearbert.plotting.files import check_figure_path

_METHOD_CHOICES = ", ".join(METHODS)
_STYLE_PANEL = "The look of figures"
_FILTER_PANEL = "Ask of a part of the corpus"
# The keywords of the Python API whose flag is not the keyword with hyphens.
_FLAGS_BY_KEYWORD = {
    "events": "--event",
    "from_model": "--from",
    "methods": "--method",
    "path": "-o",
    "seeds": "--seed",
    "slice_years": "--slice",
    "sources": "--source",
    "states": "--state",
    "titles": "--title",
}


def format_flag(keyword: str, value: object) -> str:
    """Spell a `keyword` of the Python API as its flag, followed by its `value` if it has one."""
    if isinstance(value, Mapping):  # As in columns={"text": "NAME"}.
        return " ".join(f"--{field}-column {name}" for field, name in value.items())
    flag = _FLAGS_BY_KEYWORD.get(keyword, f"--{keyword.replace('_', '-')}")
    if value is None or value is True:
        return flag
    values = value if isinstance(value, tuple | list) else [value]
    return " ".join([flag, *map(str, values)])


def _validate_figure_path(path: Path | None) -> Path | None:
    if path:
        check_figure_path(path)
    return path


StudyPath = Annotated[Path, Argument(metavar="STUDY", help="A directory made by prepare.")]
StudyOutput = Annotated[Path, Option("--output", "-o", help="The study's directory.")]
OneTerm = Annotated[str, Argument(help="A word, or a phrase in quotes.")]
Terms = Annotated[list[str], Argument(help="Words, or phrases in quotes.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
Minutes = Annotated[float, Option(help="Time to train, grounding included.")]
ModelSize = Annotated[
    str | None, Option(help="tiny, mini or base. Default: the best for the time.")
]
PeriodCount = Annotated[int, Option(help="How many periods of equal text.")]
PassageCount = Annotated[int, Option(help="How many passages.")]
NeighbourPeriodCount = Annotated[
    int | None, Option(help="How many periods of equal text. Default: 5.")
]
SliceYears = Annotated[int | None, Option("--slice", help="Years in a slice of time.")]
WordCount = Annotated[
    int | None, Option(help="The commonest. Default: 10,000, or 3,000 for a model.")
]
OneMethod = Annotated[str, Option(help=f"One of {_METHOD_CHOICES}.")]
Methods = Annotated[
    list[str] | None,
    Option("--method", help=f"One of {_METHOD_CHOICES}. Repeat for more, or say all or static."),
]
FigurePath = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        help="A .png, .svg or .pdf (or .gif or .mp4, if it moves).",
        callback=_validate_figure_path,
    ),
]
Theme = Annotated[str, Option(help="light, dark or print.", rich_help_panel=_STYLE_PANEL)]
Events = Annotated[
    list[str] | None,
    Option(
        "--event",
        help='Such as "1898: war with Spain". Repeat for more.',
        rich_help_panel=_STYLE_PANEL,
    ),
]
SourceNames = Annotated[
    list[str] | None,
    Option(
        "--source",
        help="A source, or part of its name. Repeat for more.",
        rich_help_panel=_FILTER_PANEL,
    ),
]
StateNames = Annotated[
    list[str] | None,
    Option("--state", help="A state. Repeat for more.", rich_help_panel=_FILTER_PANEL),
]
YearRange = Annotated[str | None, Option(help="Such as 1850-1899.", rich_help_panel=_FILTER_PANEL)]
