"""`slides` and `report`: write a presentation about some terms, as PowerPoint or as HTML."""

from collections.abc import Sequence
from pathlib import Path

from yearbert.analysis.context import AnalysisContext, PathLike
from yearbert.embeddings.registry import parse_method_names
from yearbert.errors import YearbertError, format_option
from yearbert.plotting.themes import check_theme_and_events
from yearbert.reporting.html import is_unmodified_report, render_report
from yearbert.reporting.outline import build_outline
from yearbert.reporting.pptx import is_unmodified_deck, render_deck
from yearbert.reporting.pptx_template import create_empty_deck
from yearbert.reporting.quotations import Quotation
from yearbert.storage.atomic import write_file_atomically

_DECK_SUFFIX = ".pptx"
_SUFFIXES = (_DECK_SUFFIX, ".html", ".htm")


def write_presentation(
    context: AnalysisContext,
    terms: Sequence[str],
    *,
    path: PathLike,
    template: PathLike | None,
    methods: str | Sequence[str] | None,
    theme: str,
    events: Sequence[str],
    overwrite: bool,
) -> list[Quotation]:
    """Analyse `terms`, and write the results as a PowerPoint deck or an HTML report.

    Args:
        context: A context without a filter.
        terms: The words or phrases to present.
        path: A .pptx file for a deck, or a .html file for a report.
        template: A .pptx or .potx file that supplies the deck's layouts.
        methods: The methods of the drift plots. The other analyses use the first. None selects
            the default methods that the study can run.
        theme: "light", "dark" or "print".
        events: Years to mark, each written like "1898: war with Spain".
        overwrite: Replace `path` even if yearbert did not write it, or if it was edited since.

    Returns:
        The quotations in the presentation, for the user to review.

    Raises:
        YearbertError: An argument is invalid, or `path` holds a file that must not be replaced.
    """
    context.require_whole_corpus("A talk")
    parsed_terms = context.parse_terms(terms)
    method_names = parse_method_names(methods or context.get_available_default_methods())
    check_theme_and_events(theme, events)
    output_path = Path(path).expanduser()
    _check_output_path(output_path, overwrite)

    if output_path.suffix.lower() == _DECK_SUFFIX:
        # Loaded first, so that an invalid template is reported before the analyses run.
        deck = create_empty_deck(Path(template).expanduser() if template else None, theme)
        sections = build_outline(context, parsed_terms, method_names)
        data = render_deck(deck, sections, theme, events)
    else:
        sections = build_outline(context, parsed_terms, method_names)
        data = render_report(sections, theme, events)

    with write_file_atomically(output_path) as staging_path:
        staging_path.write_bytes(data)
    return [quotation for section in sections for quotation in section.quotations]


def _check_output_path(path: Path, overwrite: bool) -> None:
    if path.is_dir() or path.suffix.lower() not in _SUFFIXES:
        raise YearbertError(f"Cannot write to {path}. Name a .pptx file, or .html for a report.")
    if overwrite or not path.exists():
        return
    if not (is_unmodified_deck(path) or is_unmodified_report(path)):
        raise YearbertError(
            f"{path} was edited, or yearbert did not write it. Name another file, or pass "
            f"{format_option('overwrite', True)}."
        )
